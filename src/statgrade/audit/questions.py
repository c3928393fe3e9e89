"""Audits one question: its correct solutions, its known mistakes, and mutants of its reference."""

import time
from collections import Counter
from contextlib import suppress
from warnings import catch_warnings, simplefilter

import numpy as np

from statgrade.audit.findings import MIN_CAUGHT, MIN_HINTED, AuditFindings, Rate
from statgrade.audit.imitation import mark_of
from statgrade.audit.mutants import mutants_of, watched
from statgrade.audit.rates import function_passes, simulation_passes, trial_seed
from statgrade.author.questions import AnyQuestion, Code, Mistake, where
from statgrade.compare.equality import round_to
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases
from statgrade.inspection.namespace import LocalAnswers
from statgrade.key.answer_key import AnswerKey
from statgrade.key.edited_references import slips_of

_SLOW_SECONDS = 2.0
_SECONDS_PER_STEP = 5e-6  # a beginner's loop, per random number or per entry of an input


def audit_question(keys: dict[str, AnswerKey], name: str, trials: int) -> AuditFindings:
    key = next(iter(keys.values()))
    question = key.questions[name]
    found = AuditFindings(name, len(question.alternatives) + len(question.accepted))
    with np.errstate(all="ignore"), catch_warnings():
        simplefilter("ignore")
        if question.is_code:  # hidden inputs are the same for all variants
            _audit_code(key, question, trials, found)
            keys = {"all": key}
        else:
            for variant, each in keys.items():
                audit_answer(each, question, variant, found)
        if question.kind.is_drawn:
            _audit_slips(keys, question, found)
        elif question.is_code or question.is_calculated:
            _audit_mutants(keys, question, found)
    return found


def _unfair(found: AuditFindings, code: Code, when: str, advice: str) -> None:
    if code.__name__ not in found.failing:
        found.failing.add(code.__name__)
        found.failures.append(
            f"{where(code)}: the correct solution {code.__name__} fails {when}. {advice}"
        )


def audit_answer(key: AnswerKey, question: AnyQuestion, variant: str, found: AuditFindings) -> None:
    """A value, choice or plot. There is no chance in it, so one trial per variant settles it."""
    for code in (question.reference, *question.alternatives, *question.accepted):
        if (mark := mark_of(key, question, code)).credit < 1:
            advice = f"{mark.message} Mend it, declare a tolerance, or make it an `also_accept`."
            _unfair(found, code, f"in {variant}", advice)
    if not (question.kind.is_computed or question.accepted) and _has_rivals(key, question):
        found.warnings.append(f"in {variant}, chance decides it, so more than one option passes")
    for mistake in question.mistakes:
        mark = mark_of(key, question, mistake.code)
        if question.kind.offered() and mark.credit == 1:
            continue  # every option may have a hint, and in each variant one of them is right
        hinted = mistake.hint in mark.message
        found.rates.append(
            Rate(f"{mistake.name} in {variant}", int(mark.credit < 1), 1, int(hinted), 1)
        )
        if mark.credit == 1:
            found.failures.append(
                f"{where(mistake.code)}: in {variant}, the mistake {mistake.name} gets full marks. "
                "Change that variant's numbers, or tighten the tolerance."
            )
        elif not hinted:
            other = mark.mistake or "an unnamed mistake"
            found.warnings.append(f"in {variant}, {mistake.name} cannot be told from {other}")
        elif question.is_calculated and _rounds_to_right(key, question, mistake):
            found.warnings.append(f"in {variant}, {mistake.name} rounds to the right value")


def _has_rivals(key: AnswerKey, question: AnyQuestion) -> bool:
    if not key.graph.rests_on_chance(question.name):
        return False
    kind, name, cases = question.kind, question.name, key.cases(question, {})

    def passes_anyway(expected: object) -> bool:
        answers = kind.imitate(name, question.reference, lambda: expected)
        return kind.judge(name, answers, Cases(cases.right)).credit == 1

    return not all(passes_anyway(one.expected) for one in cases.accepted())


def _audit_slips(keys: dict[str, AnswerKey], question: AnyQuestion, found: AuditFindings) -> None:
    """For a random value. Most mutants would hide in its noise, so the usual slips are tried."""
    for variant, key in keys.items():
        passed = (s for s in slips_of(question) if mark_of(key, question, s.code).credit == 1)
        for name in dict.fromkeys(slip.name for slip in passed):
            found.warnings.append(
                f"in {variant}, the slip {name} changes it too little to be told from chance. "
                "Ask for more repetitions, or choose other data"
            )


def _rounds_to_right(key: AnswerKey, question: AnyQuestion, mistake: Mistake) -> bool:
    if question.kind.is_drawn:
        return False
    try:
        rounded = round_to(key.run(question, mistake.code, {}), 3)
    except (FormError, ValueError):
        return False
    return question.kind.accepts(rounded, key.expected(question.name), key.cases(question, {}))


