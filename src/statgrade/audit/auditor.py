"""`statgrade audit`: examines every question of an activity, and reports."""

from collections.abc import Callable, Iterator
from itertools import combinations

from statgrade.audit.findings import MIN_MUTANTS, AuditFindings
from statgrade.audit.questions import audit_question
from statgrade.build.variants import Compiler
from statgrade.build.verify import faults
from statgrade.compare.equality import matches, round_to
from statgrade.compare.marks import Form
from statgrade.compare.scales import is_noise
from statgrade.compare.show import count
from statgrade.course import Course
from statgrade.grading.pool import in_parallel, usable_jobs
from statgrade.key.answer_key import AnswerKey
from statgrade.key.loading import blaming
from statgrade.sandbox.engine import Engine


def coincidences(key: AnswerKey, variant: str) -> Iterator[str]:
    """Where giving one number in place of another would go unnoticed."""
    floats = key.numbers()
    for name, value in floats.items():
        if key.questions[name].kind.form.meaning == "probability" and round_to(value, 3) == 0.5:
            yield f"in {variant}, {name} equals its own complement"
        if key.questions[name].kind.form.meaning == "number" and value and is_noise(value):
            yield (
                f"in {variant}, {name} is {value:.3g}, which is taken for zero. If it is not "
                "noise, declare it a Probability or Positive"
            )
    given = {name: value for name, value in key.given.items() if isinstance(value, float)}
    for (one, first), (other, second) in combinations((floats | given).items(), 2):
        if one in floats and matches(round_to(second, 3), first, Form()):
            yield f"in {variant}, {one} and {other} coincide to three figures"


def audit_activity(
    course: Course,
    name: str,
    engine: Engine,
    trials: int,
    verbose: bool,
    say: Callable[[str], None],
) -> bool:
    """Returns whether the grader can be trusted."""
    compiler = Compiler(course, name)
    variants = compiler.sections()
    keys = {compiled.variant: compiled.key for compiled in variants}
    failures = [f"{c.variant}: {fault}" for c in variants for fault in faults(c, engine)]
    say(f"{name} ({', '.join(keys)})")
    if not failures:
        say("  The solved notebook earns everything, and the blank one nothing.")

    def examine(question: str) -> AuditFindings:
        with blaming(compiler.grader):
            return audit_question(keys, question, trials)

    questions = compiler.activity.questions
    slowest_first = sorted(
        questions, key=lambda n: (not questions[n].kind.is_random, not questions[n].is_code)
    )
    with in_parallel(examine, slowest_first, usable_jobs(None)) as done:
        findings = sorted(done, key=lambda found: list(questions).index(found.question))
    for line in _summary(findings, verbose):
        say(f"  {line}")
    warnings = [text for variant, key in keys.items() for text in coincidences(key, variant)]
    warnings += [f"{found.question}: {text}" for found in findings for text in found.warnings]
    failures += [text for found in findings for text in found.failures]
    survivors = [(found.question, label) for found in findings for label in found.unexplained]
    warnings += [
        f"{question}: this change goes unnoticed: {label}" for question, label in survivors
    ]
    if len(survivors) > (1 - MIN_MUTANTS) * sum(found.mutants for found in findings):
        question, label = survivors[0][0], survivors[0][1].split(" (in ")[0]
        failures.append(
            f"{count(len(survivors), 'mutant')} would get full marks. Choose inputs that expose "
            f'each or, if it is no error, say why: {question}.equivalent({label!r}, "...")'
        )
    for kind, texts in (("Warning", warnings), ("FAILURE", failures)):
        for text in texts:
            say(f"  {kind}: {text.replace(f'{course.root}/', '')}")
    say(f"  {name} {'fails' if failures else 'passes'}.")
    return not failures


def _summary(findings: list[AuditFindings], verbose: bool) -> Iterator[str]:
    alternatives = sum(found.alternatives for found in findings)
    passing = max(0, alternatives - sum(len(found.failing) for found in findings))
    yield f"Correct alternatives: {passing} of {alternatives} pass."
    rates = [(found.question, rate) for found in findings for rate in found.rates]
    if rates:
        worst = min((rate for _, rate in rates), key=lambda r: (r.caught / r.trials, -r.trials))
        hinted, gradings = (sum(r.hinted for _, r in rates), sum(r.hint_trials for _, r in rates))
        yield (
            f"Known mistakes: {len(rates)}, each caught in at least {worst.caught} of "
            f"{count(worst.trials, 'trial')}; own hint in {hinted} of {gradings} gradings."
        )
    for question, rate in rates if verbose else ():
        yield (
            f"  {question}, {rate.mistake}: caught {rate.caught:d}/{rate.trials}, "
            f"own hint {rate.hinted:d}/{rate.hint_trials}"
        )
    total = sum(found.mutants for found in findings)
    equivalent = [f"{found.question}: {text}" for found in findings for text in found.equivalent]
    caught = total - len(equivalent) - sum(len(found.unexplained) for found in findings)
    if total:
        explained = f"; {len(equivalent)} explained as equivalent" if equivalent else ""
        yield f"Mutants: {caught} of {total} caught ({caught / total:.1%}){explained}."
    yield from (f"  {text}" for text in equivalent if verbose)
