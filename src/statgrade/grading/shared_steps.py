"""Finds a wrong answer whose only fault may be a step that an earlier wrong answer uses too.

The experiment settles this where mending that step makes the later answer exact. Here are the rest.
"""

from collections.abc import Mapping

from statgrade.compare.marks import Mark
from statgrade.grading.experiment import Evidence
from statgrade.sandbox.trace import Step

_WRONG = ("wrong", "mistake")


def shared_mistake(
    name: str, marks: Mapping[str, Mark], evidence: Mapping[str, Evidence]
) -> tuple[str, bool] | None:
    """The earlier answer, and whether the two are shown to have one and the same mistake.

    `evidence` has the answers to consider, in their order.
    """
    later = evidence[name]
    if marks[name].verdict not in _WRONG:
        return None
    doubtful = {step for step in later.code.steps if not step.is_provided}
    for other, earlier in evidence.items():
        if other == name:
            break
        if earlier.code.is_plot:
            continue
        if marks[other].verdict == "correct":
            doubtful.difference_update(earlier.code.steps)
        shared = doubtful.intersection(earlier.code.steps)
        if marks[other].verdict not in _WRONG or earlier.code.cell == later.code.cell:
            continue
        is_one_edit = bool(shared and earlier.edited) and earlier.edited == later.edited
        if is_one_edit or _avoided(earlier, shared) & _avoided(later, shared):
            return other, True
        is_unmended = not earlier.edit or _avoided(earlier, shared)
        is_its_own = later.edited_step not in (None, *shared) and not _avoided(later, shared)
        if shared and is_unmended and not is_its_own:
            return other, False
    return None


def _avoided(evidence: Evidence, steps: set[Step]) -> set[str]:
    """The variables of these steps that its edit stops using, instead of mending them."""
    return evidence.dropped.intersection(name for step in steps for name in step.statement.binds)
