"""Steps that are forgotten around the calculation: cleaning, sorting, normalising and options."""

import ast
import re

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import is_final, is_quantity, is_result, parameters
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, is_operation, keyword, number, subject

MISSING = Slip("missing_values", "Missing values are still in the data, and affect the result.")
DROPPED = Slip("dropped_rows", "Rows or values are dropped that the question keeps.")
DUPLICATES = Slip("duplicates", "Repeated values are counted every time, where each counts once.")
UNSORTED = Slip("not_sorted", "The values are used as they come, where their sorted order matters.")
SORTED = Slip("sorted", "Sorting loses the original order, which matters here.")
DESCENDING = Slip("sort_direction", "The values are sorted in the wrong direction.", 0.5)
NOT_NORMALISED = Slip(
    "not_normalised",
    "The values are not normalised: as probabilities or shares, they have to sum to one.",
    0.5,
)
NORMALISED = Slip("normalised", "Shares stand where counts are needed.", 0.5)
COUNTS = Slip(
    "counts_for_density",
    "The histogram shows counts, which are not on the scale of a density, whose area is one.",
    0.5,
)
DENSITIES = Slip(
    "density_for_counts", "The histogram shows a density where counts are needed.", 0.5
)
NO_INTERCEPT = Slip(
    "missing_intercept", "The model has no intercept, so it is forced through the origin."
)
INTERCEPT = Slip(
    "extra_intercept",
    "The fit adds an intercept, which is one term too many. Check whether the model has one, and "
    "whether your columns hold it already.",
)
PENALTY = Slip(
    "regularised",
    "scikit-learn regularises a logistic regression by default, which shrinks the coefficients "
    "away from the maximum-likelihood fit.",
    0.5,
)
POOLED = Slip(
    "pooled_or_welch", "The t-test's assumption about equal variances is not the question's.", 0.5
)
SIDES = Slip(
    "test_alternative", "The test's alternative is not the question's: one-sided or two-sided.", 0.5
)
CONTINUITY = Slip(
    "continuity_correction", "The continuity correction is not as the question asks.", 0.5
)
EXCESS = Slip("excess_kurtosis", "Kurtosis and excess kurtosis are mixed up.", 0.5)
PAIRED = Slip("paired_or_independent", "Paired and independent samples are mixed up.")
QUANTILE = Slip(
    "percentile_or_quantile",
    "A percentile is given out of a hundred and a quantile out of one. Here they are mixed up.",
    0.5,
)
# For each function: a keyword, its default, and the slips of keeping and of changing that.
_OPTIONS = {
    "hist": ("density", False, COUNTS, DENSITIES),
    "histogram": ("density", False, COUNTS, DENSITIES),
    "value_counts": ("normalize", False, NOT_NORMALISED, NORMALISED),
    "sort_values": ("ascending", True, DESCENDING, DESCENDING),
    "sorted": ("reverse", False, DESCENDING, DESCENDING),
    "LinearRegression": ("fit_intercept", True, INTERCEPT, NO_INTERCEPT),
    "ttest_ind": ("equal_var", True, POOLED, POOLED),
    "chi2_contingency": ("correction", True, CONTINUITY, CONTINUITY),
    "ttest_ind_from_stats": ("equal_var", True, POOLED, POOLED),
    "mannwhitneyu": ("use_continuity", True, CONTINUITY, CONTINUITY),
    "kurtosis": ("fisher", True, EXCESS, EXCESS),
}
_STEPS = {
    "dropna": (DROPPED, MISSING),
    "drop_duplicates": (DROPPED, DUPLICATES),
    "unique": (DROPPED, DUPLICATES),
    "sort_values": (SORTED, UNSORTED),
    "add_constant": (INTERCEPT, NO_INTERCEPT),
}
_SIDED = ("binomtest", "mannwhitneyu", "fisher_exact", "wilcoxon", "pearsonr", "spearmanr")
_RENAMED = {"ttest_ind": ("ttest_rel", PAIRED), "percentile": ("quantile", QUANTILE)}
_RENAMED |= {b: (a, slip) for a, (b, slip) in _RENAMED.items()}


