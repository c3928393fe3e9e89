"""Holds back the edits that change what is most likely right. They pass by making up for a slip."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from statgrade.catalogue import Edit
from statgrade.grading.own_code import OwnCode

_RESCALED = re.compile(r"(\w+) = \w+ [*/] [\d._]+")
_ON_A_NUMBER = re.compile(r"\w+\(\d*\.\d+\)")


def given_units_first(found: Iterable[Edit], code: OwnCode) -> Iterator[Edit]:
    """Data that the handout rescales is meant to be used, so edits that drop it wait."""
    provided = (_RESCALED.fullmatch(s.statement.source) for s in code.behind if s.is_provided)
    rescaled, later = {match[1] for match in provided if match}, []
    for edit in found:
        if rescaled and rescaled & edit.dropped_from(code.sources()):
            later.append(edit)
        else:
            yield edit
    yield from later


def keeping_constants(
    found: Iterable[Edit], sources: Sequence[str], references: Sequence[ast.FunctionDef]
) -> Iterator[Edit]:
    """The edits that keep each constant which the reference has too, such as `ppf(0.975)`.

    A simulation's few inputs cannot tell a second slip that cancels the first from a mend.
    """
    right = {call for one in references for call in _ON_A_NUMBER.findall(ast.unparse(one))}
    shared = [call for call in right if call in "".join(sources)]
    for edit in found:
        if all(call in "".join(edit.applied_to(sources)) for call in shared):
            yield edit
