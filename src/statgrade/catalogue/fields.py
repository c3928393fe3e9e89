"""The wrong part of a library's result, or the wrong keyword for a value."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    mentions,
)

ATTRIBUTE = Slip("wrong_field", "The wrong part of the result is read. Check what each one means.")
KEYWORD = Slip("wrong_keyword", "A value is passed as the wrong parameter.")
_FIELDS = [
    {"slope", "intercept"},
    {"stderr", "intercept_stderr"},
    {"statistic", "pvalue"},
    {"x", "fun"},
    {"low", "high"},
    {"coef_", "intercept_"},
    {"params", "bse", "pvalues", "tvalues"},
    {"head", "tail"},
    {"loc", "iloc"},
]
_LINEAR_PREDICTOR = ATTRIBUTE.saying(
    "This model's `fittedvalues` are on the scale of its linear part, as log-odds are, and not on "
    "the scale of the outcome, as probabilities are."
)


@finder(29, ast.Attribute, ast.Call)
def other_field(node: ast.Attribute | ast.Call, code: Code) -> Changes:
    if isinstance(node, ast.Attribute):
        for fields in (fields for fields in _FIELDS if node.attr in fields):
            for name in sorted(fields - {node.attr}):
                idea = f"`{node.attr}` is the wrong part of the result. Check what each one means."
                if mentions(code.ancestors(node)[-2], name):  # both are read, so neither is wrong
                    idea = f"`{node.attr}` and `{name}` are mixed up. Check their order."
                yield code.rename(node, name), ATTRIBUTE.saying(idea), ATTRIBUTE
        if node.attr == "fittedvalues":
            yield code.rename(node, "predict()"), _LINEAR_PREDICTOR, None
        return
    given = {each.arg: code.text(each.value) for each in node.keywords}
    for one, other in (("loc", "scale"), ("scale", "loc")):
        if one in given and other not in given:
            yield code.recall(node, {one: None, other: given[one]}), KEYWORD, None


@finder(29, ast.Subscript)
def other_row_of_a_summary(node: ast.Subscript, code: Code) -> Changes:
    rows = ("mean", "std", "50%", "25%", "75%", "min", "max", "count")  # of `describe`
    if (row := getattr(node.slice, "value", None)) in rows:
        slip = ATTRIBUTE.saying(f"`{row}` is not the summary that the question asks for.")
        for other in (other for other in rows if other != row):
            yield code.put(node.slice, repr(other)), slip, None
