"""Grades submissions of one activity, in any of its variants."""

from dataclasses import dataclass, field

from statgrade.author.key import Key, Trials
from statgrade.author.questions import Written
from statgrade.collect.notebook import Notebook
from statgrade.collect.submissions import Submission, encodable
from statgrade.course import Personal
from statgrade.errors import UnreadableError
from statgrade.grading.choosing import candidates, choose
from statgrade.grading.copying import copied_from
from statgrade.grading.explain import notes
from statgrade.grading.handout import Handout
from statgrade.grading.sitting import Sitting, Variant
from statgrade.grading.written import prompt_of, written_answer
from statgrade.judge.marks import Mark
from statgrade.results.model import Answer, Result, tidy
from statgrade.run.budget import Budget
from statgrade.run.engine import Engine
from statgrade.run.protocol import UNPACKER
from statgrade.student.files import read_given, read_plain_given

_KEPT_VARIANTS = 16


@dataclass
class Grader:
    trials: Trials
    handouts: dict[str, Handout]
    engine: Engine
    timeout: float
    personal: dict[str, Personal] = field(default_factory=dict)
    deadline: float | None = None
    supplied: dict[str, bytes] = field(default_factory=dict)  # see `Course.supplied`
    all_pictures: bool = False  # otherwise only plots that lost points are rendered
    _variants: dict[str, Variant] = field(default_factory=dict)

    def variant(self, name: str) -> Variant:
        if (variant := self._variants.get(name)) is None:
            folder = self.handouts[name].folder
            key = Key(self.trials, read_given(folder))
            key.prepare()
            if len(self._variants) >= _KEPT_VARIANTS:
                self._variants.popitem()
            handout = Handout(self.trials.activity.name, folder)
            variant = self._variants[name] = Variant(handout, key, read_plain_given(folder))
        return variant

    def grade(self, submission: Submission) -> tuple[Result, Notebook]:
        notebooks, passed_over = candidates(submission, self._is_untouched)
        results = [self.grade_notebook(submission.student, f, n) for n, f in notebooks.items()]
        best = choose(results)
        best.notes += passed_over
        return best, next(n for n, result in zip(notebooks, results, strict=True) if result is best)

    def attention(self, student: str, cause: str) -> Result:
        activity = self.trials.activity
        automatic = [i for i in activity.items.values() if getattr(i, "completion", True)]
        return Result(
            activity=activity.name,
            student=student,
            status="needs_attention",
            max=tidy(sum(item.points for item in automatic)),
            title=activity.title,
            cause=encodable(cause),
        )

    def _is_untouched(self, notebook: Notebook) -> bool:
        handout = self.variant(self._variant_of(notebook)).handout.notebook
        return all(cell in handout.cells or UNPACKER in cell.source for cell in notebook.cells)

    def _variant_of(self, notebook: Notebook) -> str:
        identity, activity = notebook.identity(), self.trials.activity.name
        if identity is None:
            raise UnreadableError(
                "has neither the handout's title nor its set-up cell, so nothing says which "
                "activity and variant it answers"
            )
        if identity.activity != activity:
            raise UnreadableError(f"is for the activity {identity.activity}, not {activity}")
        if identity.variant not in self.handouts:
            raise UnreadableError(f"is for the variant {identity.variant}, which is not built here")
        return identity.variant

    def grade_notebook(self, student: str, file: str, notebook: Notebook) -> Result:
        activity, name = self.trials.activity, self._variant_of(notebook)
        result = Result(activity=activity.name, student=student, variant=name, status="graded")
        result.title, result.file = activity.title, file
        with Sitting(self.variant(name), notebook, self.supplied) as sitting:
            sitting.run(self.engine, Budget(self.timeout, self.deadline))
            marks = sitting.mark()
            other, copied = self._copied(name, marks)
            if copied:
                marks = sitting.mark(no_carry=frozenset(copied))
                owner = (
                    f"the variant of {self.personal[other].ids[0]}"
                    if other in self.personal
                    else other
                )
                result.findings.append(f"{', '.join(copied)} are the answers for {owner}.")
                for answer in copied:
                    marks[answer].message += " It is the answer for other data than yours."
            result.notes = notes(sitting.session.trace, marks)
            result.answers = [
                written_answer(item, notebook, sitting.handout.notebook)
                if isinstance(item, Written)
                else self._answer(sitting, item.name, marks[item.name])
                for item in activity.items.values()
            ]
        _check_edition(result, notebook, sitting.handout)
        automatic = [answer for answer in result.answers if not answer.is_manual]
        result.score = tidy(sum(answer.score or 0 for answer in automatic))
        result.max = tidy(sum(answer.max for answer in automatic))
        return result

    def _copied(self, variant: str, marks: dict[str, Mark]) -> tuple[str, list[str]]:
        suspect = {
            n: m.own
            for n, m in marks.items()
            if m.verdict != "correct" and isinstance(m.own, float)
        }
        if len(suspect) < 2:
            return "", []
        sections = self.trials.activity.sections.keys() & self.handouts.keys() - {variant}
        others = {section: self.variant(section).key.numbers() for section in sections}
        others |= {name: one.values for name, one in self.personal.items() if name != variant}
        return copied_from(suspect, others)

    def _answer(self, sitting: Sitting, name: str, mark: Mark) -> Answer:
        question = sitting.key.questions[name]
        score = tidy(question.points * mark.credit)
        answer = Answer(
            name, score, question.points, mark.verdict, mark.message, score, question.kind
        )
        answer.mistake, answer.hint, answer.found = mark.mistake, mark.hint, mark.found
        if mark.hold:
            answer.hold, answer.score, answer.auto_score = mark.hold, None, None
        answer.guessable, answer.chart = name in sitting.job.few, mark.chart
        if (
            question.kind == "plot"
            and mark.verdict != "missing"
            and (self.all_pictures or mark.credit < 1)
        ):
            answer.picture = sitting.picture(name)
        return answer

    def pictures(self, notebook: Notebook) -> dict[str, bytes]:
        """The notebook's graded plots, for a person to look at."""
        with Sitting(self.variant(self._variant_of(notebook)), notebook, self.supplied) as sitting:
            if sitting.job.plots:
                sitting.run(self.engine, Budget(self.timeout))
            return {name: png for name in sitting.job.plots if (png := sitting.picture(name))}

    def guides(self, notebook: Notebook) -> dict[str, tuple[str, str]]:
        """Each written question's prompt and rubric."""
        handout = self.variant(self._variant_of(notebook)).handout.notebook
        written = (
            item for item in self.trials.activity.items.values() if isinstance(item, Written)
        )
        return {item.name: (prompt_of(item.name, handout), item.rubric) for item in written}


def _check_edition(result: Result, notebook: Notebook, handout: Handout) -> None:
    identity = notebook.identity()
    if identity and identity.edition not in ("", handout.edition):
        typed = (
            a for a in result.answers if a.kind in ("value", "choice") and a.verdict != "missing"
        )
        if any(answer.score != answer.max for answer in typed):
            raise UnreadableError(
                f"The file `{result.file}` is from a build of variant {result.variant} with other "
                "data, so its numbers cannot be judged. Restore that build's assignments/ folder."
            )
