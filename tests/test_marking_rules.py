"""The marking rules, through the real command, on one class of the small activity."""

import csv
import re

import pytest
from support import Notebook, grade, lost, read_results, solved

N_MINUS_ONE = "def spread(x):\n    return np.std(x, ddof=1)"


def means(body):
    return {"means": "def means(lam, n, reps, rng):\n    " + body.replace("\n", "\n    ")}


def heads(body):
    return {"share_heads": "def share_heads(p, n, rng):\n    " + body.replace("\n", "\n    ")}


def plot(*lines):
    grid = "t = np.linspace(10, 30, 80)"
    bell = "bell = np.exp(-(((t - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))"
    return {"picture": "\n".join([grid, bell, *lines])}


FIGURE, LABELS = "picture, ax = plt.subplots()", "plt.xlabel('x'); plt.ylabel('density')"
RIGHT = {
    "0-d array": {"mean": "mean = np.array(sample.mean())"},
    "one-element Series": {"se": "import pandas as pd\nse = pd.DataFrame(sample).std(ddof=0) / 20"},
    "Fraction": {"se": "from fractions import Fraction\nse = Fraction(sd) / 20"},
    "Decimal": {"se": "from decimal import Decimal\nse = Decimal(sd) / 20"},
    "float32": {"mean": "mean = np.float32(sample.mean())"},
    "three figures": {"sd": "sd = round(sample.std(), 2)"},
    "from a rounded earlier answer": {"se": "se = round(sd, 2) / 20"},
    "list for array": {
        "standardise": "standardise = lambda v: [(a - v.mean()) / v.std() for a in v]"
    },
    "other parameter names": {"spread": "def spread(values):\n    return values.std()"},
    "loop": means("return [np.mean([rng.poisson(lam) for _ in range(n)]) for _ in range(reps)]"),
    "legacy numpy": means("return np.random.poisson(lam, (n, reps)).mean(axis=0)"),
    "unseeded": means("return np.random.default_rng().poisson(lam * n, reps) / n"),
    "seeds itself": means("np.random.seed(1)\nreturn np.random.poisson(lam * n, reps) / n"),
    "own generator": heads("rng = np.random.default_rng(42)\nreturn rng.binomial(n, p) / n"),
    "random_state": heads(
        "from scipy import stats\nreturn stats.binom.rvs(n, p, random_state=0) / n"
    ),
    "random module": heads(
        "import random\nrandom.seed(7)\nreturn sum(random.random() < p for _ in range(n)) / n"
    ),
    "no rng parameter": {"share_heads": "share_heads = lambda p, n: np.random.binomial(n, p) / n"},
    "choice in another form": {"larger": "larger = ' (B) '"},
    "pyplot with no variable": plot(
        "plt.hist(sample, 9, density=True)", "plt.plot(t, bell)", LABELS
    ),
    "step histogram": plot(
        FIGURE, "ax.hist(sample, density=True, histtype='step')", "ax.plot(t, bell)", LABELS
    ),
    "seaborn steps": plot(
        FIGURE,
        "import seaborn as sns\nsns.histplot(sample, stat='density', element='step', ax=ax)",
        "ax.plot(t, bell)",
        LABELS,
    ),
    "narrow bars": plot(
        FIGURE, "ax.hist(sample, 15, density=True, rwidth=0.8)", "ax.plot(t, bell)", LABELS
    ),
}
# Each: the cells retyped, the verdicts of the answers that lose points, and words of the message.
WRONG = {
    "nearly right": ({"sd": "sd = sample.std(ddof=1)"}, {"sd": "mistake"}, "divided by n - 1"),
    "mistake in a function": ({"spread": N_MINUS_ONE}, {"spread": "mistake"}, r"spread\(\[.*n - 1"),
    "unnamed mistake": (
        {"spread": "def spread(x):\n    return np.ptp(x) / 3.7"},
        {"spread": "wrong"},
        r"`spread\(\[\S+, \S+, \S+\]\)` returned .* but should give",
    ),
    "percent": (
        {"share_high": "share_high = 100 * np.mean(sample > centre + 2.005)"},
        {"share_high": "mistake"},
        "percentage",
    ),
    "complement": (
        {"share_high": "share_high = np.mean(sample < centre + 2.005)"},
        {"share_high": "mistake"},
        "comparison points the wrong way",
    ),
    "variance": ({"sd": "sd = sample.var()"}, {"sd": "mistake"}, "square"),
    "NaN": ({"share_high": "share_high = np.nan"}, {"share_high": "wrong"}, "NaN"),
    "None": ({"share_high": "share_high = None"}, {"share_high": "missing"}, "None"),
    "equal to everything": (
        {"share_high": "from unittest.mock import ANY\nshare_high = ANY"},
        {"share_high": "wrong"},
        "an object",
    ),
    "impossible value": (
        {"sd": "sd = 0.0"},
        {"sd": "wrong"},
        "above zero",
    ),
    "ignores its inputs": (
        {"spread": "def spread(x):\n    return 2.5"},
        {"spread": "wrong"},
        "never uses its argument `x`",
    ),
    "printed": (
        {"standardise": "def standardise(x):\n    print((x - x.mean()) / x.std())"},
        {"standardise": "mistake"},
        "prints its result",
    ),
    "first cause": (
        {"sd": "width = sample.sdt()\nsd = width"},
        {"sd": "error"},
        r"`sd` could not be computed. The line `width = sample.sdt\(\)` failed: AttributeError",
    ),
    "wrong axis": (
        means("return rng.poisson(lam, (reps, n)).mean(axis=0)"),
        {"means": "mistake"},
        "returned [23] numbers, but should be 120 numbers",
    ),
    "sums": (means("return rng.poisson(lam * n, reps)"), {"means": "mistake"}, "Divide by n"),
    "one draw short": (
        means("return rng.poisson(lam, (reps, n - 1)).mean(axis=1)"),
        {"means": "mistake"},
        "should have about",
    ),
    "formula": (heads("return p"), {"share_heads": "wrong"}, "constant or a formula"),
    "typical values": (
        means(
            "from scipy import stats\n"
            "return stats.poisson.ppf((np.arange(reps) + 0.5) / reps, lam * n) / n"
        ),
        {"means": "wrong"},
        "constant or a formula",
    ),
    "seed in the loop": (
        means("return [np.random.default_rng(3).poisson(lam, n).mean() for _ in range(reps)]"),
        {"means": "mistake"},
        "seeded again",
    ),
    "counts for density": (
        plot(FIGURE, "ax.hist(sample)", "ax.plot(t, bell)", LABELS),
        {"picture": "mistake"},
        "density=True",
    ),
    "no labels": (
        plot(FIGURE, "ax.hist(sample, density=True)", "ax.plot(t, bell)"),
        {"picture": "mistake"},
        "Label the x and y axes",
    ),
    "other data": (
        plot(FIGURE, "ax.hist(sample[:300], density=True)", "ax.plot(t, bell)", LABELS),
        {"picture": "wrong"},
        "histogram",
    ),
    "wrong choice": ({"larger": "larger = 'a'"}, {"larger": "mistake"}, "Compare the two again"),
    "every choice": ({"larger": "larger = 'abc'"}, {"larger": "wrong"}, "Pick one"),
}
PEEK = """seen = []
def spread(x):
    seen.append(x.tolist())
    raise ValueError(seen[0])
"""


