"""Marks the answers of a notebook that has been run: as they came out, then by their working."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import takewhile

from statgrade.author.questions import parameters
from statgrade.compare.equality import is_extreme
from statgrade.compare.marks import Mark
from statgrade.grading.best_reading import best_mark
from statgrade.grading.experiment import Evidence, Experiment
from statgrade.grading.explain import (
    add_evidence,
    carried,
    hold_answer,
    misplaced_answers,
    name_the_cause,
)
from statgrade.grading.guesses import NO_WORKING, is_guess
from statgrade.grading.notebook_run import NotebookRun
from statgrade.grading.own_code import OwnCode
from statgrade.grading.repeated_numbers import is_repeated
from statgrade.grading.shared_steps import shared_mistake
from statgrade.inspection.holds import Hold
from statgrade.sandbox.reading import ChildAnswers

_WITH_EDITS = ("wrong", "mistake", "error")  # the verdicts for which a slip is looked for


class Marking:
    """The answers in `no_carry` are not carried, and nothing is carried from them."""

    def __init__(self, run: NotebookRun, no_carry: Collection[str] = ()) -> None:
        self.run, self.key, self.no_carry = run, run.key, no_carry
        self.guessable = run.job.few
        self.marks: dict[str, Mark] = {}
        self.repeated: set[str] = set()  # values that only happen to fit, if they fit anything
        self.counted: dict[str, tuple[ChildAnswers, OwnCode]] = {}  # the reading that is marked
        for name in run.order:
            self.marks[name] = self._first_mark(name)

    def _first_mark(self, name: str) -> Mark:
        # An answer that builds on a faulty one is most often carried, and then needs no hint.
        brief = self._builds_on_faulty(name)
        mark = self._judge(name, self._may_follow_from(name), brief, with_slips=not brief)
        if mark.verdict != "correct" and self._is_repeated(name, mark.carry):
            mark = self._judge(name, {}, with_slips=False)
            if mark.verdict == "wrong" and not is_extreme(mark.carry):
                mark.carry = None
            self.repeated.add(name)
        if name in self.no_carry:
            mark.carry = None
        return mark

    def _judge(
        self, name: str, earlier: Mapping[str, Mark], brief: bool = False, with_slips: bool = True
    ) -> Mark:
        question, readings = self.key.questions[name], self.run.readings[name]
        sound = {other for other, mark in self._before(name).items() if mark.verdict == "correct"}
        sound.intersection_update(*(code.out_of_reach for _, code in readings))
        cases = self.key.cases(question, earlier).without_mistakes_in(sound)
        cases = replace(
            cases, brief=brief or cases.brief, slips=cases.slips if with_slips else tuple
        )
        mark, place = best_mark(question, [reading for reading, _ in readings], cases)
        self.counted[name] = readings[place]
        if question.kind.is_drawn and name not in self.guessable and (mark.credit or mark.hold):
            codes = {other: both[0][1] for other, both in self.run.readings.items()}
            if is_guess(self.key, name, mark.carry, codes | {name: readings[place][1]}):
                said = f"{mark.seen} {NO_WORKING}"
                return Mark("wrong", said, found=mark.found, seen=said, carry=mark.carry)
        return mark

    def _before(self, name: str) -> dict[str, Mark]:
        return dict(takewhile(lambda item: item[0] != name, self.marks.items()))

    def _may_follow_from(self, name: str) -> dict[str, Mark]:
        """The earlier answers from which this one is carried through the reference.

        A typed number or a choice has no code to ask. And no code is given the right value of a
        guessable answer, since it could tell the student whether a guess was right.
        """
        if self.key.questions[name].is_code or name in self.no_carry:
            return {}
        earlier, questions = self._before(name), self.key.questions
        is_drawn = any(questions[one].kind.is_drawn for one in (name, *self.key.graph.needs(name)))
        has_code = any(code.names & earlier.keys() for _, code in self.run.readings[name])
        if is_drawn and (has_code or name in self.guessable):
            # A reference that resamples would call the student's function thousands of times.
            earlier = {
                other: mark for other, mark in earlier.items() if not questions[other].is_code
            }
        if name in self.guessable or any(code.is_typed for _, code in self.run.readings[name]):
            return earlier
        # Following a right but rounded value in this way spares the experiment.
        rounded = {
            other
            for other, mark in earlier.items()
            if mark.verdict == "correct" and not (mark.exact or self.key.questions[other].is_code)
        }
        # Code that suits the student's model may not run on the right one, which has other columns.
        followed = {*rounded, *self.guessable, *self.run.job.models}
        return {name: mark for name, mark in earlier.items() if name in followed}

    def _builds_on_faulty(self, name: str) -> bool:
        faulty = {n for n, mark in self._before(name).items() if not mark.exact}
        faulty.difference_update(self.guessable)
        return bool(faulty) and any(code.names & faulty for _, code in self.run.readings[name])

    def _is_repeated(self, name: str, value: object) -> bool:
        if name in self.guessable or value is None or not self.key.questions[name].is_calculated:
            return False
        return is_repeated(value, self.counted[name][1], self.key.given, self._before(name))

    def review(self) -> dict[str, Mark]:
        """Ask the student's own code about the answers that lost points, and explain them."""
        run, marks = self.run, self.marks
        if all(mark.credit == 1 for mark in marks.values()):
            return marks
        found = {name: Evidence(self.counted[name][1]) for name in marks} | self._experiment()
        shown = {n: e for n, e in found.items() if n not in (*self.guessable, *self.no_carry)}
        misplaced = misplaced_answers(run.job.answers, run.notebook, run.handout.notebook)
        for name in (name for name in run.order if marks[name].credit < 1):
            evidence = found[name]
            if evidence.passes:
                marks[name] = carried(marks[name], evidence.built_on, marks)
                continue
            if self._builds_on_faulty(name) and name not in self.repeated:
                marks[name] = self._judge(name, self._may_follow_from(name))
            code = self.counted[name][1]
            needs = [other for other in self._before(name) if other in code.names]
            changed = list(filter(code.is_upset_by, run.changed))
            name_the_cause(name, needs, marks, run.session.trace, misplaced, changed)
            marks[name].provisional |= self._fits_by_chance(name, evidence)
            # With a given that has been changed, an edit would only work round the real cause.
            unedited = replace(evidence, edit=None, wrong_step=None)
            add_evidence(name, marks, unedited if changed else evidence)
            if hold := self._hold(name) or (evidence.mark and evidence.mark.hold):
                hold_answer(marks[name], hold)
            elif name in shown and (shared := shared_mistake(name, marks, shown)):
                other, is_the_same = shared
                if is_the_same:
                    marks[name] = carried(marks[name], [other], marks)
                else:
                    hold_answer(marks[name], Hold("shared", other))
        return marks

    def _fits_by_chance(self, name: str, evidence: Evidence) -> bool:
        """Whether a known mistake gives the same value, but not from the same variables."""
        question, mark = self.key.questions[name], self.marks[name]
        if not question.is_calculated:
            return False
        known = (m.code for m in question.mistakes if m.name == mark.mistake)
        explained = parameters(next(known, question.reference))
        working = evidence.printed or evidence
        if working.edit and (code := working.code).is_only_typed and len(code.typed_numbers) > 1:
            # Arithmetic on typed numbers shows its own ingredients.
            given = (self.key.given.get(one) for one in explained)
            numbers = [value for value in given if isinstance(value, int | float)]
            forms = {round(n, 9) for v in numbers for n in (v, 1 - v, 100 * v)}
            return bool(forms) and forms.isdisjoint(round(n, 9) for n in code.typed_numbers)
        return bool(evidence.dropped & {*self.key.given, *self.marks} - {*explained})

    def _experiment(self) -> dict[str, Evidence]:
        asked: dict[str, list[OwnCode]] = {}
        given: dict[str, OwnCode] = {}
        for name, mark in self.marks.items():
            # Two readings with the same code behind them are asked about once.
            codes = {code.identity: code for code in reversed(self._codes(name)) if code.roots}
            used = [
                n for n, earlier in given.items() if any(c.uses(earlier) for c in codes.values())
            ]
            if name in self.guessable:  # whether it is asked must not tell whether it is right
                is_doubtful = any(self.marks[other].credit < 1 for other in used)
            else:
                is_doubtful = mark.credit < 1 and bool(used or mark.verdict in _WITH_EDITS)
            if name in self.no_carry:
                continue
            if codes and is_doubtful:
                asked[name] = sorted(codes.values(), key=lambda code: not code.at_check)
            is_given = not (mark.exact or name in self.run.job.plots or name in self.guessable)
            if is_given and self._codes(name):
                at_check = self.counted[name][1].at_check
                given[name] = max(self._codes(name), key=lambda code: code.at_check == at_check)
        right = (self.counted[n][1] for n, mark in self.marks.items() if mark.verdict == "correct")
        sound = {step for code in right if code.name not in self.guessable for step in code.steps}
        return Experiment(self.key, self.run.session, self.marks, asked, given, sound).run()

    def _codes(self, name: str) -> list[OwnCode]:
        """The code behind each reading of the last run, which is the one that is repeated."""
        trace = self.run.session.trace
        return [code for _, code in self.run.readings[name] if code.trace is trace]

    def _hold(self, name: str) -> Hold | None:
        """Why a person should look at this answer, if it may have failed through our fault."""
        holds = [step.hold for code in self._codes(name) for step in code.behind]
        if self.key.questions[name].is_code:
            holds += (reading.hold for reading, _ in self.run.readings[name])
            holds.append(self.run.session.trace.hold_inside(name))
        return next(filter(None, holds), None)
