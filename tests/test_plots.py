"""A plot is judged by what a reader sees, however it was drawn."""

import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
import seaborn.objects as so
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import patches
from matplotlib.collections import LineCollection
from scipy import stats
from support import grade, solved

from statgrade import Bars, Curve, Histogram, Plot, Points, kinds
from statgrade.compare.marks import Cases
from statgrade.inspection.drawings import watch_figures
from statgrade.inspection.holds import Hold
from statgrade.inspection.namespace import LocalAnswers

plt.switch_backend("agg")
rng = np.random.default_rng(3)
data = rng.normal(20, 3, 400).round(1)
bell, other = stats.norm(20, 3).pdf, stats.norm(23, 2).pdf
t = np.linspace(10, 30, 60)
heights, edges = np.histogram(data, 15, density=True)
x = rng.uniform(0, 10, 80).round(1)
y = 2 * x + rng.normal(0, 3, 80)
k = np.arange(11)
pmf, model = stats.binom.pmf(k, 10, 0.4), stats.poisson.pmf(k, 4)
fpr, tpr = [0, 0, 0.1, 0.1, 0.3, 0.6, 1], [0, 0.2, 0.4, 0.5, 0.8, 0.9, 1]
NAMES = {
    **globals(),
    "mids": (edges[1:] + edges[:-1]) / 2,
    "w": edges[1] - edges[0],
    "f": bell(t),
    "line": np.c_[t, bell(t)],
    "df": pd.DataFrame({"x": x, "y": y, "g": x > 4}),
    "so": so,
    "sns": sns,
    "LineCollection": LineCollection,
    "patches": patches,
}
HISTOGRAM, CURVE = Histogram(data, density=True), Curve(bell, (12, 28))
LAYERS = {
    "density": [HISTOGRAM],
    "histogram": [Histogram(data)],
    "curve": [CURVE],
    "rising": [Curve(lambda p: 2 * p / (1 + p), (0.01, 0.99))],
    "straight": [Curve(lambda x: 1 + 2 * x, (0, 10))],
    "both": [HISTOGRAM, CURVE],
    "curves": [CURVE, Curve(other, (12, 28))],
    "points": [Points(x, y)],
    "roc": [Points(fpr, tpr)],
    "bars": [Bars(pmf, labels=k)],
    "pairs": [Bars(pmf, labels=k), Bars(model, labels=k)],
}
RIGHT = {
    "density": [
        *(
            f"ax.hist(data, 15, density=True, histtype={kind!r}, orientation={way!r}, log={log})"
            for kind in ("bar", "step", "stepfilled")
            for way in ("vertical", "horizontal")
            for log in (False, True)
        ),
        *(
            f"sns.histplot({axis}=data, stat='density', element={element!r}, fill={fill})"
            for element in ("bars", "step", "poly")
            for axis in "xy"
            for fill in (False, True)
        ),
        *(
            f"ax.step({marks}, where={where!r})"
            for marks in ("edges[:-1], heights", "edges[1:], heights", "edges, [*heights, 0]")
            for where in ("pre", "post", "mid")
        ),
        "ax.step(edges, [heights[0], *heights])",
        "ax.stairs(heights, edges)",
        "ax.stairs(heights, edges, fill=True, orientation='horizontal')",
        "ax.fill_between(mids, heights, step='mid')",
        "ax.fill_between(edges[:-1], heights, step='post')",
        "ax.plot(np.repeat(edges, 2), [0, *np.repeat(heights, 2), 0])",
        "ax.bar(edges[:-1], heights, 0.9 * w, align='edge')",
        "ax.bar(edges[:-1], heights)",
        "ax.vlines(mids, 0, heights, lw=9)",
        "ax.hist(data, [5, 15, 18, 19, 22, 35], density=True)",
        "v, n = np.unique(data, return_counts=True); ax.bar(v, n / 40, 0.1)",
        "for m, h in zip(mids, heights): ax.bar(m, h, w)",
        "ax.plot()\nfor e, h in zip(edges, heights): ax.add_patch(plt.Rectangle((e, 0), w, h))",
        "ax.hist([data - 1, data], density=True)",
        "pd.Series(data).plot.hist(density=True)",
        "p = sns.displot(data, stat='density', kde=True, rug=True)",
        "so.Plot(x=data).add(so.Bars(), so.Hist('density')).on(ax).plot()",
        "ax.inset_axes([0.5, 0.5, 0.4, 0.4]).hist(data, density=True)",
    ],
    "histogram": [
        *(
            f"sns.histplot(data, stat={s!r})"
            for s in ("count", "frequency", "probability", "percent")
        ),
        "sns.histplot(data, log_scale=True)",
        "sns.histplot(data, log_scale=(False, True), element='step')",
        "sns.jointplot(x=data, y=data)",
    ],
    "curve": [
        "for a in t: ax.scatter(a, bell(a))",
        "for a in t: ax.plot(a, bell(a), 'o')\nax.axhline(0); ax.plot([20, 20], [0, 0.1])",
        "for a in rng.permutation(t): ax.plot([a], [bell(a)], 'k.')\nax.plot(20, 0, 'r^')",
        "for i in range(59): ax.plot(t[i : i + 2], f[i : i + 2])",
        "for i in range(59): ax.plot(t[i:i+2], f[i:i+2], 'k')\nax.plot([20, 20], [0, 0.1], 'k')",
        "for a in t: ax.scatter(a, bell(a))\nax.scatter(20, 0)",
        "ax.plot(t[:30], f[:30]); ax.plot(t[29:], f[29:]); ax.plot([10, 30], [0, 0])",
        "ax.add_collection(LineCollection(np.stack([line[:-1], line[1:]], 1))); ax.autoscale()",
        "ax.add_collection(LineCollection([line])); ax.autoscale()",
        "ax.add_patch(patches.Polygon(line)); ax.autoscale()",
        "ax.fill_between(t, f)",
        "ax.stackplot(t, f)",
        "ax.bar(t, f, 0.3)",
        "ax.vlines(t, 0, f)",
        "ax.semilogy(t, f)",
        "ax.twinx().plot(t, f)",
        "ax.errorbar(t, f, 0.01)",
        "pd.Series(f, t).plot.area()",
        "sns.lineplot(x=[*t, *t], y=[*(f - 0.01), *(f + 0.01)], errorbar='sd')",
        "sns.relplot(x=t, y=f, kind='line')",
        "a, b = np.meshgrid(t, np.linspace(-0.1, 0.2)); ax.contour(a, b, b - bell(a), [0])",
        "ax.plot(t, f); ax.imshow([[0, 1]], extent=(10, 30, 0, 0.2))",
    ],
    "straight": ["ax.axline((0, 1), slope=2); ax.scatter(x, y)", "ax.plot([0, 10], [1, 21])"],
    "both": [
        "sns.histplot(data, stat='density'); sns.kdeplot(data, fill=True); ax.plot(t, f)",
        "ax.hist(data, density=True, orientation='horizontal'); ax.plot(f, t)",
        "sns.displot(data, stat='density'); plt.plot(t, f)",
        "_, (a, b) = plt.subplots(2); a.plot(x); b.hist(data, density=True); b.plot(t, f)",
    ],
    "curves": [
        "for a in t: ax.scatter(a, bell(a)); ax.scatter(a, other(a))",
        "for g in (bell, other):\n for a in t: ax.scatter(a, g(a))",
        "for a in t: ax.scatter([a, a], [bell(a), other(a)])",
        "sns.scatterplot(x=[*t, *t], y=[*f, *other(t)], hue=['a'] * 60 + ['b'] * 60)",
        "pd.DataFrame({'a': f, 'b': other(t)}, t).plot()",
    ],
    "points": [
        "for a, b in zip(x, y): ax.scatter(a, b)",
        "for a, b in zip(x, y): ax.add_patch(patches.Ellipse((a, b), 0.2, 0.5))\nax.autoscale()",
        "df.plot.scatter('x', 'y', c='y')",
        "ax.scatter(x, y, facecolors='none', edgecolors='k'); ax.set_xlim(0, 9)",
        "ax.errorbar(x, y, 1, fmt='o', capsize=2)",
        "ax.stem(x, y)",
        "sns.scatterplot(df, x='x', y='y', hue='g', style='g', size='y')",
        "ax.bar(x, y, 0.05)",
        "sns.regplot(df, x='x', y='y', n_boot=5)",
        "sns.lmplot(df, x='x', y='y', hue='g', ci=None)",
        "p = sns.relplot(df, x='x', y='y', col='g')",
        "p = sns.jointplot(df, x='x', y='y')",
    ],
    "roc": ["sns.lineplot(x=fpr, y=tpr, n_boot=5)", "ax.step(fpr, tpr); ax.plot([0, 1], [0, 1])"],
    "bars": [
        "for a, b in zip(k, pmf): ax.bar(a, b)",
        "for a, b in zip(k, pmf): ax.barh(str(a), b)",
        "for a, b in zip(k, pmf): ax.plot([a, a], [0, b])",
        "for a, b in zip(k, pmf): ax.vlines(a, 0, b)",
        "for a, b in zip(k, pmf): ax.fill_between([a - 0.4, a + 0.4], b)",
        "ax.hlines(k, 0, pmf)",
        "sns.scatterplot(x=k, y=pmf, hue=k > 6)",
        "ax.stem(k, pmf, orientation='horizontal')",
        "ax.step(k, pmf, where='mid')",
        "ax.stairs(pmf, np.arange(12) - 0.5, fill=True)",
        "sns.histplot(x=k, weights=pmf, discrete=True, element='step')",
        "sns.catplot(x=k, y=pmf, kind='bar')",
        "sns.barplot(x=k, y=pmf, hue=k)",
    ],
    "pairs": [
        "for a in k: ax.bar(a, pmf[a]); ax.plot(a, model[a], 'o')",
        "for a in k: ax.bar(a - 0.2, pmf[a], 0.4); ax.bar(a + 0.2, model[a], 0.4)",
        "ax.barh(k, pmf); ax.plot(model, k, 'o')",
        "pd.DataFrame({'a': pmf, 'b': model}).plot.bar()",
        "sns.barplot(x=k, y=pmf); sns.pointplot(x=k, y=model)",
    ],
}
# The layers asked for, the code, and the mistake that is named.
WRONG = [
    ("curve", "ax.plot(t, f, alpha=0)", "invisible_marks"),
    ("curve", "ax.plot(t, f, 'w')", "invisible_marks"),
    ("curve", "ax.plot(t, f, ls='')", "invisible_marks"),
    ("curve", "ax.plot(t, f); ax.set_xlim(0, 1)", "invisible_marks"),
    ("curve", "for a in t: ax.plot(a, bell(a))", "invisible_marks"),
    ("points", "ax.scatter(x, y, s=0)", "invisible_marks"),
    ("density", "ax.hist(data, density=True, facecolor='none')", "invisible_marks"),
    ("curve", "ax.axhline(0.05)", ""),
    ("curve", "ax.plot(t, 0 * t)", ""),
    ("rising", "ax.plot([0, 1], [0, 1])", ""),
    ("rising", "ax.plot(t / 20 - 0.5, t / 20 - 0.5)", ""),
    ("curve", "for a, b in rng.uniform([10, 0], [30, 0.14], (300, 2)): ax.plot(a, b, '.')", ""),
    ("curve", "sns.kdeplot(data)", ""),
    ("curve", "ax.plot(f, t)", "swapped"),
    ("curve", "ax.plot(f)", "plotted_by_position"),
    ("curve", "ax.plot(t[:30], f[:30])", "short_range"),
    ("curve", "ax.plot([10, 15, 30], bell([10, 15, 30]))", "coarse_grid"),
    ("curve", "ax.plot(t, 400 * f)", "scaled"),
    ("curve", "ax.plot(t, np.log(f))", "logarithm"),
    ("curve", "ax.plot(t, stats.norm.cdf(t, 20, 3))", "cumulative"),
    ("curve", "ax.plot(t, stats.norm.sf(t, 20, 3))", "upper_tail"),
    ("curve", "for a in t: ax.scatter(a, bell(a - 0.3))", "shifted"),
    ("curve", "ax.plot(t, stats.norm.pdf(t, 20, 9))", "stretched"),
    ("rising", "q = np.linspace(0, 1); ax.plot(100 * q, 2 * q / (1 + q))", "x_rescaled"),
    ("points", "ax.scatter(x, abs(y))", "sign_lost"),
    ("curve", "ax.plot(t, other(t))", "shifted_and_stretched"),
    ("curves", "ax.plot(t, f)", "layer_missing"),
    ("both", "ax.hist(data, density=True, histtype='step')", "layer_missing"),
    ("both", "ax.plot(t, f)", "layer_missing"),
    ("both", "ax.hist(data, density=True); ax.plot(f, t)", "swapped"),
    (
        "both",
        "ax.hist(data); ax.plot(t, f); ax.imshow([[1]], extent=(0, 40, 0, 99))",
        "histogram_scale",
    ),
    ("density", "sns.histplot(data, stat='percent', element='poly')", "histogram_scale"),
    ("density", "ax.hist(data, density=True, cumulative=True)", "cumulative"),
    ("density", "ax.hist(data[:200], density=True)", "part_of_the_data"),
    ("density", "ax.hist(data, range=(10, 20), density=True)", "bins_cut_off"),
    ("density", "ax.hist(data, 2, density=True)", "too_few_bins"),
    ("density", "ax.hist(stats.zscore(data), density=True)", "x_rescaled"),
    ("density", "ax.hist(rng.normal(20, 3, 400), density=True)", ""),
    ("points", "ax.scatter(y, x); ax.hlines(0, 0, 9)", "swapped"),
    ("points", "ax.scatter(x[:40], y[:40])", "part_of_the_data"),
    ("points", "ax.scatter(np.sort(x), np.sort(y))", "sorted_separately"),
    ("points", "ax.scatter(np.sort(x), y)", "paired_wrongly"),
    ("points", "ax.plot(y, 'o')", "plotted_by_position"),
    ("points", "ax.scatter(x, -y)", "upside_down"),
    ("points", "ax.scatter(x, y + 5)", "offset"),
    ("points", "ax.scatter(x / 10, y)", "x_rescaled"),
    ("points", "ax.scatter(x, rng.normal(size=80))", ""),
    ("roc", "ax.plot(1 - np.array(fpr), tpr)", "x_complement"),
    ("roc", "ax.plot([0, 1], [0, 1])", ""),
    ("bars", "ax.bar(k + 1, pmf)", "wrong_labels"),
    ("bars", "ax.bar(k, pmf.cumsum())", "cumulative"),
    ("bars", "ax.bar(k, 1 - pmf)", "complement"),
    ("bars", "ax.bar(k, (pmf * 5000).round())", "counts_for_shares"),
    ("bars", "ax.bar(k[:5], pmf[:5])", "part_of_the_data"),
    ("bars", "ax.bar(k, model)", ""),
    ("pairs", "ax.bar(k, pmf)", "layer_missing"),
]
UNREAD = [
    "ax.hexbin(x, y); ax.axhline(0)",
    "ax.hist2d(x, y)",
    "ax.imshow([x, y])",
    "ax.contourf([x, y])",
    "ax.pie(pmf)",
    "plt.figure().add_subplot(projection='3d').scatter(x, y, y)",
    "plt.figure().add_subplot(projection='polar').plot(x, y)",
    "ax.add_artist(type('Own', (plt.Artist,), {})())",
    "ax.scatter(*rng.normal(size=(2, 200_000)))",
    "p = type('Figure', (), {'__module__': 'plotly.graph_objs'})()",
]