def others(course):
    def fresh():
        return solved(course)

    return {
        "reused later": fresh().append("sd = 4\ndef spread(x):\n    return 0"),
        "mended at the end": fresh()
        .answer(share_high="share_high = 0.9")
        .append("share_high = np.mean(sample > centre + 2.005)"),
        "second guess": fresh().append("larger = 'c'"),
        "second guess deleted": fresh().append("larger = 'c'\ndel larger"),
        "choice deleted": fresh().append("del larger"),
        "blank": Notebook.read(course / "assignments/tiny/A1/tiny.ipynb"),
        "other section": solved(course, section="B1"),
        "peeks": fresh().answer(spread=PEEK, sd="sd = sample.std()", standardise="standardise = 1"),
        "chancy": fresh().answer(mean="mean = np.random.default_rng().normal(20)"),
        "chancy again": fresh().answer(mean="mean = np.random.default_rng().normal(20)"),
    }


@pytest.fixture(scope="module")
def out(tiny, once):
    cells = RIGHT | {name: case[0] for name, case in WRONG.items()}
    notebooks = {name: solved(tiny).answer(**retyped) for name, retyped in cells.items()}
    return once("rules", lambda folder: grade(tiny, folder, notebooks | others(tiny))) / "out"


@pytest.fixture(scope="module")
def results(out):
    return read_results(out)


