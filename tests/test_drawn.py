"""What an author draws becomes a Plot that any fair figure passes."""

from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest
from kernels import execute, outputs, problems, shown
from support import Notebook, grade, lost, solved, statgrade
from test_plot_layers import NAMES, RIGHT, WRONG, drawn

from statgrade import Drawn, Histogram, Plot, kinds
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases
from statgrade.inspection import drawings

BELL = "t = np.linspace({}); ax.plot(t, stats.norm.pdf(t, 16, {}))"
ECDF = "ax.step(bill, ranks / 150, where='post')"
DATES = "s = pd.Series(df.tip[:24].to_numpy(), pd.date_range('2020', periods=24, freq='MS')); "
# The author's code, what is required, figures that pass, and figures that do not.
CASES = [
    (
        "sns.histplot(bill, kde=True); sns.rugplot(bill); ax.axvline(9); ax.text(9, 9, 'a')",
        "a histogram of 150 values",
        ["ax.hist(bill, 31, density=True)"],
        ["ax.hist(bill[1::2])"],
    ),
    (
        "df.bill.plot.hist(density=True); df.bill.plot.kde(); " + BELL.format("-30, 60, 200", 7),
        "a histogram of 150 values, as a density; a curve from x = 1.2",
        ["ax.hist(bill, 9, density=True); " + BELL.format("2, 40, 33", 7)],
        ["ax.hist(bill, density=True); " + BELL.format("-30, 60, 200", 7.2)],
    ),
    (
        "h, e = np.histogram(bill); ax.stairs(h, e)",
        "a histogram of 150 values",
        ["sns.histplot(bill)"],
        [],
    ),
    (
        "sns.histplot(df, x='bill', hue='sex', log_scale=True)",
        "a histogram of 7",
        ["for _, v in df.groupby('sex').bill: ax.hist(v)"],
        ["ax.hist(bill)"],
    ),
    (
        "sns.histplot(df, x='bill', hue='sex', stat='density', element='step')",
        "a histogram of 7",
        ["for _, v in df.groupby('sex').bill: ax.hist(v, density=True)"],
        ["sns.histplot(df, x='bill', hue='sex')"],
    ),
    (
        "sns.regplot(df, x='bill', y='tip'); ax.plot([0, 9], [0, 9]); ax.plot(20, 4, 'r*')",
        "150 points; a curve",
        [
            "ax.scatter(df.bill, df.tip); b, a = np.polyfit(df.bill, df.tip, 1)\n"
            "ax.axline((0, a), slope=b)"
        ],
        ["ax.scatter(df.bill, df.tip)"],
    ),
    (
        "sns.barplot(df, x='day', y='bill', hue='day')",
        "3 bars, stems or markers, each at its label; labels",
        ["ax.barh(days, means); ax.set(xlabel='a', ylabel='b')"],
        ["ax.bar(days[::-1], means)", "ax.bar(days, by_day.median())"],
    ),
    ("sns.histplot(df.day)", "3 bars", ["df.day.value_counts().plot.bar()"], ["ax.bar(days, se)"]),
    (
        "sns.lineplot(x=ranks % 4, y=df.tip)",
        "4 points",
        ["df.tip.groupby(ranks % 4).mean().plot()"],
        ["df.tip.groupby(ranks % 4).median().plot()"],
    ),
    (
        "t = np.linspace(-1, 5, 300); ax.plot(t, stats.expon.pdf(t)); ax.fill_between(t, t * 0, 1)",
        "a curve",
        ["t = np.linspace(0, 4, 50); ax.plot(t, np.exp(-t))"],
        ["t = np.linspace(0, 4, 50); ax.plot(t, np.exp(-1.1 * t))"],
    ),
    ("sns.kdeplot(bill, fill=True)", "a curve", ["df.bill.plot.kde()"], ["sns.kdeplot(df.wait)"]),
    (ECDF, "150 points", ["sns.ecdfplot(bill)", "ax.ecdf(bill)"], ["ax.ecdf(df.wait)"]),
    (
        "ax.ecdf(bill[::5].round())",
        "",
        [
            "sns.ecdfplot(bill[::5].round())",
            "v, n = np.unique(bill[::5].round(), return_counts=True)\nax.step(v, n.cumsum() / 30)",
        ],
        ["ax.ecdf(bill[1::5].round())"],
    ),
    (DATES + "s.plot()", "24 points", [DATES + "ax.plot(s)"], [DATES + "s.cumsum().plot()"]),
    (
        "k = np.arange(9); ax.stem(k, stats.binom.pmf(k, 8, 0.3))",
        "9 bars, stems or markers, each at its label",
        ["k = np.arange(9); ax.bar(k, stats.binom.pmf(k, 8, 0.3))"],
        ["k = np.arange(9); ax.bar(k + 1, stats.binom.pmf(k, 8, 0.3))"],
    ),
    (
        "ax.errorbar(range(9), np.sqrt(range(9)), 0.3, capsize=3)",
        "9 points; 9 error bars",
        ["ax.bar(range(9), np.sqrt(range(9)), yerr=0.3)"],
        ["ax.errorbar(range(9), np.sqrt(range(9)), 0.6)"],
    ),
]
# Authors' figures that ask just what one of the hand-written layers does.
SAME = {
    "boxes": "sns.boxplot(df, x='day', y='bill'); sns.stripplot(df, x='day', y='bill')",
    "crossed": "sns.boxplot(df, x='day', y='bill', hue='sex')",
    "qq": "sm.qqplot(df.bill, line='s', ax=ax)",
    "qq_expon": "stats.probplot(df.bill, dist='expon', plot=ax)",
    "corr": "sns.heatmap(corr, mask=upper, annot=True)",
    "grouped": "sns.countplot(df, x='day', hue='sex')",
    "facets": "sns.displot(df, x='bill', col='day')",
}