@finder(12, ast.Call)
def option(call: ast.Call, code: Code) -> Changes:
    name = called(call)
    if name in _OPTIONS:
        word, default, kept, changed = _OPTIONS[name]
        if getattr(keyword(call, word), "value", default) == default:
            yield code.recall(call, {word: not default}), kept, changed
        else:
            yield code.recall(call, {word: None}), changed, kept
    if name == "histplot" and not keyword(call, "stat"):
        yield code.recall(call, {"stat": "'density'"}), COUNTS, DENSITIES
    if name == "LogisticRegression":
        is_set = keyword(call, "C") or keyword(call, "penalty")
        if is_set:
            yield code.recall(call, {"C": None, "penalty": None}), _UNPENALISED, PENALTY
        exact = code.recall(call, {"C": "1e12", "tol": "1e-10", "max_iter": 10_000})
        yield exact, _SHORT_OF_THE_MAXIMUM if is_set else PENALTY, None
    if name.startswith("ttest_") or name in _SIDED:
        current = getattr(keyword(call, "alternative"), "value", "two-sided")
        for side in ("two-sided", "greater", "less"):
            if side != current:
                yield code.recall(call, {"alternative": repr(side)}), SIDES, SIDES
    if name in _RENAMED:
        other, slip = _RENAMED[name]
        yield code.rename(call.func, other), slip, slip


@finder(31, ast.Call)
def extra_step(call: ast.Call, code: Code) -> Changes:
    if called(call) in _STEPS and (data := subject(call)):
        yield code.put(call, code.text(data)), *_STEPS[called(call)]


@finder(16, ast.Call)
def index_not_reset(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "sort_values", "dropna"):
        idea = (
            f"After `{called(call)}`, each row still has its old label, and not its new position."
        )
        splices = code.put(call, f"{code.text(call)}.reset_index(drop=True)")
        yield splices, Slip("old_index", idea, 0.5), None


@finder(17, ast.Call)
def needless_sorting(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "sort", "sorted") and (data := subject(call)):
        yield code.put(call, code.text(data)), SORTED, UNSORTED


@finder(11, ast.Call)  # early, since a plot allows few tries
def counts_by_frequency(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "value_counts"):
        yield code.put(call, f"{code.text(call)}.sort_index()"), _BY_FREQUENCY, None


@finder(29, ast.Call)
def empty_first_row(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "pct_change", "diff", "shift") and not code.text(call).startswith("np."):
        slip = MISSING.saying("The first row has nothing before it, and stays in as a gap.")
        yield code.put(call, f"{code.text(call)}.dropna()"), slip, None


@finder(29, ast.Call)
def clipped_at_zero(call: ast.Call, code: Code) -> Changes:
    data = subject(call)
    if not data:
        return
    if is_call(call, "maximum", "clip") and 0 in map(number, call.args) and number(data) is None:
        yield code.put(call, code.text(data)), _CLIPPED, NOT_CLIPPED
    if is_call(call, "abs", "fabs") and is_operation(code.meaning(data), ast.Sub):
        yield code.put(call, f"{code.np}.maximum({code.text(data)}, 0)"), _ABS_FOR_CLIP, None
    if is_call(call, "mean", "sum", "append"):
        data = call.args[0] if is_call(call, "append") else data
        values = code.meaning(data)
        if is_operation(values, ast.Sub):
            yield code.put(data, f"{code.np}.maximum({code.text(data)}, 0)"), NOT_CLIPPED, None
        elif isinstance(values, ast.Subscript) and isinstance(values.slice, ast.Compare):
            text = f"{code.atom(values.value)} * {code.atom(values.slice)}"
            yield code.put(data, text), ZEROS_DROPPED, None


@finder(31, ast.BinOp)
def normalised(node: ast.BinOp, code: Code) -> Changes:
    summed = subject(node.right) if is_call(node.right, "sum") else None
    if isinstance(node.op, ast.Div) and summed and code.text(summed) == code.text(node.left):
        mends = NORMALISED.saying("The values are scaled to add up to one, and should not be.")
        yield code.put(node, code.text(node.left)), mends, NOT_NORMALISED


