"""Of the edits that make an answer right, picks the one that is where the slip is.

The first to pass is the likeliest. The search goes on in two cases. If it only works round one of
the student's variables, the slip may be where that is set. If it undoes a sound step, it may only
cancel a slip somewhere else.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from statgrade.catalogue import Edit
from statgrade.grading.own_code import OwnCode
from statgrade.grading.working import Working


class EditChoice:
    def __init__(
        self, code: OwnCode, working: Working, likely: Collection[int], is_random: bool
    ) -> None:
        self.code, self.working, self.likely, self.is_random = code, working, likely, is_random
        self.best: Edit | None = None
        self.doubtful: Edit | None = None  # the first to pass, if it undoes a sound step
        self._places = set(range(len(code.steps)))  # of the statements that are still in question
        self._is_first = True

    @property
    def is_open(self) -> bool:
        return bool(self._places)

    def wants(self, edit: Edit) -> bool:
        if self.doubtful and edit.line == self.doubtful.line:
            # Within a line the ranks decide, unless the first edit has dropped some of the data.
            kinds = self.working.scope.variables
            if "array" not in map(kinds.get, self.doubtful.dropped_from(self.code.sources())):
                return False
        return edit.statement in self._places

    def is_in_place(self, vague: Edit) -> bool:
        """Any piece of the reference may stand for a step, and so may cancel a later slip."""
        return not (vague.mends.name == "wrong_step" and self.working.undoes_a_step(vague))

    def offer(self, edit: Edit) -> None:
        """Take an edit that passes."""
        if self.working.disables_a_condition(edit):
            return
        if self.doubtful:
            if not self.working.is_nearer(edit, self.doubtful):
                return
            edit = replace(edit, beside=tuple({self.doubtful.line} - {edit.line}))
        elif self._is_first and self.working.undoes_a_step(edit):
            # A simulation's few inputs cannot tell a slip that cancels the first from a mend.
            if not self.is_random:
                self.best = self.doubtful = edit
            return
        self.best, self._is_first = edit, False
        self._places = _setting(edit, self.code).intersection(self.likely or self._places)


def _setting(edit: Edit, code: OwnCode) -> set[int]:
    """The places of the earlier statements that set what the edit stops using."""
    if edit.mends.name == "misspelt":
        return set()
    dropped = edit.dropped_from(code.sources())
    before, after = (re.findall(r"\w+", s) for s in (code.sources()[edit.statement], edit.source))
    added = set(after).difference(before)  # a line that sets both is not at fault
    earlier = enumerate({*step.statement.binds} for step in code.steps[: edit.statement])
    return {place for place, binds in earlier if binds & dropped and not binds & added}
