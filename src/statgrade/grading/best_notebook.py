"""Picks, among the files of a submission, the notebook that counts."""

from collections import defaultdict
from collections.abc import Callable

from statgrade.collect.notebook import Notebook, read_notebook
from statgrade.collect.submissions import Submission, encodable
from statgrade.collect.uploads import contents
from statgrade.errors import UnreadableError
from statgrade.results.model import Answer, Result
from statgrade.results.withheld import Withheld

_MAX_NOTEBOOKS = 4


def candidates(
    submission: Submission, is_untouched: Callable[[Notebook], bool]
) -> tuple[dict[Notebook, str], list[str]]:
    """Return the notebooks worth grading with their names, and what was wrong with other files.

    `is_untouched` says whether a notebook is still the blank handout. It raises UnreadableError
    for one that is not of this activity.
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
    if len(worked) > _MAX_NOTEBOOKS:
        raise _several_notebooks(list(worked.values()))
    return worked or dict([next(iter(found.items()))]), problems[:5]


def _several_notebooks(files: list[str]) -> UnreadableError:
    listed = ", ".join(f"`{file}`" for file in files[:6])
    return UnreadableError(f"Several notebooks give different answers ({listed}). Keep only one.")


def _guess(answer: Answer) -> str:
    if isinstance(answer, Withheld):
        return answer.form if answer.recorded else ""
    return answer.found


def _best_case_score(answer: Answer) -> float:
    """Count a guessable or hidden answer as right, so that the choice reveals no verdict."""
    if isinstance(answer, Withheld):
        return answer.max if answer.recorded else 0
    if answer.hold or (answer.guessable and answer.found):
        return answer.max
    return answer.score or 0


def choose(results: list[Result]) -> Result:
    """Return the best of one student's results.

    Raises UnreadableError if they differ on a guessable answer, which would be several guesses.
    """
    guesses: dict[str, set[str]] = defaultdict(set)
    for answer in (a for result in results for a in result.answers if a.guessable and _guess(a)):
        guesses[answer.name].add(_guess(answer))
    if any(len(tried) > 1 for tried in guesses.values()):
        raise _several_notebooks([result.file for result in results])

    def progress(result: Result) -> tuple[float, int]:
        answers = result.answers
        return sum(map(_best_case_score, answers)), sum(len(answer.text) for answer in answers)

    best = max(results, key=progress)
    if others := ", ".join(f"`{result.file}`" for result in results if result is not best):
        best.student_notes.insert(
            0, f"`{best.file}` was graded, as it is further along than {others}."
        )
    return best
