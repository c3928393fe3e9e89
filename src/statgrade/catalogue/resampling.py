"""Slips in a bootstrap or a permutation test: the level, the size, the tails, what is shuffled."""

import ast
import re

from statgrade.catalogue.code import Code
from statgrade.catalogue.loops import REPLACEMENT
from statgrade.catalogue.model import Slip
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.spread import SD_FOR_SE
from statgrade.catalogue.syntax import called, is_call, is_operation, keyword, number, subject

LEVEL = Slip(
    "interval_level",
    "These cut-offs give another confidence level than the one asked for. What share is left out "
    "in each tail?",
    0.5,
)
SIZE = Slip(
    "resample_size",
    "A resample has another size than the sample itself, so the statistic varies by the wrong "
    "amount.",
)
ONE_TAIL = Slip(
    "one_tail_counted",
    "Only results that are extreme in one direction are counted, and the test is two-sided.",
    0.5,
)
TWO_TAILS = Slip(
    "two_tails_counted",
    "Results that are extreme in either direction are counted, and the test is one-sided.",
    0.5,
)
DIVIDED = Slip(
    "divided_again",
    "The spread of the resampled statistics is a standard error already, yet it is divided by a "
    "root again.",
    0.5,
)
OF_THE_DATA = Slip(
    "data_for_resamples",
    "That describes how single observations vary. The question is how the statistic varies from "
    "one resample to the next.",
)
APART = Slip(
    "shuffled_apart",
    "Each group is shuffled on its own, so no value ever changes group, as the null hypothesis "
    "would allow.",
)
# The slips that are worth a random reference's time.
RESAMPLING = (LEVEL.name, ONE_TAIL.name, TWO_TAILS.name, DIVIDED.name, REPLACEMENT.name, SIZE.name)
_TAILS = (2.5, 5.0, 0.5, 10.0)  # in per cent
_SCALES = {"percentile": 1, "nanpercentile": 1, "quantile": 100, "nanquantile": 100}


def _cut_offs(call: ast.Call, code: Code) -> list[ast.expr]:
    """The typed levels of a call such as `np.percentile(x, [2.5, 97.5])`."""
    levels = keyword(call, "q") or next((a for a in call.args if a is not subject(call)), None)
    if called(call) not in _SCALES or levels is None:
        return []
    levels = code.meaning(levels)
    return [n for n in getattr(levels, "elts", [levels]) if number(n) is not None]


@finder(5, ast.Call)
def interval_level(call: ast.Call, code: Code) -> Changes:
    if level := keyword(call, "confidence_level") or called(call) == "bootstrap":
        present = 0.95 if level is True else number(level)
        for other in (other for other in (0.95, 0.9, 0.99) if other != present):
            yield code.recall(call, {"confidence_level": other}), LEVEL, LEVEL
    if not _cut_offs(call, code):
        return
    # The two ends may have a call each.
    place = code.statement[_cut_offs(call, code)[0]]
    calls = (n for n in code.nodes if isinstance(n, ast.Call) and called(n) == called(call))
    ends = {end: None for n in calls for end in _cut_offs(n, code) if code.statement[end] == place}
    scale = _SCALES[called(call)]
    values = [(number(end) or 0) * scale for end in ends]
    if len(values) != 2 or not values[0] < 50 < values[1]:
        return
    low, high = ends
    for tail in (tail for tail in _TAILS if [tail, 100 - tail] != values):
        texts = f"{tail / scale:g}", f"{(100 - tail) / scale:g}"
        yield code.put(low, texts[0]) + code.put(high, texts[1]), LEVEL, LEVEL


@finder(6, ast.Call)
def resample_size(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "choice", "choices") and call.args:
        data, size = call.args[0], keyword(call, "size") or keyword(call, "k") or call.args[1]
    elif is_call(call, "sample") and keyword(call, "replace") and (table := subject(call)):
        data, size = table, keyword(call, "n") or call.args[0]
    else:
        return
    size = size.elts[-1] if isinstance(size, ast.Tuple) else size
    whole = f"len({code.text(data)})"
    if ast.unparse(code.meaning(size)) in (whole, f"{code.text(data)}.size"):
        yield code.put(size, f"{whole} // 2"), SIZE, SIZE
    else:
        yield code.put(size, whole), SIZE, None


@finder(6, ast.Compare)
def tails_counted(test: ast.Compare, code: Code) -> Changes:
    """In a share such as `np.mean(null >= observed)`."""
    if len(test.ops) > 1 or not isinstance(test.ops[0], ast.Gt | ast.GtE | ast.Lt | ast.LtE):
        return
    sides = [test.left, test.comparators[0]]
    words = ast.unparse(test).lower()
    if not re.search("(?<![a-z])(obs|null|perm|shuff|actual)", words):  # not as in `probs`
        return
    inner = [subject(side) if is_call(side, "abs", "absolute") else None for side in sides]
    if inner[0] is not None:
        drawn, seen = code.atom(inner[0]), code.atom(inner[1] or sides[1])
        for symbol in (">=", "<="):
            yield code.put(test, f"{drawn} {symbol} {seen}"), TWO_TAILS, ONE_TAIL
    else:
        drawn, seen = (code.text(side) for side in sides)
        both = f"{code.np}.abs({drawn}) >= {code.np}.abs({seen})"
        yield code.put(test, both), ONE_TAIL, TWO_TAILS


def _is_resampled(name: str) -> bool:
    return any(word in name.lower() for word in ("boot", "resampl", "replic"))


@finder(6, ast.BinOp, ast.Call)
def divided_again(node: ast.BinOp | ast.Call, code: Code) -> Changes:
    spread = node.left if is_operation(node, ast.Div) else node
    if not is_call(spread, "std", "stdev") or not _is_resampled(code.text(spread)):
        return
    if spread is not node:
        yield code.put(node, code.text(spread)), DIVIDED, None
    elif (values := subject(spread)) and not is_operation(code.parent[node], ast.Div):
        divided = f"{code.text(node)} / len({code.text(values)}) ** 0.5"
        yield code.put(node, divided), SD_FOR_SE, DIVIDED


@finder(7, ast.Call)
def data_for_resamples(call: ast.Call, code: Code) -> Changes:
    values = subject(call) if is_call(call, "std", "stdev", *_SCALES) else None
    if values and not _is_resampled(code.text(values)):
        for name in filter(_is_resampled, code.scope.needed):
            yield code.put(values, name), OF_THE_DATA, None


@finder(6, ast.Call)
def shuffled_apart(call: ast.Call, code: Code) -> Changes:
    """As in `np.concatenate([rng.permutation(a), rng.permutation(b)])`."""
    parts = getattr(call.args[0], "elts", []) if is_call(call, "concatenate", "hstack") else []
    if parts and all(is_call(part, "permutation") for part in parts):
        groups = ", ".join(code.text(part.args[0]) for part in parts)
        pooled = f"{code.text(parts[0].func)}({code.text(call.func)}([{groups}]))"
        yield code.put(call, pooled), APART, None
