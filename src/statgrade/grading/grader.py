"""Grades submissions of one activity, in any of its variants."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from statgrade.author.activity import Activity
from statgrade.author.questions import WrittenQuestion, maximum
from statgrade.collect.notebook import Cell, Notebook
from statgrade.collect.submissions import Submission, encodable
from statgrade.compare.marks import Mark
from statgrade.course import GradescopeSettings, Personal
from statgrade.errors import StoppedError, UnreadableError
from statgrade.grading.best_notebook import candidates, choose
from statgrade.grading.copied_numbers import copied_from
from statgrade.grading.editions import Match, match_edition, restoring
from statgrade.grading.explain import notes
from statgrade.grading.forbidden import enforce
from statgrade.grading.handout import Handout
from statgrade.grading.key_cache import KeyCache
from statgrade.grading.listing import line_number, listing
from statgrade.grading.marking import Marking
from statgrade.grading.notebook_run import NotebookRun, Variant
from statgrade.grading.showing import outputs_of
from statgrade.grading.withholding import withheld, withhold
from statgrade.grading.written import prompt_of, written_answer
from statgrade.inspection.statements import UNPACKER
from statgrade.key.answer_key import SharedKey
from statgrade.kinds import KINDS
from statgrade.results.model import Answer, Result, show_points, tidy
from statgrade.results.withheld import Withheld
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine

_SECONDS_TO_SHOW = 4  # for each cell: a marker is waiting, and no grade rests on that run


@dataclass
class Grader:
    shared: SharedKey
    handouts: dict[str, Handout]
    engine: Engine
    timeout: float
    personal: dict[str, Personal] = field(default_factory=dict)
    deadline: float | None = None
    supplied: dict[str, bytes] = field(default_factory=dict)  # see `Course.supplied`
    all_pictures: bool = False  # otherwise only plots that lost points are rendered
    platform: GradescopeSettings | None = None  # if students see some verdicts before others

    def __post_init__(self) -> None:
        self._keys = KeyCache(self.shared, self.handouts)
        self._numbers: dict[str, dict[str, float]] = {}

    def variant(self, name: str) -> Variant | None:
        """The variant's current edition, unless the grader has since changed its questions."""
        with suppress(UnreadableError):
            return self._keys.variant(self._keys.editions(name)[0])
        return None

    def grade(self, submission: Submission) -> tuple[Result, Notebook]:
        notebooks, passed_over = candidates(submission, self._is_untouched)
        results = [self.grade_notebook(submission.student, f, n) for n, f in notebooks.items()]
        best = choose(results)
        best.student_notes += passed_over
        return best, next(n for n, result in zip(notebooks, results, strict=True) if result is best)

    def attention(self, student: str, cause: str) -> Result:
        activity = self.shared.activity
        automatic = [i for i in activity.items.values() if getattr(i.kind, "completion", True)]
        return Result(
            activity=activity.name,
            student=student,
            status="needs_attention",
            max=tidy(maximum(automatic)),
            total_max=tidy(maximum(activity.items.values())),
            title=activity.title,
            cause=encodable(cause),
        )

    def _is_untouched(self, notebook: Notebook) -> bool:
        handout = self._edition_of(notebook)[1].handout.notebook
        return all(cell in handout.cells or UNPACKER in cell.source for cell in notebook.cells)

    def _edition_of(self, notebook: Notebook) -> tuple[Variant, Match]:
        identity, activity = notebook.identity(), self.shared.activity.name
        if identity is None:
            raise UnreadableError(
                "has neither the handout's title nor its set-up cell, so nothing says which "
                "activity and variant it answers"
            )
        if identity.activity != activity:
            raise UnreadableError(f"is for the activity {identity.activity}, not {activity}")
        if identity.variant not in self.handouts:
            raise UnreadableError(f"is for the variant {identity.variant}, which is not built here")
        match = match_edition(notebook, identity.edition, self._keys.editions(identity.variant))
        return self._keys.variant(match.handout), match

    def grade_notebook(self, student: str, file: str, notebook: Notebook) -> Result:
        (variant, match), identity = self._edition_of(notebook), notebook.identity()
        assert identity
        key, activity, name = variant.key, variant.key.activity, identity.variant
        result = Result(activity=activity.name, student=student, variant=name, status="graded")
        result.title, result.file = activity.title, file
        guessable = list(filter(key.is_guessable, key.questions))
        later = withheld(key, guessable, self.platform) if self.platform else {}
        # Marking a wrong answer may call the student's functions, which could tell later ones.
        key.questions = dict(sorted(key.questions.items(), key=lambda pair: pair[0] in later))
        with NotebookRun(variant, notebook, self.supplied) as run:
            run.run(self.engine, Budget(self.timeout, self.deadline))
            marking = self._mark(run, result, later)
            marks = marking.marks
            shown = {n: mark for n, mark in marks.items() if n not in later}
            result.student_notes = notes(run.session.trace, shown)
            for item in activity.items.values():
                if isinstance(item, WrittenQuestion):
                    answer = written_answer(item, notebook, run.handout.notebook)
                else:
                    answer = self._answer(marking, item.name)
                answer.bonus = item.bonus
                answer.question, answer.prompt = run.handout.prompt(item.name)
                if until := later.get(item.name):
                    answer = withhold(answer, until, key, _values(run, item.name))
                result.answers.append(answer)
        if not match.same_data:
            _check_numbers(result, self.handouts[name])
        result.grading_flags += filter(None, [match.doubt, self._other_total(activity)])
        automatic = [answer for answer in result.answers if not answer.is_manual]
        result.score = tidy(sum(answer.score or 0 for answer in automatic))
        result.max = tidy(sum(answer.counted_max for answer in automatic))
        return result

    def _other_total(self, asked: Activity) -> str:
        then, now = (
            show_points(maximum(activity.items.values()))
            for activity in (asked, self.shared.activity)
        )
        return "" if then == now else f"Its handout had other questions: {then} points, not {now}."

    def _mark(self, run: NotebookRun, result: Result, later: Collection[str]) -> Marking:
        """The marks, with nothing carried to or from numbers that are another variant's."""
        marking, variant = Marking(run), result.variant or ""
        marks = marking.marks
        other, copied = self._copied(variant, marks)
        if copied:
            owner = (
                f"the variant of {self.personal[other].ids[0]}" if other in self.personal else other
            )
            result.grading_flags.append(f"{', '.join(copied)} are the answers for {owner}.")
            if later:  # what is shown at once may rest only on other answers that are shown
                shown = {name: mark for name, mark in marks.items() if name not in later}
                copied = [*self._copied(variant, shown)[1], *(n for n in copied if n in later)]
            marking = Marking(run, no_carry=copied)
        marks = marking.review()
        for answer in copied:
            marks[answer].message += " It is the answer for other data than yours."
        enforce(marks, run.breaches)
        return marking

    def _copied(self, variant: str, marks: dict[str, Mark]) -> tuple[str, list[str]]:
        suspect = {
            n: m.carry
            for n, m in marks.items()
            if m.verdict != "correct" and isinstance(m.carry, float)
        }
        if len(suspect) < 2:
            return "", []
        sections = self.shared.activity.sections.keys() & self.handouts.keys() - {variant}
        for section in sections - self._numbers.keys():
            current = self.variant(section)
            self._numbers[section] = current.key.numbers() if current else {}
        others = {section: self._numbers[section] for section in sections}
        others |= {name: one.values for name, one in self.personal.items() if name != variant}
        return copied_from(suspect, others)

    def _answer(self, marking: Marking, name: str) -> Answer:
        run, mark = marking.run, marking.marks[name]
        question = run.key.questions[name]
        score = tidy(question.points * mark.credit)
        answer = Answer(
            name, score, question.points, mark.verdict, mark.message, score, question.kind.name
        )
        answer.mistake, answer.hint, answer.found = mark.mistake, mark.hint, mark.found
        code = marking.counted[name][1]
        answer.code, answer.line = listing(code), line_number(code, mark.line)
        if mark.hold:
            answer.hold, answer.score, answer.auto_score = mark.hold, None, None
        answer.guessable, answer.chart = name in run.job.few, mark.chart
        if (
            name in run.job.plots
            and mark.verdict != "missing"
            and (self.all_pictures or mark.credit < 1)
        ):
            answer.picture = run.picture(name, marking.counted[name][0])
        return answer

    def run_to_show(self, notebook: Notebook) -> list[Cell]:
        """The notebook's code cells, each with what it prints and draws."""
        with NotebookRun(self._edition_of(notebook)[0], notebook, self.supplied) as run:
            budget = Budget(min(self.timeout, _SECONDS_TO_SHOW))
            outputs = iter(outputs_of(self.engine, run.job, budget))
        return [Cell(True, source, shown=next(outputs)) for source in notebook.code]

    def guides(self, notebook: Notebook) -> dict[str, tuple[str, str]]:
        """Each written question's prompt and rubric."""
        variant = self._edition_of(notebook)[0]
        handout, items = variant.handout.notebook, variant.key.activity.items.values()
        written = (item for item in items if isinstance(item, WrittenQuestion))
        return {item.name: (prompt_of(item.name, handout), item.rubric) for item in written}


def _values(run: NotebookRun, name: str) -> list[Any]:
    """The answer at each moment at which it could be read."""
    values = []
    for reading, _ in run.readings[name]:
        with suppress(StoppedError):
            values.append(reading.read(name))
    return values


def _check_numbers(result: Result, current: Handout) -> None:
    """Where the data may have been other, only answers that are right on ours can stand."""
    given = (answer for answer in result.answers if answer.verdict != "missing")
    typed = (answer for answer in given if KINDS[answer.kind].reads == "value")
    if any(isinstance(answer, Withheld) or answer.score != answer.max for answer in typed):
        raise UnreadableError(
            f"The file `{result.file}` may be from a build of variant {result.variant} with other "
            "data, so its numbers cannot be judged. If its set-up cell was changed, put that back. "
            f"{restoring(current)}."
        )