def derived(code):
    with Drawn() as drawn:
        exec(f"p, ax = plt.subplots()\n{code}\nplt.show()", dict(NAMES))
    return drawn.plot()


def passes(code, plot):
    plot.labels = False
    return kinds.Figure().judge("p", drawn(code), Cases(plot)).verdict == "correct"


@pytest.mark.parametrize(("code", "required", "right", "wrong"), CASES)
def test_only_the_data_is_required(code, required, right, wrong):
    plot = derived(code)
    assert plot.describe().startswith(required)
    assert [one for one in [code, *right] if not passes(one, plot)] == []
    assert [one for one in wrong if passes(one, plot)] == []


@pytest.mark.slow
@pytest.mark.parametrize("layer", SAME)
def test_it_is_as_fair_as_a_hand_written_plot(layer):
    plot = derived(SAME[layer])
    assert [code for code in RIGHT[layer] if not passes(code, plot)] == []
    assert [code for name, code, _ in WRONG if name == layer and passes(code, plot)] == []


def test_histograms_in_panels_can_each_be_replaced():
    plot = derived("sns.displot(df, x='bill', col='sex')")
    halved = Plot(plot.layers[0].changed(lambda layer: Histogram(layer.values()[:5])))
    assert [len(layer.values()) for layer in halved.leaves()] == [5, 5]


def test_labels_are_required_only_if_the_author_has_them():
    assert derived("ax.hist(bill); ax.set(xlabel='a', ylabel='b')").labels
    assert not derived("ax.hist(bill); ax.set(title='a')").labels


@pytest.mark.parametrize(
    "code",
    [
        "",
        "ax.axhline(1)",
        "ax.pie(means)",
        "sns.violinplot(bill)",
        "ax.hist(bill, cumulative=True)",
    ],
)
def test_a_figure_with_nothing_to_require_is_refused(code):
    with pytest.raises(FormError, match="Draw"):
        derived(code)


