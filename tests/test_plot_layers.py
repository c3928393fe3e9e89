"""Box plots, QQ plots, heat maps, grouped bars, error bars and panels, however they are drawn."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from statgrade import (
    QQ,
    Bars,
    Boxes,
    ErrorBars,
    GroupedBars,
    HeatMap,
    Histogram,
    Panels,
    Plot,
    Points,
    kinds,
)
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases
from statgrade.inspection.drawings import watch_figures
from statgrade.inspection.namespace import LocalAnswers

plt.switch_backend("agg")
rng = np.random.default_rng(5)
df = pd.DataFrame({"day": rng.choice(["Thu", "Fri", "Sat"], 150), "sex": rng.choice([*"FM"], 150)})
df["bill"] = rng.gamma(4, 3, 150) + df.day.map({"Thu": 0, "Fri": 3, "Sat": 8})
df["tip"] = 0.15 * df.bill + rng.gamma(2, 0.5, 150)
df["size"] = 6 - df.tip + rng.normal(0, 1, 150)
df["wait"] = rng.normal(10, 3, 150)
by_day = df.groupby("day").bill
groups = {day: values.to_numpy() for day, values in by_day}
days, means, se = list(groups), by_day.mean(), by_day.sem()
numbers = df[["bill", "tip", "size", "wait"]]
corr, counts = numbers.corr(), pd.crosstab(df.day, df.sex)
shares = pd.crosstab(df.day, df.sex, normalize="index")
confusion = np.array([[50, 7], [12, 31]])
bill, ranks = np.sort(df.bill), np.arange(1, 151)
upper = np.triu(np.ones((4, 4), bool))
NAMES = {**globals(), "sns": sns, "sm": sm, "z": stats.norm.ppf((ranks - 0.5) / 150)}
LAYERS = {
    "boxes": Boxes(by_day),
    "box": Boxes(df.bill),
    "crossed": Boxes(df.groupby(["day", "sex"]).bill),
    "qq": QQ(df.bill),
    "qq_expon": QQ(df.bill, stats.expon),
    "corr": HeatMap(corr),
    "counts": HeatMap(counts),
    "confusion": HeatMap(confusion),
    "grouped": GroupedBars(counts),
    "shares": GroupedBars(shares),
    "se": ErrorBars(means, se),
    "interval": ErrorBars(means, 1.96 * se),
    "panels": Panels(Histogram(df.bill, density=True), [Points(df.bill, df.tip)]),
    "facets": Panels(*map(Histogram, groups.values()), titles=days),
}
BY_HAND = """
for i, v in enumerate(groups.values()):
    low, q1, q2, q3, high = np.percentile(v, [0, 25, 50, 75, 100], method="hazen")
    ax.bar(i, q3 - q1, bottom=q1); ax.vlines(i, low, high); ax.hlines(q2, i - 0.4, i + 0.4, "w")