def drawn(code):
    """The answers of a notebook that runs this code after the stub of the plot `p`."""
    watch_figures()
    names = dict(NAMES, rng=np.random.default_rng(0))
    exec(f"p, ax = plt.subplots()\n{code}", names)
    plt.close("all")
    return LocalAnswers(names, ["p"])


def judge(layers, answers, labels=False):
    return kinds.Figure().judge("p", answers, Cases(Plot(*LAYERS[layers], labels=labels)))


def form_fault(layers, answers):
    outline = kinds.Figure().outline(Plot(*LAYERS[layers], labels=False))
    return kinds.Figure().check_form("p", answers, outline)


@pytest.mark.parametrize(("layers", "code"), [(n, code) for n in RIGHT for code in RIGHT[n]])
def test_any_way_of_drawing_passes(layers, code):
    answers = drawn(code)
    mark = judge(layers, answers)
    assert mark.verdict == "correct", mark.message
    assert form_fault(layers, answers) is None


@pytest.mark.parametrize(("layers", "code", "mistake"), WRONG)
def test_a_wrong_plot_fails_and_is_told_only_its_true_cause(layers, code, mistake):
    mark = judge(layers, drawn(code))
    assert (mark.mistake, mark.hold) == (mistake, None)
    assert mark.credit <= 0.5
    assert mark.hint in mark.message
    assert bool(mark.hint) == bool(mistake)


