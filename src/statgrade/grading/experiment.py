"""Asks the student's own code: runs the notebook again, with its earlier answers made right.

Say that `spread` is wrong, `sd = spread(sample)`, and `se = sd / len(sample)`. The new run goes:

    def spread ...      ask: edits of it are tried, to name its slip.  give: the right `spread`
    sd = ...            ask: it is right now, so it is carried.
    se = ...            ask: it is still wrong, and the edit that takes a root makes it right.

A child that is given right answers shows nothing, and is never asked for an answer that it was
given, or for one before that. Such a question waits for another run.
"""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from statgrade.catalogue import Edit, Scope
from statgrade.compare.marks import Mark
from statgrade.grading.own_code import OwnCode
from statgrade.grading.repair import find_repair, with_edit
from statgrade.inspection.plain import to_plain
from statgrade.key.answer_key import AnswerKey
from statgrade.key.packing import packed_reference
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.reading import ChildAnswers
from statgrade.sandbox.runner import Runner
from statgrade.sandbox.session import Session
from statgrade.sandbox.trace import Step

T = TypeVar("T")
# How long to look for a slip: only for its line; for its name too; and where marks depend on it.
_SECONDS = {"line": 0.1, "name": 0.5, "shared": 3.0}


@dataclass
class Evidence:
    """What the experiment showed about one answer."""

    built_on: list[str] = field(default_factory=list)  # the answers that were made right for it
    mark: Mark | None = None  # what it earned then. Its message may hold right answers
    edit: Edit | None = None  # what else makes it right


class _Event(NamedTuple):
    position: int  # the step before which it happens
    order: int  # of the question
    gives: bool
    name: str
    reading: int = 0


class _FinishedError(Exception):
    """Nothing is left to ask, so the rest of the notebook need not run."""


