"""Short text: what is the same wording, what means something else, and what a person decides."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statgrade import Text
from statgrade.compare.marks import Cases, Expectation
from statgrade.inspection.namespace import LocalAnswers

ERROR = ["type I error", "false positive"]
CASES = [  # the accepted wordings, then those that are right, wrong and held
    (
        ERROR,
        "Type 1 Error|a Type-I error.|type one errors|typeI error|false postive|Type l eror|type I",
        "type II error|Type 2|false negative|true positive|not a false positive|power|banana",
        "it is a type I error|false alarm|type I or type II error|not type II|FP"
        "|rejecting a null that is true|alpha error",
    ),
    (
        "independent",
        " Independent. |independant|indepedent|INDEPENDENT!",
        "dependent|not independent|dependant|they are not independent|non-independent",
        "ndependent|they are independent|not dependent|independence|interdependent",
    ),
    ("dependent", "dependant", "independent|independant", "not independent"),
    (
        "significant",
        "signficant",
        "not significant|insignificant|nonsignificant|it isn't significant|not signifcant",
        "statistically significant|sig",
    ),
    ("not significant", "non-significant|Not  significant", "significant", "insignificant"),
    (
        "fail to reject",
        "do not reject|Don't reject|failed to reject|fail_to_reject|cannot reject",
        "reject|Reject.",
        "fail to reject H0|accept",
    ),
    ("box plot", "boxplot|the box-plots|Boxplots", "histogram", "box and whisker"),
    ("null hypothesis", "the null hypotheses|null", "alternative hypothesis", "hypothesis"),
    ("two-sample t-test", "2 sample t test|two sample ttest", "one-sample t-test", "t-test"),
    ("t-test", "T test|ttest", "z-test|F test", "Student's t-test"),
    ("mean", "the mean|Means", "median|mode", "average|sample mean|meen"),
    ("normal", "Normal|noraml", "Poisson|abnormal|lognormal", "Gaussian|normally distributed"),
    ("Poisson", "poison|Poissons", "binomial", "Poisson distribution"),
    ("right skewed", "right-skewed", "left skewed|symmetric", "skewed right|positive skew"),
    ("symmetric", "symetric", "asymmetric", "symmetrical"),
    ("quantile", "quantiles", "decile", "quartile"),
    ("causal", "Causal", "association", "casual"),
    ("biased", "biassed", "unbiased", "based|baised"),
    ("group A", "Group a", "group B", "group"),
    ("A > B", "a>b", "A < B", "B < A"),
    ("Simpson's paradox", "simpsons paradox|Simpson’s Paradox|Simpson", "bias", "paradox"),
    ("heteroscedasticity", "heteroskedasticity|heteroskedasticty", "homoscedasticity", "hetero"),
    ("95%", "95 percent", "90%", "0.95"),
    ("increases", "increase", "decreases", "goes up|gets bigger"),
    ("one-sided", "onesided|1 sided", "two-sided", "one-tailed"),
    ("chi-square test", "χ² test|chi squared test", "ANOVA", "Pearson's test"),
    ("standard error", "standard eror", "standard deviation", "SE|standard"),
    ("yes", "Yes.", "no", "true|yes it is"),
    ("no", "No!", "yes", "false"),
    ("-1", "−1", "1", "about -1"),
]


def judge(right, found, *others):
    Text().validate(right)
    return Text().judge("t", LocalAnswers({"t": found}), Cases(right, others=lambda: others))


@pytest.mark.parametrize(("right", "same", "wrong", "held"), CASES)
def test_wordings(right, same, wrong, held):
    lists = {"correct": same, "wrong": wrong, "held": held}
    wanted = {text: verdict for verdict, texts in lists.items() for text in texts.split("|")}
    assert {text: judge(right, text).verdict for text in wanted} == wanted


def test_a_known_wrong_wording_gets_its_hint_and_is_no_typo():
    known = Expectation(["stratum", "strata sample"], 0.5, "Those are the groups.", "groups")
    assert judge("status", "Strata", known).hint == "Those are the groups."
    known = Expectation("leverage", 0, "That is about x.", "leverage")
    assert judge("leverate", "leverage", known).verdict == "mistake"
    assert judge("leverate", "leverafe", known).verdict == "held"


def test_a_doubtful_wording_that_may_be_carried_is_held():
    follows = Expectation("not significant", carried_from=("p",))
    assert judge("significant", "non-significant", follows).verdict == "carried"
    assert judge("significant", "insignificant", follows).verdict == "held"


def test_a_shortened_wording_that_fits_a_mistake_too_is_held():
    known = Expectation("t distribution", 0, "That is no test.", "distribution")
    assert judge("t test", "t").verdict == "correct"
    assert judge("t test", "t", known).verdict == "held"


def test_other_forms():
    assert judge(ERROR, ["false positive"]).verdict == "correct"
    assert "text in quotes" in judge(ERROR, ERROR).message
    assert {judge(ERROR, blank).verdict for blank in ("", " ", "...", ..., None)} == {"missing"}


@given(st.text(max_size=30) | st.text("ai 1.-<no", max_size=12))
def test_any_text_gets_a_mark(found):
    assert judge(ERROR, found).credit == 0