@pytest.mark.parametrize("code", UNREAD)
def test_marks_that_cannot_be_read_are_held(code):
    answers = drawn(code)
    mark = judge("points", answers)
    assert (mark.verdict, mark.hold) == ("held", Hold("plot"))
    assert form_fault("points", answers) is None
    outline = {"layers": ["set of points"], "labels": True}
    assert "cannot tell" in kinds.Figure().describe_form("p", answers, outline)


@pytest.mark.parametrize(
    ("code", "credit"),
    [
        ("p.supxlabel('x'); p.supylabel('y')", 1),
        ("p.text(0.5, 0.02, 'x'); p.text(0.02, 0.5, 'y', rotation=90)", 1),
        ("ax.xaxis.set_label_text('x'); ax.twinx().set_ylabel('y')", 1),
        ("ax.annotate('x', (0.5, -0.1), xycoords='axes fraction'); plt.ylabel('y')", 1),
        ("p.suptitle('x'); ax.text(20, 0.1, 'y'); plt.ylabel('y')", 0.75),
        ("ax.set(xlabel='x', ylabel='y'); ax.axis('off')", 0.75),
    ],
)
def test_labels_count_wherever_they_are_seen(code, credit):
    assert judge("curve", drawn(f"ax.plot(t, f); {code}"), labels=True).credit == credit