@finder(32, ast.Call)
def no_intercept(call: ast.Call, code: Code) -> Changes:
    place = {"lstsq": 0, "OLS": 1, "Logit": 1, "GLM": 1}.get(called(call))
    has_one = any(is_call(node, "add_constant") for node in ast.walk(call))
    if place is not None and len(call.args) > place and not has_one:
        text, np = code.text(call.args[place]), code.np
        ones = f"{np}.column_stack([{np}.ones(len({text})), {text}])"
        yield code.put(call.args[place], ones), NO_INTERCEPT, None


@finder(12, ast.Call)
def constant_added(call: ast.Call, code: Code) -> Changes:
    """Without it, the slope is the first coefficient."""
    if is_call(call, "add_constant"):
        entries = (vars(node)["slice"] for node in code.of_kinds((ast.Subscript,)))
        moved = tuple(code.put(place, "0")[0] for place in entries if number(place) == 1)
        yield code.put(call, code.text(call.args[0])) + moved, INTERCEPT, None


@finder(12, ast.Call)
def intercept_in_a_model(call: ast.Call, code: Code) -> Changes:
    if is_call(call, "LogisticRegression", "PoissonRegressor"):
        has_one = getattr(keyword(call, "fit_intercept"), "value", True)
        slip = INTERCEPT if has_one else NO_INTERCEPT
        yield code.recall(call, {"fit_intercept": not has_one}), slip, None
    for given in (*call.args[:1], keyword(call, "formula")):
        formula = getattr(given, "value", None)
        if given and isinstance(formula, str) and "~" in formula:
            plain = re.sub(r"-\s*1\b|\+\s*0\b|\b0\s*\+", "", formula)
            if plain == formula:
                yield code.put(given, repr(f"{formula} - 1")), INTERCEPT, None
            else:
                yield code.put(given, repr(plain)), NO_INTERCEPT, None


@finder(51, ast.expr)
def not_normalised(node: ast.expr, code: Code) -> Changes:
    if is_final(node, code) and number(node) is None:
        text = code.atom(node)
        yield code.put(node, f"{text} / {code.np}.sum({text})"), NOT_NORMALISED, None


@finder(57, ast.Name, ast.Call, ast.Subscript)
def not_cleaned(node: ast.expr, code: Code) -> Changes:
    text = code.atom(node)
    is_table = isinstance(node, ast.Name) and code.scope.variables.get(node.id) == "table"
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    is_column = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)
    if is_read and code.scope.columns and (is_table or is_column or is_result(node, code)):
        yield code.put(node, f"{text}.dropna()"), MISSING, None
        yield code.put(node, f"{text}.drop_duplicates()"), DUPLICATES, None
    if is_call(node, "mean", "std", "var", "sum", "median") and code.text(node).startswith("np."):
        yield code.rename(node.func, f"nan{called(node)}"), MISSING, None


@finder(63, ast.Name)
def not_sorted(node: ast.Name, code: Code) -> Changes:
    is_data = node.id in parameters(node, code) or code.scope.variables.get(node.id) == "array"
    above = code.parent[node]
    is_indexed = isinstance(above, ast.Subscript) and node is above.value
    if is_data and isinstance(node.ctx, ast.Load) and (is_quantity(node, code) or is_indexed):
        yield code.put(node, f"{code.np}.sort({node.id})"), UNSORTED, None
        if isinstance(above, ast.comprehension | ast.For):
            yield code.put(node, f"{code.np}.unique({node.id})"), DUPLICATES, None


NOT_CLIPPED = Slip(
    "not_clipped",
    "Negative differences are kept and cancel the positive ones, where they should count as zero.",
)
_CLIPPED = Slip("clipped", "Negative values are set to zero, and here they matter.")
_ABS_FOR_CLIP = Slip(
    "abs_for_clip",
    "The absolute value counts differences in both directions, where one should count as zero.",
)
ZEROS_DROPPED = Slip(
    "conditional_mean",
    "The average is over the selected cases only. The others should stay in it, and count as zero.",
)
_BY_FREQUENCY = UNSORTED.saying(
    "`value_counts` puts the commonest value first, where the order of the values is needed."
)
_SHORT_OF_THE_MAXIMUM = PENALTY.saying(
    "The fit falls short of the maximum likelihood: it is still regularised, or it stops before it "
    "has converged."
)
_UNPENALISED = Slip("not_regularised", "The model's regularisation is not what the question sets.")
