"""Picks, among the files of a submission, the notebook that counts."""

from collections import defaultdict
from collections.abc import Callable

from statgrade.collect.notebook import Notebook, read_notebook
from statgrade.collect.submissions import Submission, encodable
from statgrade.collect.uploads import contents
from statgrade.errors import UnreadableError
from statgrade.results.model import Answer, Result
from statgrade.results.withheld import Withheld

_MAX_RIVALS = 4


def candidates(
    submission: Submission, is_untouched: Callable[[Notebook], bool]
) -> tuple[dict[Notebook, str], list[str]]:
    """The distinct notebooks with their names, and what was wrong with the other files.

    `is_untouched` raises UnreadableError for a notebook that is not of this activity.
    """
    found: dict[Notebook, str] = {}
    worked: dict[Notebook, str] = {}
    problems = []
    for name, content in contents(submission.uploads):
        try:
            if isinstance(content, UnreadableError):
                raise content
            notebook = read_notebook(content)
            (found if is_untouched(notebook) else worked).setdefault(notebook, encodable(name))
        except UnreadableError as error:
            problems.append(f"The file `{encodable(name)}` {error}.")
    # An untouched handout beside a file that cannot be read is not the student's answer.
    if not worked and (problems or not found):
        raise UnreadableError(" ".join(problems[:5]) or "The submission holds no file.")
    if len(worked) > _MAX_RIVALS:
        raise _rivals(list(worked.values()))
    return worked or dict([next(iter(found.items()))]), problems[:5]


def _rivals(files: list[str]) -> UnreadableError:
    listed = ", ".join(f"`{file}`" for file in files[:6])
    return UnreadableError(f"Several notebooks give different answers ({listed}). Keep only one.")


def _guess(answer: Answer) -> str:
    if isinstance(answer, Withheld):
        return answer.form if answer.recorded else ""
    return answer.found


def _promised(answer: Answer) -> float:
    """A guess counts as if right, or the pick itself would tell whether it is."""
    if isinstance(answer, Withheld):
        return answer.max if answer.recorded else 0
    if answer.hold or (answer.guessable and answer.found):
        return answer.max
    return answer.score or 0


def choose(results: list[Result]) -> Result:
    """Of several notebooks the best counts, unless they would amount to several guesses."""
    guesses: dict[str, set[str]] = defaultdict(set)
    for answer in (a for result in results for a in result.answers if a.guessable and _guess(a)):
        guesses[answer.name].add(_guess(answer))
    if any(len(tried) > 1 for tried in guesses.values()):
        raise _rivals([result.file for result in results])

    def promise(result: Result) -> tuple[float, int]:
        answers = result.answers
        return sum(map(_promised, answers)), sum(len(answer.text) for answer in answers)

    best = max(results, key=promise)
    if others := ", ".join(f"`{result.file}`" for result in results if result is not best):
        best.student_notes.insert(
            0, f"`{best.file}` was graded, as it is further along than {others}."
        )
    return best
