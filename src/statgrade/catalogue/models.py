"""Slips in fitting a model: its formula, its columns, its family and the call that fits it."""

import ast
import re
from collections.abc import Iterator

from statgrade.catalogue.code import Code
from statgrade.catalogue.model import Slip
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import called, is_call, keyword

UNFITTED = Slip("not_fitted", "Call its `fit` method, and keep what that returns.", 0.5)
FAMILY = Slip("model_family", "That is another kind of model than the question asks for.", 0)
SWAPPED = Slip("response_and_predictor", "The response and the predictor are swapped.")
RESPONSE = Slip("wrong_response", "It models another response than the question's.", 0)
RESPONSE_SCALE = Slip(
    "response_scale", "The response is on another scale. Check its units, and any logarithm."
)
OTHER_OUTCOME = Slip(
    "other_outcome",
    "It models the chance of the other outcome, so every sign is reversed. Check which is coded 1.",
    0.5,
)
ROWS = Slip("other_rows", "It is fitted on other rows than the question's model.")
OTHER_DATA = Slip("other_data", "It is fitted on other rows, or to another response.", 0)
NO_PREDICTOR = Slip("no_predictor", "It has no predictor, so it fits one value to every row.", 0)
MISSING_TERM = Slip("missing_term", "A term of the question's model is missing.")
EXTRA_TERM = Slip("extra_term", "It has a term that the question's model does not have.")
OTHER_TERM = Slip("wrong_term", "One of its terms is not the one that the question asks for.", 0)
NO_INTERACTION = Slip(
    "missing_interaction",
    "An interaction is missing: no predictor's effect is allowed to depend on another.",
)
INTERACTION = Slip("extra_interaction", "It has an interaction that the question leaves out.")
ONLY_INTERACTION = Slip(
    "missing_main_effects", "In a formula, `:` gives the interaction alone, without main effects."
)
NUMBER_FOR_CATEGORY = Slip(
    "number_for_category", "A variable is treated as a number, where its values are categories."
)
CATEGORY_FOR_NUMBER = Slip(
    "category_for_number", "A variable is treated as categories, where it is a number."
)
FORMULA_POWER = Slip(
    "power_in_formula",
    "In a formula, `**` crosses terms and is no power. Arithmetic goes inside `I(...)`.",
    0.5,
)
TRANSFORM = Slip(
    "transformed_term", "A variable is on another scale. Check which take a logarithm."
)
PENALISED = Slip("regularised", "It has a penalty, which shrinks the coefficients.", 0.5)
OTHER_PENALTY = Slip("other_penalty", "Its penalty is not the one that the question sets.", 0.5)
SCALING = Slip(
    "predictor_scaling",
    "This kind of model depends on the predictors' units. Check whether they are standardised.",
    0.5,
)
UNCONVERGED = Slip("not_converged", "The optimiser stopped before it had converged.", 0.5)
ERRORS = Slip(
    "standard_errors",
    "The coefficients are right, but its kind of standard error is not the question's.",
    0.5,
)
SETTINGS = Slip(
    "model_settings", "Its data are right, but its settings or weights are not the question's.", 0
)
_FAMILIES = [("ols", "logit", "probit", "poisson"), ("OLS", "Logit", "Probit", "Poisson")]
_LOG = re.compile(r"(?:np\.)?log(?:10|2)?\((\w+)\)")
_Rewrite = tuple[str, Slip, Slip | None]


def _formula(node: ast.Constant) -> tuple[str, list[str]] | None:
    """The response and the terms, if this is a formula."""
    if not isinstance(node.value, str) or node.value.count("~") != 1:
        return None
    response, terms = node.value.split("~")
    return response.strip(), [term.strip() for term in re.split(r"\+(?![^(]*\))", terms)]


def _logs(term: str, code: Code) -> Iterator[_Rewrite]:
    if logged := _LOG.fullmatch(term):
        yield logged[1], TRANSFORM, TRANSFORM
        yield f"np.log({logged[1]})", TRANSFORM, None
    elif term.isidentifier() and code.np == "np":
        yield f"np.log({term})", TRANSFORM, None


def _other_forms(term: str, code: Code) -> Iterator[_Rewrite]:
    if re.fullmatch(r"\w+ *(\*\*|\^) *\d", term):
        yield f"I({term.replace('^', '**')})", FORMULA_POWER, None
    elif inner := re.fullmatch(r"I\((\w+ *\*\* *\d)\)", term):
        yield inner[1], OTHER_TERM, FORMULA_POWER
    elif ":" in term:
        yield term.replace(":", "*"), ONLY_INTERACTION, None
    elif "*" in term and "**" not in term:
        yield term.replace("*", "+"), INTERACTION, NO_INTERACTION
        yield term.replace("*", ":"), EXTRA_TERM, ONLY_INTERACTION
    elif category := re.fullmatch(r"C\((\w+)\)", term):
        yield category[1], CATEGORY_FOR_NUMBER, NUMBER_FOR_CATEGORY
    yield from _logs(term, code)


