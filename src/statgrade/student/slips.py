"""Finds the slip in a student's function, by editing it until it passes the public examples."""

import time
from itertools import islice

from statgrade.catalogue import Edit, Scope, edits
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.variables import variables_in
from statgrade.student.files import Check

_SECONDS = 1.0
_MOST = 500


def find_slip(check: Check, answers: LocalAnswers, error: str, took: float) -> Edit | None:
    """`took` is the time that the unedited function needed."""
    name, kind, cases, sources = check.name, check.kind, check.examples, answers.code(check.name)
    if cases is None or kind.reads != "function" or took > _SECONDS:
        return None
    earlier = tuple(f"def {other}(" for other in check.uses)  # these have their own checks
    theirs = {place for place, source in enumerate(sources) if source.startswith(earlier)}
    scope = Scope(*variables_in(answers.namespace), error, provided=theirs)
    passes, deadline = kind.edit_test(name, answers, cases), time.process_time() + _SECONDS
    for edit in islice(edits(sources, scope), _MOST):
        if time.process_time() > deadline:
            break
        if passes(edit.applied_to(sources), 0.05 + 3 * took):
            return edit
    return None