def _audit_code(key: AnswerKey, question: AnyQuestion, trials: int, found: AuditFindings) -> None:
    is_function = not question.kind.is_random
    # Whole gradings, diagnosis included, are far dearer than a bare pass or fail.
    rounds = max(1, trials // (50 if is_function else 200))
    keys = [key.reseeded(trial_seed(key, number)) for number in range(rounds)]
    correct = [question.reference, *question.alternatives, *question.accepted]
    _try_correct(keys, question, correct, found)
    wrong = [mistake.code for mistake in question.mistakes]
    if is_function:
        passes = function_passes(key, question, wrong, trials)
        fair_trials = max(1, trials // 10)
        for code, passed in function_passes(key, question, correct, fair_trials).items():
            if passed < fair_trials:
                advice = "Keep inputs away from where methods disagree, or declare a tolerance."
                _unfair(found, code, f"with {fair_trials - passed} of {fair_trials} seeds", advice)
    else:
        trials = trials // rounds * rounds
        passes = Counter(
            {
                c: sum(simulation_passes(k, question, c, trials // rounds) for k in keys)
                for c in wrong
            }
        )
    for mistake in question.mistakes:
        marks = [mark_of(each, question, mistake.code) for each in keys]
        others = [mark for mark in marks if mistake.hint not in mark.message]
        rate = Rate(
            mistake.name, trials - passes[mistake.code], trials, rounds - len(others), rounds
        )
        found.rates.append(rate)
        if rate.caught < MIN_CAUGHT * trials:
            found.failures.append(
                f"{where(mistake.code)}: the mistake {mistake.name} is caught in only "
                f"{rate.caught} of {trials} trials. Choose inputs on which it shows more, such as "
                "smaller samples."
            )
        elif rate.hinted < MIN_HINTED * rounds:
            found.failures.append(
                f"{where(mistake.code)}: the mistake {mistake.name} gets its own hint in only "
                f"{rate.hinted} of {rounds} gradings, and is taken for "
                f"{others[0].mistake or 'an unnamed one'}. Give look-alike mistakes one hint, or "
                "choose inputs that tell them apart."
            )
    if len(question.alternatives) < 2 and not hasattr(question.inputs, "is_derived"):
        found.warnings.append("it has fewer than two alternatives to show that it is fair")
    if (seconds := _loop_seconds(key, question)) > _SLOW_SECONDS:
        found.warnings.append(f"a plain loop would take about {seconds:.0f} s on the hidden inputs")


def _try_correct(
    keys: list[AnswerKey], question: AnyQuestion, codes: list[Code], found: AuditFindings
) -> None:
    advice = "Mend it, or make it an `also_accept`."
    for code in codes:
        fastest = float("inf")
        for key in keys:
            key.expected(question.name)
            started = time.thread_time()
            mark = mark_of(key, question, code)
            fastest = min(fastest, time.thread_time() - started)
            if mark.credit < 1 and code is question.reference:
                _unfair(
                    found, code, "its own test", "If its rows are related, pass independent=False."
                )
            elif mark.credit < 1:
                _unfair(found, code, "on hidden inputs", f"{mark.message} {advice}")
        if fastest > _SLOW_SECONDS:
            found.warnings.append(f"{code.__name__} takes {fastest:.0f} s on the hidden inputs")


def _loop_seconds(key: AnswerKey, question: AnyQuestion) -> float:
    inputs = key.inputs(question, "hidden")
    if not question.kind.is_random:
        return sum(np.size(a) for arguments in inputs for a in arguments) * _SECONDS_PER_STEP * 10
    bits = np.random.SFC64(0)  # the last word of its state counts what it has handed out
    before = int(bits.state["state"]["state"][3])
    for arguments in inputs:
        question.reference(*arguments, np.random.Generator(bits))
    drawn = int(bits.state["state"]["state"][3]) - before
    answers = LocalAnswers({question.name: question.reference})
    calls = len(question.kind.observe(question.name, answers, key.cases(question, {}))[0])
    return drawn * calls * _SECONDS_PER_STEP


def conventional_boundaries(
    key: AnswerKey, question: AnyQuestion, variant: str, found: AuditFindings
) -> set[str]:
    """The comparisons between fractions, where < and <= are both fair. Warns of any tie there."""
    code, boundaries = watched(question.reference)
    with suppress(Exception):
        if question.kind.is_random:
            for arguments in key.inputs(question, "hidden"):
                code(*arguments, np.random.default_rng(0))
        else:
            key.run(question, code, {})
    for text in (text for text, boundary in boundaries.items() if boundary.tied):
        place = "on a hidden input" if question.is_code else f"in {variant}"
        found.warnings.append(f"{place}, the threshold in `{text}` sits on a data value")
    return {text for text, boundary in boundaries.items() if boundary.fractional}


def _audit_mutants(keys: dict[str, AnswerKey], question: AnyQuestion, found: AuditFindings) -> None:
    fair = set().union(*(conventional_boundaries(k, question, v, found) for v, k in keys.items()))
    tried_ddof = set()
    for mutant in mutants_of(question.reference):
        if mutant.boundary in fair:
            continue
        passed = [v for v, key in keys.items() if mark_of(key, question, mutant.code).credit == 1]
        call = mutant.label.split(" -> ")[0]
        if (
            len(passed) == len(keys)
            and "ddof" not in call
            and "ddof" in mutant.label
            and call not in tried_ddof
        ):
            tried_ddof.add(call)
            continue  # the call's own default, spelt out
        found.mutants += 1
        if passed:
            reason = question.equivalents.get(mutant.label)
            only = f" (in {', '.join(passed)})" if len(passed) < len(keys) else ""
            (found.equivalent if reason else found.unexplained).append(
                f"{mutant.label}{only}" + (f": {reason}" if reason else "")
            )