class Experiment:
    def __init__(
        self,
        key: AnswerKey,
        session: Session,
        marks: Mapping[str, Mark],
        asked: Mapping[str, list[OwnCode]],
        given: Mapping[str, tuple[OwnCode, ChildAnswers]],
    ) -> None:
        """`asked` has each doubtful answer's readings, and `given` those that may be made right."""
        self.key, self.session, self.marks = key, session, marks
        self.asked, self.given = asked, given
        self.steps = session.trace.steps
        self.order = {name: place for place, name in enumerate(key.questions)}
        self.evidence_of: dict[str, Evidence] = {}
        self.repaired: dict[Step, str] = {}  # a step that others share, and whose slip it was
        self.pending = {
            _Event(self._when_finished(code), self.order[name], False, name, reading)
            for name, readings in asked.items()
            for reading, code in enumerate(readings)
        }

    def run(self) -> dict[str, Evidence]:
        while self.pending:
            self._run_once()
        return self.evidence_of

    def _run_once(self) -> None:
        events = sorted({*self.pending, *self._gifts()})
        gifts = {event.name for event in events if event.gives}
        numbers: dict[Hashable, int] = {step.at: step.number for step in self.steps}
        # What hung because of an earlier answer gets another chance.
        retried = {s.at for s in self.steps if s.fault and not gifts.isdisjoint(s.reads)}
        budget = self.session.budget
        budget = replace(
            budget, fatal={at: f for at, f in budget.fatal.items() if at not in retried}
        )

        def start(runner: Runner) -> None:
            waiting, touched, made_right = list(events), -1, set[str]()
            self.repaired.clear()

            def before(at: Hashable) -> None:
                nonlocal touched
                number = len(self.steps) if at is None else numbers.get(at, -1)
                while waiting and waiting[0].position <= number:
                    event = waiting.pop(0)
                    if event.gives:
                        self._give(runner, event.name)
                        made_right.add(event.name)
                    elif (
                        event in self.pending
                        and event.order >= touched
                        and event.name not in made_right
                    ):
                        self._ask(runner, event, made_right)
                    touched = max(touched, event.order)
                if self.pending.isdisjoint(waiting):
                    raise _FinishedError

            runner.before_statement = before

        with suppress(_FinishedError):
            self.session.replay(budget, start)

    def _last_write(self, code: OwnCode) -> int:
        writes = (s for s in code.roots if code.name in (*s.statement.binds, *s.statement.changes))
        return max((step.number for step in writes), default=-1)

    def _when_finished(self, code: OwnCode) -> int:
        if code.is_plot:
            checked = code.at_check and self.session.trace.at_check[code.name][0]
            return checked.number if checked else len(self.steps)
        last = max(step.number for step in code.roots)
        return self._first_use(code, last) if self.key.questions[code.name].is_code else last + 1

    def _first_use(self, code: OwnCode, after: int) -> int:
        """The first step after this one that checks the answer, or computes with it."""
        for step in self.steps[after + 1 :]:
            uses = code.name in step.reads and not step.statement.defines
            if uses or code.name in step.statement.checks:
                return step.number
        return len(self.steps)

    def _gifts(self) -> Iterator[_Event]:
        for name, (code, _) in self.given.items():
            later = (event for event in self.pending if event.order > self.order[name])
            users = [e.position for e in later if name in self.asked[e.name][e.reading].names]
            if not users:
                continue
            last = self._last_write(code)
            own = {step.statement.source for step in code.roots}
            # A cell that stands twice, or a second `def`, would undo the gift.
            again = (
                step.number
                for step in self.steps[last + 1 :]
                if name in step.statement.binds
                and (step.statement.defines or step.statement.source in own)
            )
            for written in (last, *again):
                position = min([self._first_use(code, written), *(u for u in users if u > written)])
                if position <= max(users):
                    yield _Event(position, self.order[name], True, name)

    def _give(self, runner: Runner, name: str) -> None:
        question, evidence = self.key.questions[name], self.evidence_of.get(name)
        if evidence and evidence.mark and evidence.mark.exact and evidence.built_on:
            return  # the student's own is right by now, and in the form that they count on
        if question.is_code:
            example = (self.key.inputs(question, "public")[0], self.given[name][1].result)
            request = wire.Give(name, to_plain(example), packed_reference(question))
        else:
            request = wire.Give(name, to_plain(self.key.expected(name)))
        runner.allow(runner.budget.allowance(proven=True))
        runner.ask(request, type(None), None)

    def _ask(self, runner: Runner, event: _Event, made_right: set[str]) -> None:
        name, code = event.name, self.asked[event.name][event.reading]
        question, evidence = self.key.questions[name], Evidence()
        shared = {self.repaired[step] for step in code.steps if step in self.repaired}
        evidence.built_on = sorted(made_right & code.names | shared, key=self.order.__getitem__)
        doing = (name, event.reading, "experiment")

        def ask(request: wire.Request, kind: type[T], name: str, secret: bool) -> T:
            is_edit = getattr(request, "edit", None) is not None
            runner.allow(
                min(5.0, runner.budget.cell) if is_edit else runner.budget.allowance([name])
            )
            return runner.ask(request, kind, doing, [name])

        answers = ChildAnswers(ask, name, question.kind.reads, False, code.sources)
        cases = self.key.cases(question, {})
        if evidence.built_on and doing not in runner.budget.fatal:
            evidence.mark = question.kind.judge(name, answers, replace(cases, brief=True))
        self.pending.discard(event)  # if an edit ends the child, no other is tried
        best = self.evidence_of.get(name)
        if best is None or (
            evidence.mark and evidence.mark.credit > (best.mark or self.marks[name]).credit
        ):
            self.evidence_of[name] = evidence
        mark = evidence.mark or self.marks[name]
        if mark.credit == 1:
            self.pending -= {other for other in self.pending if other.name == name}
            return
        has_result = mark.verdict not in ("missing", "timeout", "held")
        if code.is_plot and mark.verdict == "mistake":
            return  # its cause has been read from the figure, and drawing it again is slow
        is_best = self.evidence_of[name] is evidence
        if has_result and is_best and doing not in runner.budget.fatal and code.sources():
            self._repair(runner, code, code.sources(), answers, evidence)

    def _repair(
        self,
        runner: Runner,
        code: OwnCode,
        sources: list[str],
        answers: ChildAnswers,
        evidence: Evidence,
    ) -> None:
        name, mark = code.name, evidence.mark or self.marks[code.name]
        others = {
            s for e in self.pending for s in self.asked[e.name][e.reading].steps if e.name != name
        }
        shared = {s for s in code.steps if s in others and name not in s.statement.binds}
        is_named = mark.hint and not mark.provisional
        seconds = _SECONDS["shared" if shared else "line" if is_named else "name"]
        variables = answers.ask(wire.ListVariables(), wire.Variables, name, True)
        faults = [str(step.fault) for step in code.steps if step.fault]
        scope = Scope(
            variables.sorts,
            variables.columns,
            " ".join([*faults, mark.message]) if mark.verdict == "error" else "",
        )
        question = self.key.questions[name]
        cases, places = self.key.cases(question, {}), [code.steps.index(step) for step in shared]
        edit = find_repair(question, answers, cases, sources, scope, seconds, places)
        evidence.edit = edit
        if edit and code.steps[edit.statement] in shared:
            # The slip is in a helper or a step that later answers use too, and it costs once.
            self.repaired[code.steps[edit.statement]] = name
            answers.ask(wire.Rerun(with_edit(sources, edit)), type(None), name, True)
