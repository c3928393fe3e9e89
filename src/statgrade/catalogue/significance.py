"""Slips in calling a significance test and in reading its result."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.preparation import PAIRED, POOLED, SIDES
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import STATS, called, is_call, keyword

SWAPPED = Slip(
    "statistic_for_p", "The test's statistic and its p-value are in each other's place.", 0.5
)
OTHER_TEST = Slip("wrong_test", "That is another test than the question asks for.")
GROUP_ORDER = Slip(
    "groups_swapped", "The groups are in the other order, so the test looks at the other tail.", 0.5
)
_TWO_GROUPS = ("ttest_ind", "ttest_rel", "mannwhitneyu", "wilcoxon", "ztest")
_TESTS: tuple[str, ...] = (
    *_TWO_GROUPS,
    "ttest_1samp",
    "chisquare",
    "chi2_contingency",
    "f_oneway",
    "kruskal",
)
_TESTS += ("proportions_ztest", "pearsonr", "spearmanr", "fisher_exact", "shapiro")
_IN_PLACE_OF = {
    "ttest_ind": {"ttest_rel": PAIRED, "mannwhitneyu": OTHER_TEST},
    "ttest_rel": {"wilcoxon": OTHER_TEST},
    "mannwhitneyu": {"wilcoxon": PAIRED, "ttest_ind": OTHER_TEST},
    "wilcoxon": {"mannwhitneyu": PAIRED, "ttest_rel": OTHER_TEST},
    "f_oneway": {"kruskal": OTHER_TEST},
    "kruskal": {"f_oneway": OTHER_TEST},
    "chisquare": {"chi2_contingency": OTHER_TEST},
    "fisher_exact": {"chi2_contingency": OTHER_TEST},
    "chi2_contingency": {"fisher_exact": OTHER_TEST},
}


@finder(13, ast.Call)
def which_test(call: ast.Call, code: Code) -> Changes:
    name, arguments = called(call), ", ".join(map(code.text, call.args))
    side = keyword(call, "alternative")
    if side:
        arguments += f", alternative={code.text(side)}"
    for other, slip in _IN_PLACE_OF.get(name, {}).items():
        yield code.put(call, f"{STATS}.{other}({arguments})"), slip, slip
    if name == "ttest_rel":
        yield code.put(call, f"{STATS}.ttest_ind({arguments})"), PAIRED, PAIRED
        yield code.put(call, f"{STATS}.ttest_ind({arguments}, equal_var=False)"), PAIRED, None
    if name in _TWO_GROUPS and side and len(call.args) > 1:
        yield code.swap(*call.args[:2]), GROUP_ORDER, None


@finder(13, ast.Call)
def statsmodels_options(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "ttest_ind"):
        is_pooled = getattr(keyword(call, "usevar"), "value", "pooled") == "pooled"
        yield code.recall(call, {"usevar": "'unequal'" if is_pooled else None}), POOLED, POOLED
    if is_call(call, "ttest_ind", "ztest", "proportions_ztest"):
        for side in ("two-sided", "larger", "smaller"):
            if side != getattr(keyword(call, "alternative"), "value", "two-sided"):
                yield code.recall(call, {"alternative": repr(side)}), SIDES, SIDES


@finder(11, ast.Assign, ast.Attribute, ast.Subscript)
def statistic_for_p(node: ast.AST, code: Code) -> Changes:
    match node:
        case ast.Assign([ast.Tuple([first, second, *_])], value):
            if is_call(code.meaning(value), *_TESTS):
                yield code.swap(first, second), SWAPPED, None
        case ast.Attribute(_, "statistic" | "pvalue" as part):
            yield code.rename(node, "pvalue" if part == "statistic" else "statistic"), SWAPPED, None
        case ast.Subscript(value, ast.Constant(0 | 1) as place):
            if is_call(code.meaning(value), *_TESTS):
                yield code.put(place, "0" if place.value else "1"), SWAPPED, None