@settings(max_examples=15)
@given(st.lists(st.integers(1, 58), max_size=6, unique=True), st.booleans())
def test_cutting_a_curve_into_calls_changes_nothing(cuts, is_right):
    ends = [0, *sorted(cuts), 59]
    scale = 1 if is_right else 1.05
    code = f"for a, b in zip({ends}, {ends[1:]}): ax.plot(t[a : b + 1], {scale} * f[a : b + 1])"
    assert judge("curve", drawn(code)).credit == is_right


def test_a_thousand_calls_are_judged_quickly():
    answers = drawn("for a in np.linspace(10, 30, 1000): ax.plot(a, bell(a), '.')")
    start = time.process_time()
    assert judge("curve", answers).credit == 1
    assert time.process_time() - start < 1


PLOT = """picture, ax = plt.subplots()
t = np.linspace(10, 30, 80)
plt.hist(sample, density=True)
plt.plot(t, np.exp(-(((t - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)))
plt.xlabel("x"); plt.ylabel("density")
"""
ENDINGS = {
    "display(plt.gcf()); plt.clf()": "correct",
    "display(picture); ax.cla(); ax.plot([1, 2])": "correct",
    "plt.show(); ax.cla()": "correct",
    "plt.show(); plt.clf(); plt.close()": "correct",
    "plt.clf()": "missing",
    "plt.clf(); plt.hist2d(sample, sample)": "held",
}


def test_a_provided_figure_is_no_answer_even_when_edited(built, tmp_path):
    activity, stub = "gaussian_poisson", "density_plot, ax = plt.subplots()"
    blank = solved(built, activity).answer(density_plot=stub)
    blank.replace("figsize=(10, 6)", "figsize=(12, 6)")
    late = solved(built, activity)
    plot = late.cells[late.place_of("density_plot")]["source"].replace("density_plot", "fig")
    late.answer(density_plot=stub).append(plot)
    results = grade(built, tmp_path, {"blank": blank, "late": late}, activity=activity)
    verdicts = {name: r["by_name"]["density_plot"]["verdict"] for name, r in results.items()}
    assert verdicts == {"blank": "missing", "late": "correct"}


def test_a_figure_counts_as_it_was_shown(tiny, tmp_path):
    notebooks = {f"s{i}": solved(tiny).answer(picture=PLOT + end) for i, end in enumerate(ENDINGS)}
    results = grade(tiny, tmp_path, notebooks)
    verdicts = [results[name]["by_name"]["picture"]["verdict"] for name in notebooks]
    assert verdicts == list(ENDINGS.values())
    assert results["s5"]["status"] == "needs_attention"