ax.set_xticks(range(3), days)"""
TWO, THREE = "p, (a, b) = plt.subplots(1, 2); ", "p, axes = plt.subplots(2, 2)\n"
TICKS = "; ax.set_xticks(range(4), corr.columns); ax.set_yticks(range(4), corr.columns)"
RIGHT = {
    "boxes": [
        "ax.boxplot(groups.values(), tick_labels=days)",
        "ax.boxplot(groups.values(), orientation='horizontal', notch=True, whis=(5, 95))",
        "ax.boxplot(groups.values(), patch_artist=True, whis=(0, 100), showmeans=True)",
        "df.boxplot('bill', by='day', ax=ax)",
        "df.pivot(columns='day', values='bill').plot.box(ax=ax)",
        "sns.boxplot(df, x='day', y='bill'); sns.stripplot(df, x='day', y='bill')",
        "sns.boxplot(df, y='day', x='bill', hue='day', fill=False, showfliers=False)",
        "sns.boxplot(df, x='day', y='bill', log_scale=True, notch=True)",
        "p = sns.catplot(df, y='bill', col='day', kind='box')",
        "ax.boxplot(groups.values(), tick_labels=['Friday', 'Saturday', 'Thursday'])",
        BY_HAND,
    ],
    "box": ["ax.boxplot(df.bill)", "sns.boxplot(x=df.bill, whis=3)"],
    "crossed": [
        "sns.boxplot(df, x='day', y='bill', hue='sex')",
        "sns.boxplot(df, y='sex', x='bill', hue='day', gap=0.1)",
        "df.boxplot('bill', by=['sex', 'day'], ax=ax)",
    ],
    "qq": [
        "stats.probplot(df.bill, plot=ax)",
        "sm.qqplot(df.bill, line='s', ax=ax)",
        "sm.qqplot(df.bill, fit=True, line='45', ax=ax)",
        "sm.ProbPlot(df.bill).qqplot(ax=ax, swap=True)",
        "ax.scatter(stats.zscore(bill), z)",
        "ax.plot(stats.norm.ppf((ranks - 3 / 8) / 150.25, bill.mean(), bill.std()), bill, '.')",
        "q = np.arange(1, 100) / 100; ax.scatter(stats.norm.ppf(q), np.quantile(bill, q))",
        "ax.scatter(stats.norm.ppf(df.bill.rank() / 151), df.bill)",
    ],
    "qq_expon": ["stats.probplot(df.bill, dist='expon', plot=ax)"],
    "corr": [
        "sns.heatmap(corr, annot=True)",
        "sns.heatmap(corr.round(2), mask=upper)",
        "sns.heatmap(corr.iloc[1:, :-1], mask=~np.tril(np.ones((3, 3), bool)))",
        "sns.heatmap(corr.iloc[[2, 0, 3, 1], ::-1])",
        "sns.heatmap(corr.to_numpy(), mask=upper)",
        "sns.heatmap(df[['wait', 'tip', 'bill', 'size']].assign(n=ranks).corr())",
        "p.colorbar(ax.imshow(corr))" + TICKS,
        "ax.matshow(np.where(upper, corr, np.nan))",
        "ax.pcolormesh(corr)",
        "ax.pcolor(corr.columns, corr.index, corr)",
        "p = sns.clustermap(corr)",
    ],
    "counts": ["sns.heatmap(counts)", "sns.heatmap(counts.T.iloc[::-1])", "ax.imshow(counts.T)"],
    "confusion": ["sns.heatmap(confusion, xticklabels=['no', 'yes'], yticklabels=['no', 'yes'])"],
    "grouped": [
        "counts.plot.bar(ax=ax)",
        "counts.T.plot.barh(ax=ax, stacked=True)",
        "sns.countplot(df, x='day', hue='sex')",
        "sns.histplot(df, x='day', hue='sex', multiple='dodge', shrink=0.8)",
        "for i, s in enumerate('MF'): ax.bar(np.arange(3) + 0.4 * i, counts[s], 0.4, label=s)\n"
        "ax.set_xticks(np.arange(3) + 0.2, days); ax.legend()",
        "counts.rename(columns={'F': 'women', 'M': 'guys'}).plot.bar(ax=ax)",
    ],
    "se": [
        "ax.errorbar(days, means, se, fmt='o', capsize=4)",
        "ax.barh(days, means, xerr=se)",
        "means.sort_values().plot.bar(yerr=se, ax=ax)",
        "sns.barplot(df, x='day', y='bill', errorbar='se', capsize=0.2)",
        "sns.pointplot(df, y='day', x='bill', errorbar='se')",
        "ax.vlines(days, means - se, means + se)",
        "for d in days: ax.plot([d, d], [means[d] - se[d], means[d] + se[d]])",
    ],
    "interval": ["ax.errorbar(days, means, 2 * se)"],
    "panels": [
        TWO + "a.hist(df.bill, density=True); b.scatter(df.bill, df.tip)",
        THREE + "axes[1, 1].hist(bill, 7, density=True)\n"
        "df.plot('bill', 'tip', 'scatter', ax=axes[0, 0])",
    ],
    "facets": ["p = sns.displot(df, x='bill', row='day')", "p = df.hist('bill', by='day')[0, 0]"],
}
# The layer asked for, the code, and the cause that is named.
WRONG = [
    ("boxes", "ax.boxplot(groups.values(), tick_labels=days[::-1])", "wrong_labels"),
    ("boxes", "ax.boxplot(df.bill)", "groups_pooled"),
    ("boxes", "sns.boxplot(df[df.day != 'Sat'], x='day', y='bill')", "group_missing"),
    (
        "boxes",
        "ax.boxplot([[*groups['Fri'], np.nan], groups['Sat'], groups['Thu']])",
        "group_missing",
    ),
    ("boxes", "ax.boxplot(groups.values(), whis=0.2)", "whiskers"),
    ("boxes", "sns.boxplot(x=df.day, y=np.log(df.bill))", "logarithm"),
    ("boxes", "sns.boxplot(x=df.day, y=df.bill * 0.8)", "other_units"),
    ("boxes", "sns.boxplot(df, x='day', y='wait')", ""),
    ("boxes", "sns.boxplot(df[:110], x='day', y='bill')", "other_rows"),
    ("boxes", "sns.boxplot(df, x='sex', y='bill')", "other_groups"),
    ("boxes", "ax.bar(days, means, yerr=se, capsize=5)", "layer_missing"),
    ("boxes", "sns.violinplot(df, x='day', y='bill')", "layer_missing"),
    (
        "crossed",
        "sns.boxplot(x=df.day, y=df.bill, hue=df.sex.map({'F': 'M', 'M': 'F'}))",
        "wrong_labels",
    ),
    ("qq", "ax.scatter(z, df.bill)", "sample_unsorted"),
    ("qq", "ax.scatter(ranks / 151, bill)", "positions_for_quantiles"),
    ("qq", "ax.scatter(np.sort(rng.normal(size=150)), bill)", "draws_for_quantiles"),
    ("qq", "stats.probplot(df.bill, dist=stats.t(5), plot=ax)", "other_quantiles"),
    ("qq", "stats.probplot(df.wait, plot=ax)", "other_sample"),
    ("qq", "stats.probplot(np.log(df.bill), plot=ax)", "logarithm"),
    ("qq", "stats.probplot(df.bill[:90], plot=ax)", "part_of_the_data"),
    ("qq", "sm.ProbPlot(df.bill, fit=True).ppplot(ax=ax)", "pp_plot"),
    ("qq", "ax.plot(z, bill.mean() + bill.std() * z)", "other_sample"),
    ("qq_expon", "stats.probplot(df.bill, plot=ax)", "other_quantiles"),
    ("corr", "sns.heatmap(numbers.cov())", "covariance"),
    ("corr", "sns.heatmap(corr.abs())", "sign_lost"),
    ("corr", "sns.heatmap(corr.iloc[:3, :3])", "cells_missing"),
    ("corr", "ax.imshow(corr.iloc[::-1, ::-1])" + TICKS, "wrong_labels"),
    ("corr", "sns.heatmap(numbers.corr('spearman'))", ""),
    ("corr", "sns.heatmap(numbers)", ""),
    ("corr", "ax.scatter(df.bill, df.tip)", "layer_missing"),
    ("counts", "sns.heatmap(shares)", "shares_for_counts"),
    ("confusion", "ax.imshow(confusion + [[-1, 1], [0, 0]])", ""),
    ("grouped", "counts.plot.bar(ax=ax); ax.legend(['M', 'F'])", "wrong_labels"),
    ("grouped", "counts.F.plot.bar(ax=ax)", "group_missing"),
    ("grouped", "shares.plot.bar(ax=ax)", "shares_for_counts"),
    ("shares", "sns.countplot(df, x='day', hue='sex')", "counts_for_shares"),
    ("shares", "(counts / counts.sum()).plot.bar(ax=ax)", "shares_of_other_total"),
    ("shares", "(100 * shares).plot.bar(ax=ax)", "percent"),
    ("se", "ax.errorbar(days, means, by_day.std())", "error_bars_long"),
    ("se", "sns.barplot(df, x='day', y='bill', n_boot=200, seed=1)", "error_bars_long"),
    ("se", "ax.errorbar(days, means, [means - se, means + se])", "ends_for_lengths"),
    ("se", "ax.errorbar(days, by_day.median(), se)", "error_bars_moved"),
    ("se", "ax.errorbar(days[::-1], means, se)", "wrong_labels"),
    ("se", "ax.bar(days, means)", "layer_missing"),
    ("interval", "ax.errorbar(days, means, 1.645 * se)", "error_bars_short"),
    ("panels", "ax.hist(bill, density=True); ax.twinx().scatter(df.bill, df.tip)", "panels_merged"),
    ("panels", "ax.hist(bill, density=True)", "panel_missing"),
    ("panels", TWO + "a.scatter(df.bill, df.tip); b.hist(bill)", "histogram_scale"),
    ("panels", TWO + "a.scatter(df.tip, df.bill); b.hist(bill, density=True)", "swapped"),
    (
        "facets",
        THREE + "for a, d, t in zip(axes.flat, days, days[::-1]):"
        " a.hist(groups[d]); a.set_title(t)",
        "wrong_titles",
    ),
]
HELD = [
    ("confusion", "sns.heatmap(confusion.T)", "exchanged"),
    ("interval", "sns.barplot(df, x='day', y='bill', n_boot=200, seed=2)", "lopsided"),
    ("corr", "ax.imshow(plt.cm.viridis(corr))", "plot"),
]


def drawn(code, names=NAMES):
    """The answers of a notebook that runs this code after the stub of the plot `p`."""
    watch_figures()
    names = dict(names, rng=np.random.default_rng(0))
    exec(f"p, ax = plt.subplots()\n{code}", names)
    plt.close("all")
    return LocalAnswers(names, ["p"])


def judge(layer, answers):
    return kinds.Figure().judge("p", answers, Cases(Plot(LAYERS[layer], labels=False)))


@pytest.mark.parametrize(("layer", "code"), [(n, code) for n in RIGHT for code in RIGHT[n]])
def test_any_way_of_drawing_passes(layer, code):
    answers, kind = drawn(code), kinds.Figure()
    mark = judge(layer, answers)
    assert mark.verdict == "correct", mark.message
    assert kind.check_form("p", answers, kind.outline(Plot(LAYERS[layer], labels=False))) is None


@pytest.mark.parametrize(("layer", "code", "mistake"), WRONG)
def test_a_wrong_plot_fails_and_is_told_only_its_true_cause(layer, code, mistake):
    mark = judge(layer, drawn(code))
    assert (mark.mistake, mark.hold) == (mistake, None), mark.message
    assert mark.credit <= 0.5


@pytest.mark.parametrize(("layer", "code", "cause"), HELD)
def test_what_may_be_right_is_held(layer, code, cause):
    mark = judge(layer, drawn(code))
    assert (mark.verdict, mark.hold.cause) == ("held", cause)


def test_short_error_bars_about_right_markers_are_wrong():
    plot = Plot(Bars(means), LAYERS["se"], labels=False)
    answers = drawn("ax.errorbar(days, means, 0.8 * se, fmt='o')")
    assert kinds.Figure().judge("p", answers, Cases(plot)).mistake == "error_bars_short"


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(1, 5), min_size=1), min_size=1, max_size=4), st.booleans())
def test_boxes_of_tied_values_are_read_however_flat(ratings, sideways):
    code = f"ax.boxplot({ratings}, orientation={'horizontal' if sideways else 'vertical'!r})"
    answers = drawn(code)
    for shift, verdict in ((0, "correct"), (5, "wrong")):
        plot = Plot(Boxes([np.add(group, shift) for group in ratings]), labels=False)
        assert kinds.Figure().judge("p", answers, Cases(plot)).verdict == verdict


def test_the_one_wrong_group_is_named():
    code = "ax.errorbar(days, means, se * [1, 2, 1])"
    assert judge("se", drawn(code)).message.endswith("Look at “Sat”.")


@pytest.mark.parametrize("layer", LAYERS)
def test_the_audit_can_imitate_each_layer(layer):
    answers = kinds.Figure().imitate("p", None, lambda: Plot(LAYERS[layer]))
    assert judge(layer, answers).verdict == "correct"


@pytest.mark.parametrize(
    "make",
    [
        lambda: Boxes({"a": [np.nan]}),
        lambda: Boxes([[1, 2], [3, 4]], labels=["a"]),
        lambda: ErrorBars([1, 2, 3], [1, 2]),
        lambda: HeatMap([1, 2, 3]),
        lambda: Panels(Histogram([1, 2])),
        lambda: Panels(Histogram([1, 2]), Histogram([])),
        lambda: QQ([1, 1, 1, 1, 1]),
    ],
)
def test_a_layer_that_asks_for_nothing_clear_is_refused(make):
    with pytest.raises(FormError):
        Plot(make())