def test_pyplot_is_left_as_it_was_even_after_an_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drawings.watch_figures()
    own = plt.figure()
    before = dict(plt.rcParams), np.histogram, plt.show, list(drawings.recent), plt.get_fignums()
    with pytest.raises(ZeroDivisionError):
        derived("sns.set_theme(); ax.plot(bill); plt.savefig('a'); plt.close('all'); 1 / 0")
    after = dict(plt.rcParams), np.histogram, plt.show, list(drawings.recent), plt.get_fignums()
    assert after == before
    assert plt.gcf() is own
    assert not list(tmp_path.iterdir())
    plt.close(own)


def test_threads_do_not_draw_on_each_other():
    codes = [f"plt.hist(bill[:{size}])" for size in range(50, 58)]
    with ThreadPoolExecutor(4) as pool:
        sizes = [len(plot.layers[0].values()) for plot in pool.map(derived, codes)]
    assert sizes == list(range(50, 58))


GRADER = """
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

from statgrade import Activity, Drawn, Generator, Plot

activity = Activity("Plots", sections={"A1": {}})


@activity.given
def df(rng: Generator) -> pd.DataFrame:
    bed = rng.choice(["east", "north", "west"], 90)
    return pd.DataFrame({"bed": bed, "height": rng.gamma(9, 2, 90) + 6 * (bed == "west")})


@activity.value(points=1)
def sd(df: pd.DataFrame) -> float:
    return df.height.std()


@activity.plot(points=4)
def picture(df: pd.DataFrame, sd: float) -> Plot:
    with Drawn() as drawn:
{}
    return drawn.plot()
"""
PICTURE = """picture, axes = plt.subplots(1, 3)
a, b, c = axes
sns.boxplot(df, x="bed", y="height", ax=a)
stats.probplot(df.height, plot=b)
means = df.groupby("bed").height.mean()
c.errorbar(means.index, means, sd / 5, fmt="o")
plt.show()"""
NOTEBOOK = f"""--- text
# Plots
--- code
import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from scipy import stats

from statgrade.preview import start

check, given = start("plots")
df = given.df
--- code
sd = df.height.std()  # SOLUTION
--- code
check("sd")
--- code
{PICTURE.replace("sns.box", "# BEGIN SOLUTION" + chr(10) + "sns.box")}
# END SOLUTION
--- code
check("picture")
"""


@pytest.mark.slow
def test_a_drawn_plot_is_previewed_built_graded_carried_and_audited(tmp_path):
    course = tmp_path / "course"
    (course / "graders").mkdir(parents=True)
    (course / "pyproject.toml").write_text('[tool.statgrade]\nseed = "a-private-seed-for-tests"\n')
    body = "\n".join(" " * 8 + line for line in PICTURE.splitlines())
    (course / "graders/plots.py").write_text(GRADER.replace("\n{}\n", f"\n{body}\n"))
    source = Notebook.from_text(NOTEBOOK)
    source.write(course / "solutions/plots.ipynb")
    cells = execute(source, course / "solutions", tmp_path)
    assert problems(cells) == []
    assert sum("image/png" in output.get("data", {}) for output in outputs(cells)) == 1
    assert "right kinds of marks" in shown(cells)

    statgrade("build", cwd=course)
    changes = {
        "restyled": {"picture": PICTURE.replace("a, b, c", "c, a, b").replace("1, 3", "3")},
        "carried": {"sd": "sd = df.height.var()"},
        "typed": {"sd": "sd = 3.1"},
        "too_long": {"picture": PICTURE.replace("sd / 5", "sd")},
    }
    notebooks = {name: solved(course, "plots").answer(**cells) for name, cells in changes.items()}
    results = grade(course, tmp_path, notebooks, activity="plots")
    assert [set(lost(results[name])) for name in changes] == [set(), {"sd"}, {"sd"}, {"picture"}]
    assert "Look at panel 3" in results["too_long"]["by_name"]["picture"]["message"]
    assert "too long" in results["too_long"]["by_name"]["picture"]["message"]
    assert "plots passes" in statgrade("audit", "--trials", 5, cwd=course).stdout
