"""Lets a statsmodels fit from a formula be copied and pickled, whatever the formula calls.

statsmodels reads the formula again in the frame that unpickles it, where `np` or an author's own
function is not defined. Here the names that the formula uses travel with it.
"""

import copyreg
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np


def allow_copies() -> None:
    if data := sys.modules.get("statsmodels.base.data"):
        for holder in (data.ModelData, data.PatsyData, data.PandasData):
            copyreg.pickle(holder, _reduced)


def design_for(formula: Any, rows: Any) -> Any:
    """The columns that a model's formula makes of new rows."""
    return np.asarray(sys.modules["patsy"].build_design_matrices([formula], rows)[0])


@dataclass
class _Formula:
    """patsy's description of a design, which refuses to be pickled itself."""

    design: Any
    text: str
    table: Any

    def __deepcopy__(self, memo: Any) -> "_Formula":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        names: dict[str, Any] = {}
        for factor, known in self.design.factor_infos.items():
            scope = known.state["eval_env"].namespace
            used = compile(factor.code, "<formula>", "eval").co_names
            names |= {name: scope[name] for name in used if name in scope}
        return _read_again, (self.text, self.table, names)


def _read_again(text: str, table: Any, names: dict[str, Any]) -> _Formula:
    patsy = __import__("patsy")  # statsmodels needs it, and a handout does not
    design = patsy.dmatrices(text, table, eval_env=patsy.EvalEnvironment([names]))[1].design_info
    return _Formula(design, text, table)


def _reduced(data: Any) -> tuple[Any, ...]:
    state = dict(vars(data))
    if state.get("design_info") is not None:
        state["design_info"] = _Formula(data.design_info, data.formula, data.frame)
    return _restored, (type(data), state)


def _restored(holder: Any, state: dict[str, Any]) -> Any:
    data = holder.__new__(holder)
    vars(data).update(state)
    if isinstance(state.get("design_info"), _Formula):
        data.design_info = state["design_info"].design
    return data