@pytest.mark.parametrize("case", [*RIGHT, "reused later", "mended at the end", "choice deleted"])
def test_any_correct_answer_passes(results, case):
    assert lost(results[case]) == {}
    assert results[case]["score"] == results[case]["max"] == 12


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_answer_is_told_why(results, case):
    _, verdicts, words = WRONG[case]
    assert lost(results[case]) == verdicts
    assert re.search(words, " ".join(results[case]["by_name"][n]["message"] for n in verdicts))


@pytest.mark.parametrize("case", ["mistake in a function", "unnamed mistake"])
def test_a_mistake_is_carried_through_values_functions_and_plots(results, case):
    verdicts = {name: answer["verdict"] for name, answer in results[case]["by_name"].items()}
    assert [verdicts[name] for name in ("sd", "se", "standardise")] == ["carried"] * 3
    assert results[case]["by_name"]["picture"]["score"] == 1


def test_a_known_mistake_earns_its_credit(results):
    assert results["mistake in a function"]["by_name"]["spread"]["score"] == 1
    assert results["mistake in a function"]["score"] == 11


@pytest.mark.parametrize("case", ["second guess", "second guess deleted"])
def test_a_choice_counts_only_in_its_last_value(results, case):
    assert lost(results[case]) == {"larger": "wrong"}


def test_the_blank_handout_earns_nothing(results):
    assert set(lost(results["blank"]).values()) == {"missing"}
    assert results["blank"]["score"] == 0
    assert results["blank"]["notes"] == []


def test_a_notebook_is_graded_on_its_own_variant(results):
    assert (results["other section"]["variant"], lost(results["other section"])) == ("B1", {})


def test_a_function_cannot_echo_the_inputs_that_are_scored(results, tiny):
    message = results["peeks"]["by_name"]["spread"]["message"]
    echoed = re.search(r"ValueError: \[(.*?)\]", message)[1]
    assert echoed.replace(" ", "") in (tiny / "assignments/tiny/A1/checks.json").read_text()


def test_unseeded_randomness_gives_the_same_result_each_time(results):
    assert results["chancy"]["answers"] == results["chancy again"]["answers"]


def test_a_written_answer_waits_for_a_person(results):
    why = results["loop"]["by_name"]["why"]
    assert (why["verdict"], why["score"]) == ("manual", None)
    assert why["text"] == "Errors in opposite directions cancel in an average."


def test_every_student_has_a_row_and_a_page(out, results):
    with (out / "grades.csv").open(newline="") as file:
        rows = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    assert rows == {student: result["score"] for student, result in results.items()}
    page = (out / "feedback/sums.html").read_text("utf-8")
    assert "Those are sums" in page
    assert 'class="chart"' in page


def test_placeholders_are_not_carried_and_small_slips_cost_no_other_answer(built, tmp_path):
    course = built

    def answering(**answers):
        return solved(course, "gaussian_poisson").answer(**answers)

    wild = "mu_hat, sigma_hat = 1000, 1"
    centring = "def fit_gaussian(x):\n    mu = x.mean()\n    x -= mu\n    return mu, x.std()"
    notebooks = {
        "typed": answering(mu_hat=wild, p_hot_model="p_hot_model = 1"),
        "computed": answering(mu_hat=wild),
        "centres": answering(fit_gaussian=centring),
        "indent": answering(
            lam_hat="lam_hat = np.mean(kicks)\n print(lam_hat)",
            p_three_plus="# the tail\n p_three_plus = stats.poisson.sf(2, lam_hat)",
        ),
    }
    found = grade(course, tmp_path, notebooks, activity="gaussian_poisson")
    assert found["typed"]["by_name"]["p_hot_model"]["score"] == 0
    assert found["computed"]["by_name"]["p_hot_model"]["verdict"] == "carried"
    assert not lost(found["centres"]).keys() & {"share_within", "skewness"}
    assert not lost(found["indent"])
