"""A legend may be absent or in any words, but it may not swap the names of the series."""

import pytest
from test_plot_layers import NAMES, drawn

from statgrade import Curve, Drawn, Histogram, Plot, Points, kinds
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases

T = "t = np.linspace(0, 3, 50)\n"
LINES = T + "ax.plot(t, t**2, label={!r}); ax.plot(t, np.sin(t), label={!r}); ax.legend()"
FIGURES = [
    LINES,
    T + "ax.plot(t, t**2, 'k-'); ax.plot(t, np.sin(t), 'k--'); p.legend([{!r}, {!r}])",
    T + "pd.DataFrame({{{!r}: t**2, {!r}: np.sin(t)}}, t).plot(ax=ax)",
    T + "sns.lineplot(x=[*t, *t], y=[*t**2, *np.sin(t)], hue=np.repeat([{!r}, {!r}], 50))",
    "sns.scatterplot(df, x='bill', y='tip', hue=df.sex.map(dict(F={!r}, M={!r})))",
    "ax.hist(df.bill, label={!r}); ax.hist(df.wait, alpha=0.5, label={!r}); ax.legend()",
]


def judge(plot, code):
    return kinds.Figure().judge("p", drawn(code), Cases(plot))


def authors(code):
    with Drawn() as figure:
        exec(f"p, ax = plt.subplots()\n{code}", dict(NAMES))
    return figure.plot()


@pytest.mark.parametrize("code", FIGURES)
def test_swapped_names_are_seen_however_they_are_drawn(code):
    plot = authors(code.format("A, placebo", "B, drug"))
    assert judge(plot, code.format("placebo", "drug")).credit == 1
    mark = judge(plot, code.format("drug", "placebo"))
    assert (mark.mistake, mark.credit) == ("legend_swapped", 0.5)


@pytest.mark.parametrize(
    ("names", "entries", "credit"),
    [
        (("A, placebo", "B, drug"), ("posterior_b", "posterior_a"), 0.5),
        (("n = 10", "n = 100"), ("100 draws, n", "n=10"), 0.5),
        (("spam", "not spam"), ("first", "second"), 1),
        (("A, placebo", "B, drug"), ("no drug", "not placebo"), 1),
        (("A, placebo", "B, drug"), ("drug withheld", "a treated patient"), 1),
        (("A, placebo", "B, drug"), ("Beta(a, b), control", "Beta(a, b), treated"), 1),
        (("sample mean", "true value"), ("estimated value", "population mean"), 1),
        (("the model", "at random"), ("at each cut", "the diagonal"), 1),
    ],
)
def test_only_a_clear_swap_costs_marks(names, entries, credit):
    assert judge(authors(LINES.format(*names)), LINES.format(*entries)).credit == credit


def test_no_legend_is_needed():
    code = LINES.format("B", "A").removesuffix("ax.legend()")
    assert judge(authors(LINES.format("A", "B")), code).credit == 1


def test_each_layer_needs_a_name_if_any_has_one():
    with pytest.raises(FormError, match="differ in number"):
        Plot(Curve(abs, (0, 1)), names=["A", "B"])


@pytest.mark.parametrize(
    ("layer", "code"),
    [
        ("Points(np.log(df.bill), np.log(df.tip))", "ax.scatter(df.bill, df.tip)"),
        ("Points(df.bill, np.log10(df.tip))", "ax.scatter(df.bill, df.tip)"),
        ("Histogram(np.log(df.bill))", "ax.hist(df.bill)"),
    ],
)
def test_values_in_the_place_of_their_logarithms_are_named(layer, code):
    plot = Plot(eval(layer, NAMES | {"Points": Points, "Histogram": Histogram}), labels=False)
    assert judge(plot, code).mistake == "no_logarithm"
