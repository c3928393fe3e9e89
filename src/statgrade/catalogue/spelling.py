"""Misspelt names, attributes, keywords and columns, found from the error that they raise."""

import ast
import builtins
import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches

from statgrade.catalogue.code import Code, Splice
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import local_variables
from statgrade.catalogue.search import Changes, finder

_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")
_MODULES = {"np": "numpy", "stats": "scipy.stats", "pd": "pandas", "plt": "matplotlib.pyplot"}
_MODULES |= {"math": "math"}
_ATTRIBUTES = """mean median std var sum min max cumsum argmax argmin count size shape values
    append sort_values groupby dropna value_counts to_numpy reshape quantile unique cdf sf pdf pmf
    ppf isf logpdf logpmf rvs interval random normal uniform poisson binomial choice integers
    permutation exponential multivariate_normal plot scatter hist bar set_xlabel set_ylabel
    set_title legend slope intercept pvalue statistic"""
_KEYWORDS = """axis ddof size loc scale density bins replace rowvar label xlabel ylabel title color
    alpha ascending normalize random_state bounds args dtype df"""


def _misspelt(word: str) -> Slip:
    return Slip("misspelt", f"`{word}` is misspelt: nothing here has exactly that name.", 0.5)


def _blamed(code: Code) -> list[str]:
    return _QUOTED.findall(code.scope.error)


def _closest(word: str, known: Iterable[str]) -> list[str]:
    names = [name for name in known if name != word and not name.startswith("_")]
    same = [name for name in names if name.lower() == word.lower()]
    return same + get_close_matches(word, names, 3, 0.6)


@finder(0, ast.Name)
def name(node: ast.Name, code: Code) -> Changes:
    if node.id not in _blamed(code) or not re.search("defined|local variable", code.scope.error):
        return
    index = code.statement[node]
    uses = [use for use in code.names if use.id == node.id and code.statement[use] == index]
    if node is not uses[0]:
        return
    known = [*local_variables(node, code), *code.scope.variables, *_MODULES]
    for other in _closest(node.id, known) + _closest(node.id, dir(builtins))[:1]:
        yield tuple(code.rename(use, other)[0] for use in uses), _misspelt(node.id), None
    idea = f"`{node.id}` belongs to a library, and Python does not know it by that name alone."
    for module in ("numpy", "scipy.stats", "math"):
        if node.id in dir(sys.modules.get(module)):
            full = f"__import__({module!r}, fromlist=['_']).{node.id}"
            splices = tuple(code.rename(use, full)[0] for use in uses)
            yield splices, Slip("missing_library", idea, 0.5), None


@finder(8, ast.Name)
def set_under_another_spelling(node: ast.Name, code: Code) -> Changes:
    """It raises no error, since an earlier cell has set the name that is read."""
    spare = code.scope.spare if isinstance(node.ctx, ast.Load) and not code.function[node] else []
    alike = [name for name in spare if name.lower() == node.id.lower()]
    for other in alike or get_close_matches(node.id, spare, 1, 0.85):
        uses = [
            n for n in code.names if n.id == node.id and code.statement[n] == code.statement[node]
        ]
        idea = f"The cell sets `{other}` but reads `{node.id}`, which still has an earlier value."
        yield tuple(code.rename(use, other)[0] for use in uses), Slip("misspelt", idea, 0.5), None


@finder(1, ast.Attribute)
def attribute(node: ast.Attribute, code: Code) -> Changes:
    if node.attr not in _blamed(code) or "attribute" not in code.scope.error:
        return
    root, *path = code.text(node.value).split(".")
    module = sys.modules.get(".".join([_MODULES.get(root, root), *path]))
    known = dir(module) if module else _ATTRIBUTES.split() + code.scope.columns
    for other in _closest(node.attr, known):
        if {other, node.attr} != {"pdf", "pmf"}:  # that is no slip of the fingers
            yield code.rename(node, other), _misspelt(node.attr), None


@finder(1, ast.keyword)
def keyword(node: ast.keyword, code: Code) -> Changes:
    if node.arg in _blamed(code) and node.arg:
        start = code.span(node)[0]
        for other in _closest(node.arg, _KEYWORDS.split()):
            splice = Splice(start, start + len(node.arg.encode()), other, node)
            yield (splice,), _misspelt(node.arg), None


@finder(1, ast.Constant)
def column(node: ast.Constant, code: Code) -> Changes:
    word = node.value
    if isinstance(word, str) and word in code.scope.error and word not in code.scope.columns:
        for other in _closest(word, code.scope.columns):
            yield code.put(node, repr(other)), _misspelt(word), None
