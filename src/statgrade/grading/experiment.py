"""Asks the student's own code: runs the notebook again, with its earlier answers made right.

Say that `spread` is wrong, `sd = spread(sample)`, and `se = sd / len(sample)`. The new run goes:

    def spread ...      ask: edits of it are tried, to name its slip.  give: the right `spread`
    sd = ...            ask: it is right now, so it is carried.
    se = ...            ask: it is still wrong, and the edit that takes a root makes it right.

An answer that is still wrong, and may have no slip of its own, gets one more run. There the earlier
answers are made right by their edits. That mends a helper which both use, and keeps whatever else
the student's version could do.

A child that is given right answers shows nothing, and is never asked for an answer that it was
given, or for one before that. Such a question waits for another run.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from statgrade.catalogue import UNPLACED, Edit, Scope
from statgrade.compare.marks import Mark
from statgrade.grading.own_code import OwnCode
from statgrade.grading.printed import Printed, find_printed
from statgrade.grading.repair import find_repair
from statgrade.grading.schedule import Event, when_finished, when_given
from statgrade.inspection.plain import to_plain
from statgrade.key.answer_key import AnswerKey
from statgrade.key.forbidden_calls import barred_answers
from statgrade.key.packing import packed_answer
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.reading import ChildAnswers
from statgrade.sandbox.runner import Runner
from statgrade.sandbox.session import Session
from statgrade.sandbox.trace import Step

T = TypeVar("T")
# Processor time to look for a slip: for its line only; for its name too; where marks depend on it.
_FOR_LINE, _FOR_NAME, _FOR_MARKS = 0.08, 0.5, 5.0


@dataclass
class Evidence:
    """What the experiment showed about one answer."""

    code: OwnCode
    built_on: list[str] = field(default_factory=list)  # the answers that were made right for it
    mark: Mark | None = None  # what it earned then. Its message may hold right answers
    edit: Edit | None = None  # what else makes it right
    wrong_step: Edit | None = None  # or a vague edit that does, which serves the message only
    printed: Printed | None = None  # what a typed answer is a copy of. It serves the message only
    cut_short: bool = False  # the search for that ran out of time

    @property
    def passes(self) -> bool:
        return self.mark is not None and self.mark.credit == 1

    @property
    def edited_step(self) -> Step | None:
        return self.code.steps[self.edit.statement] if self.edit else None

    @property
    def edited(self) -> dict[Step, str]:
        changed = self.edit.changed if self.edit else {}
        return {self.code.steps[place]: source for place, source in changed.items()}

    @property
    def dropped(self) -> set[str]:
        """The names that its edit stops using."""
        return self.edit.dropped_from(self.code.sources()) if self.edit else set()


class _FinishedError(Exception):
    """Nothing is left to ask, so the rest of the notebook need not run."""


class Experiment:
    def __init__(
        self,
        key: AnswerKey,
        session: Session,
        marks: Mapping[str, Mark],
        asked: Mapping[str, list[OwnCode]],
        given: Mapping[str, OwnCode],
        sound: Collection[Step],
    ) -> None:
        """`asked` has each doubtful answer's readings, and `given` those that may be made right.

        The steps in `sound` are behind right answers, so a slip is looked for there last.
        """
        self.key, self.session, self.marks = key, session, marks
        self.asked, self.given, self.sound = asked, given, sound
        self.steps = session.trace.steps
        self.order = {name: place for place, name in enumerate(marks)}
        self.evidence: dict[str, Evidence] = {}
        self.pending: set[Event] = set()
        self.seconds: float | None = None  # for each search, if not as long as is usual
        self.shared: dict[str, list[Step]] = {}  # an answer's steps that later wrong ones use too
        self.searched: set[str] = set()  # in this child, whose edits may have shown their answers
        self.by_edit: dict[str, Evidence] = {}  # the answers that are made right by their edits

    def run(self) -> dict[str, Evidence]:
        self._ask_all(list(self.asked))
        wrong = [name for name in self.asked if not self.evidence[name].passes]
        for name in wrong:
            evidence = self.evidence[name]
            later = [self.evidence[n].code for n in wrong if self._affects(name, n, anywhere=True)]
            shared = [step for step in evidence.code.steps if any(step in c.steps for c in later)]
            if later and (
                evidence.cut_short or (shared and evidence.edited_step not in (None, *shared))
            ):
                self.shared[name] = shared
        # A grade must not depend on how busy the machine was, so these searches are finished.
        self.seconds = _FOR_MARKS
        self._ask_all(list(self.shared))
        self.seconds, doubtful = 0.0, []
        for name in wrong:
            own = self.evidence[name].edited_step
            causes = [n for n in self.by_edit if self._affects(n, name)]
            if causes and (own is None or any(own in self.evidence[n].code.steps for n in causes)):
                doubtful.append(name)
            elif own:
                self.by_edit[name] = self.evidence[name]
                if causes:  # its own edit may only have made up for the earlier slip
                    doubtful.append(name)
        self._ask_all(doubtful)
        return self.evidence

    def _affects(self, earlier: str, later: str, anywhere: bool = False) -> bool:
        """Whether the slip of one, or with `anywhere` any slip in it, may spoil the other.

        Two answers that one cell computes side by side are each charged.
        """
        first, second = self.evidence[earlier], self.evidence[later].code
        steps = [first.edited_step] if first.edit and not anywhere else first.code.steps
        in_one_cell = first.code.cell == second.cell and earlier not in second.names
        is_before = self.order[earlier] < self.order[later]
        return is_before and not in_one_cell and any(step in second.behind for step in steps)

    def _ask_all(self, names: list[str]) -> None:
        for name in names:
            for reading, code in enumerate(self.asked[name]):
                position = when_finished(code, self.key.questions[name].is_code)
                self.pending.add(Event(position, self.order[name], "ask", name, reading))
        while self.pending:
            self._run_once()

    def _run_once(self) -> None:
        events = sorted({*self.pending, *self._corrections()})
        corrected = {event.name for event in events if event.action != "ask"}
        numbers: dict[Hashable, int] = {step.at: step.number for step in self.steps}
        # What hung because of an earlier answer gets another chance.
        retried = {s.at for s in self.steps if s.fault and not corrected.isdisjoint(s.reads)}
        fatal = {at: f for at, f in self.session.budget.fatal.items() if at not in retried}

        def prepare(runner: Runner) -> None:
            waiting, latest, made_right = list(events), -1, set[str]()
            self.searched.clear()

            def before(at: Hashable) -> None:
                nonlocal latest
                number = len(self.steps) if at is None else numbers.get(at, -1)
                while waiting and waiting[0].position <= number:
                    event = waiting.pop(0)
                    if event.action != "ask":
                        self._make_right(runner, event)
                        made_right.add(event.name)
                    elif (
                        event in self.pending
                        and event.order >= latest
                        and event.name not in made_right | self.searched
                    ):
                        self._ask(runner, event, made_right)
                    latest = max(latest, event.order)
                if self.pending.isdisjoint(waiting):
                    raise _FinishedError

            runner.before_statement = before

        asked = [event.name for event in self.pending]
        with suppress(_FinishedError):
            self.session.replay(replace(self.session.budget, fatal=fatal), asked, prepare)

    def _corrections(self) -> Iterator[Event]:
        for name, code in self.given.items():
            order = self.order[name]
            later = [event for event in self.pending if event.order > order]
            if name in self.by_edit and later:
                first = min(step.number for step in self.by_edit[name].edited)
                yield Event(first, order, "edit", name)
            else:
                users = (e.position for e in later if self.asked[e.name][e.reading].uses(code))
                yield from (Event(at, order, "give", name) for at in when_given(code, users))

    def _make_right(self, runner: Runner, event: Event) -> None:
        name, evidence = event.name, self.evidence.get(event.name)
        if event.action == "edit":
            assert evidence
            runner.substitutes.update({step.at: text for step, text in evidence.edited.items()})
            return
        if evidence and evidence.mark and evidence.mark.exact:
            return  # the student's own is right by now, and in the form that they count on
        question, aliases = self.key.questions[name], sorted(self.given[name].aliases)
        examples = self.key.inputs(question, "public") or self.key.inputs(question, "hidden")
        inputs = to_plain(examples[0]) if examples else None
        request = wire.Give(name, aliases, packed_answer(self.key, name), inputs)
        runner.allow(runner.budget.allowance(proven=True))
        runner.ask(request, type(None), None)

    def _is_replaced(self, name: str) -> bool:
        """Whether the reference's value stands in for it, and not what its own code gives."""
        evidence = self.evidence.get(name)
        return name not in self.by_edit and not (evidence and evidence.passes)

    def _ask(self, runner: Runner, event: Event, made_right: set[str]) -> None:
        name, code = event.name, self.asked[event.name][event.reading]
        question, doing = self.key.questions[name], (name, event.reading, "experiment")

        def ask(request: wire.Request, kind: type[T], name: str, secret: bool) -> T:
            edit = getattr(request, "edit", None)
            runner.allow(edit.seconds + 2 if edit else runner.budget.allowance([name]))
            return runner.ask(request, kind, doing, [name])

        def is_behind(other: str) -> bool:
            by_edit = other in self.by_edit and self._affects(other, name)
            return by_edit or code.uses(self.given[other])

        drawn = [n for n in self.key.drawn_again_with(name) if self.marks[n].credit == 1]
        sources = partial(code.sources_through, drawn)
        answers = ChildAnswers(ask, name, question.kind.reads, False, sources)
        found = Evidence(code, [n for n in self.order if n in made_right and is_behind(n)])
        if any(map(self._is_replaced, barred_answers(self.key, name).intersection(found.built_on))):
            self.pending.discard(event)
            self.evidence.setdefault(name, Evidence(code))
            return
        is_fatal = doing in runner.budget.fatal
        # Another draw of a right random answer would only repeat the first judgement.
        if set(found.built_on).difference(drawn) and not is_fatal:
            cases = replace(self.key.cases(question, {}), brief=True)
            cases = cases.without_mistakes_in(code.out_of_reach)
            found.mark = question.kind.judge(name, answers, cases)
        self.pending.discard(event)  # if an edit ends the child, no other is tried
        best = self.evidence.setdefault(name, found)
        if found.mark and found.mark.credit > (best.mark or self.marks[name]).credit:
            best = self.evidence[name] = found
        if best.passes:
            self.pending -= {other for other in self.pending if other.name == name}
        elif (
            best.code is code
            and self.seconds != 0
            and not is_fatal
            and name in self.given.keys() | self.session.job.plots
        ):
            self._repair(best, answers, runner.processor_time)

    def _repair(
        self, evidence: Evidence, answers: ChildAnswers, clock: Callable[[], float]
    ) -> None:
        code = evidence.code
        name, mark = code.name, evidence.mark or self.marks[code.name]
        # A plot's cause has been read from the figure, and drawing it again is slow.
        is_read = code.is_plot and mark.hint and not mark.provisional
        is_settled = mark.verdict in ("missing", "timeout", "held") or is_read
        is_open = self.key.questions[name].kind.is_open and mark.verdict != "error"
        if is_settled or is_open or not code.sources():
            return
        self.searched.add(name)
        variables = answers.ask(wire.ListVariables(), wire.Variables, name, True)
        faults = [*(str(step.fault) for step in code.steps if step.fault), mark.message]
        error = " ".join(faults) if mark.verdict == "error" else ""
        scope = Scope(variables.sorts, variables.columns, error, spare=list(code.spare))
        seconds = self.seconds or (_FOR_LINE if mark.hint and not mark.provisional else _FOR_NAME)
        likely = self.shared.get(name) or [step for step in code.steps if step not in self.sound]
        first = list(map(code.steps.index, likely)) if len(likely) < len(code.steps) else []
        edit, evidence.cut_short = find_repair(
            self.key,
            code,
            answers,
            scope,
            seconds,
            clock,
            first,
            not mark.hint or mark.mistake in UNPLACED or code.is_plot,
        )
        if edit and edit.is_vague:
            evidence.wrong_step, edit = edit, None
        step = code.steps[edit.statement] if edit else None
        # An edit that would spoil another cell's right answer has passed by chance.
        if step and (step not in self.sound or step.cell == code.cell):
            evidence.edit = edit
        evidence.printed = find_printed(self.key, code, answers, scope, seconds, clock)
