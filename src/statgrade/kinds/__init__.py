"""The kinds of answer. Each is one module behind `base.Kind`, and is registered here."""

from statgrade.kinds.base import Kind
from statgrade.kinds.choice import Choice
from statgrade.kinds.formula import Formula
from statgrade.kinds.function import Function
from statgrade.kinds.model import Model
from statgrade.kinds.plot import Figure
from statgrade.kinds.random_value import RandomValue
from statgrade.kinds.simulation import Simulation
from statgrade.kinds.tested import Tested
from statgrade.kinds.text import Text
from statgrade.kinds.value import Value
from statgrade.kinds.written import Written

__all__ = [
    "KINDS",
    "Choice",
    "Figure",
    "Formula",
    "Function",
    "Kind",
    "Model",
    "RandomValue",
    "Simulation",
    "Tested",
    "Text",
    "Value",
    "Written",
]

KINDS: dict[str, type[Kind]] = {
    kind.name: kind
    for kind in (
        Value,
        Function,
        Simulation,
        Choice,
        Figure,
        Written,
        Tested,
        Formula,
        Text,
        RandomValue,
        Model,
    )
}
