"""Slips in measuring how two variables go together."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, keyword

RANKS = Slip(
    "rank_correlation",
    "A correlation of ranks (Spearman's or Kendall's) and Pearson's correlation are mixed up.",
)
SLOPE = Slip(
    "slope_or_correlation",
    "The slope and the correlation are mixed up. Only the slope depends on the units.",
)
_OTHER = {"spearmanr": "pearsonr", "kendalltau": "pearsonr", "pearsonr": "spearmanr"}


@finder(12, ast.Call)
def kind_of_correlation(call: ast.Call, code: Code) -> Changes:
    if other := _OTHER.get(called(call)):
        # The notebook may have imported only the function that it calls.
        yield code.put(call.func, f"__import__('scipy').stats.{other}"), RANKS, None
    elif is_call(call, "corr") and (method := keyword(call, "method")):
        other = "spearman" if getattr(method, "value", "") == "pearson" else "pearson"
        yield code.put(method, repr(other)), RANKS, None


@finder(12, ast.Attribute)
def part_of_a_line(node: ast.Attribute, code: Code) -> Changes:
    if node.attr in ("slope", "rvalue"):
        yield code.rename(node, "rvalue" if node.attr == "slope" else "slope"), SLOPE, None
