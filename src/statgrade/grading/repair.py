"""Finds the slip in a student's code, by editing it until it passes."""

import time
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from statgrade.author.questions import AnyQuestion
from statgrade.catalogue import Edit, Scope, edits
from statgrade.compare.marks import Cases
from statgrade.sandbox.reading import ChildAnswers

MAX_EDITS = 500


def find_repair(
    question: AnyQuestion,
    answers: ChildAnswers,
    cases: Cases,
    sources: Sequence[str],
    scope: Scope,
    seconds: float,
    shared: Collection[int] = (),
) -> tuple[Edit | None, bool]:
    """The likeliest edit that makes the answer right, and whether `seconds` ran out first.

    The statements at `shared` are also behind later wrong answers, so the slip is likelier there.
    """
    name, kind, started = question.name, question.kind, time.monotonic()
    first = cases.first_input()

    def passes(edited: Sequence[str], limit: float) -> bool:
        tried = answers.edited(edited, limit)
        # Most edits fail on the first input, and are spared the rest.
        return all(
            kind.passes(name, tried, some) for some in ([first, cases] if first else [cases])
        )

    if passes(sources, 5 * seconds):
        return None, False  # it is running these again, and no edit, that makes the difference
    limit = 0.03 + 3 * max(1, len(cases.inputs)) * (time.monotonic() - started)
    found: Iterable[Edit] = islice(edits(sources, scope), MAX_EDITS)
    for edit in sorted(found, key=lambda edit: edit.statement not in shared) if shared else found:
        if time.monotonic() - started > seconds:
            return None, True
        if passes(
            [edit.source if i == edit.statement else s for i, s in enumerate(sources)], limit
        ):
            return edit, False
    return None, False
