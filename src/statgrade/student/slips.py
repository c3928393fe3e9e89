"""Finds the slip in a student's function, by editing it until it passes the public examples."""

import time
from itertools import islice

from statgrade.catalogue import Edit, Scope, edits
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.variables import variables_in
from statgrade.student.files import Check

_SECONDS = 1.0
_MOST, _MOST_BY_CHANCE = 500, 80  # an unlikely edit may hit a distribution by chance


def find_slip(check: Check, answers: LocalAnswers, error: str, took: float) -> Edit | None:
    """`took` is the time that the unedited function needed."""
    name, kind, cases, sources = check.name, check.kind, check.examples, answers.code(check.name)
    if cases is None or kind.reads != "function" or took > _SECONDS:
        return None
    earlier = tuple(f"def {other}(" for other in check.uses)  # these have their own checks
    theirs = {place for place, source in enumerate(sources) if source.startswith(earlier)}
    scope = Scope(*variables_in(answers.namespace), error, provided=theirs)
    is_promising, deadline = kind.screen(name, cases), time.process_time() + _SECONDS
    for edit in islice(edits(sources, scope), _MOST_BY_CHANCE if kind.is_random else _MOST):
        if time.process_time() > deadline:
            break
        edited = answers.edited(edit.applied_to(sources), 0.05 + 3 * took)
        tests = filter(None, (cases.first_input(), cases))
        if is_promising(edited) and all(kind.passes(name, edited, some) for some in tests):
            return edit
    return None