@finder(14, ast.Constant)
def formula_terms(node: ast.Constant, code: Code) -> Changes:
    if not (formula := _formula(node)):
        return
    response, terms = formula
    if len(terms) == 1:
        yield code.put(node, repr(f"{terms[0]} ~ {response}")), SWAPPED, SWAPPED
    for other, mends, makes in _logs(response, code):
        yield code.put(node, repr(f"{other} ~ {' + '.join(terms)}")), mends, makes
    for place, term in enumerate(terms):
        before, after = terms[:place], terms[place + 1 :]
        rewrites = [([*before, new, *after], a, b) for new, a, b in _other_forms(term, code)]
        if len(terms) > 1:
            rewrites.append(([*before, *after], EXTRA_TERM, MISSING_TERM))
        if after:
            rewrites.append(([*before, f"{term} * {after[0]}", *after[1:]], NO_INTERACTION, None))
        for changed, mends, makes in rewrites:
            yield code.put(node, repr(f"{response} ~ {' + '.join(changed)}")), mends, makes


@finder(33, ast.Constant)
def formula_columns(node: ast.Constant, code: Code) -> Changes:
    """Edits that draw on the notebook's other columns, and so are many."""
    if not (formula := _formula(node)):
        return
    text, used = str(node.value), re.findall(r"\w+", str(node.value))
    call, table = code.parent[node], None
    if isinstance(call, ast.keyword):
        call = code.parent[call]
    if isinstance(call, ast.Call):
        table = keyword(call, "data") or next(iter(call.args[1:]), None)
    for term in filter(str.isidentifier, formula[1]):
        categories = re.sub(rf"\b{term}\b", f"C({term})", text)
        if table:  # a measurement would get a column for each row, and take minutes to fit
            few = f"{code.atom(table)}[{term!r}].nunique() < 30"
            yield (
                code.put(node, f"{categories!r} if {few} else {text!r}"),
                NUMBER_FOR_CATEGORY,
                None,
            )
        yield code.put(node, repr(f"{text} + I({term} ** 2)")), MISSING_TERM, None
    for column in (c for c in code.scope.columns if c.isidentifier() and c not in used):
        yield code.put(node, repr(f"{text} + {column}")), MISSING_TERM, None
        for name in (name for name in used if name in code.scope.columns):
            slip = RESPONSE if name in formula[0] else OTHER_TERM
            yield code.put(node, repr(re.sub(rf"\b{name}\b", column, text))), slip, None


@finder(33, ast.List)
def predictor_list(node: ast.List, code: Code) -> Changes:
    """A column too few or too many in `table[["a", "b"]]`, where a model is fitted."""
    names = [getattr(item, "value", None) for item in node.elts]
    is_fitted = any(is_call(other, "fit") for other in code.nodes)
    if not (names and set(names) <= set(code.scope.columns) and is_fitted):
        return
    for column in code.scope.columns:
        if column not in names:
            yield code.put(node, repr([*names, column])), MISSING_TERM, None
        elif len(names) > 1:
            yield code.put(node, repr([name for name in names if name != column])), EXTRA_TERM, None


@finder(14, ast.Call)
def model_call(call: ast.Call, code: Code) -> Changes:
    name = called(call)
    is_fitted = called(code.parent[call]).startswith("fit")
    for family in (family for family in _FAMILIES if name in family):
        if len(call.args) + len(call.keywords) < 2:
            continue  # scipy's `poisson` and `logit`
        if not is_fitted and isinstance(code.parent[call], ast.Assign):
            yield code.put(call, f"{code.text(call)}.fit()"), UNFITTED, None
        for other in family if is_fitted else ():
            yield code.rename(call.func, other), FAMILY, None
    if name in ("glm", "GLM") and not keyword(call, "family"):
        for family_name in ("Binomial", "Poisson"):
            made = f"__import__('statsmodels.api').api.families.{family_name}()"
            yield code.recall(call, {"family": made}), _NO_FAMILY, None
    if is_call(call, "fit") and keyword(call, "cov_type"):
        yield code.recall(call, {"cov_type": None, "cov_kwds": None}), ERRORS, ERRORS


_NO_FAMILY = FAMILY.saying("With no `family`, a GLM is an ordinary linear model.")
