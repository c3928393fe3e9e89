"""Seeded property tests: comparison, the boundary with the child, and reading notebooks."""

import json
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import get_args

import msgspec
import numpy as np
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from statgrade import Bars, Curve, Histogram, Plot, Points, kinds
from statgrade.collect.notebook import Cell, read_notebook
from statgrade.compare.equality import matches
from statgrade.compare.marks import Cases, Form, Meaning
from statgrade.errors import UnreadableError
from statgrade.files import file_stem
from statgrade.inspection.distributions import LEVELS, FrozenDistribution
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import from_plain, normalise, to_plain
from statgrade.inspection.statements import split_cell
from statgrade.kinds.plot import Described
from statgrade.sandbox import protocol as wire

sizes = st.floats(1e-9, 1e9)
reals = st.builds(lambda size, sign: size * sign, sizes, st.sampled_from([1, -1]))
scalars = (
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.text(max_size=4)
)
shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
numeric = arrays.arrays(st.sampled_from([float, int, bool]), shapes)
anything = st.recursive(
    scalars | numeric | st.just(...) | st.frozensets(scalars, max_size=2),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.tuples(inner, inner),
        st.dictionaries(scalars, inner, max_size=3),
        st.lists(inner, max_size=3).map(lambda items: pd.Series(items, dtype=object)),
        st.lists(st.tuples(scalars, scalars), max_size=2).map(pd.DataFrame),
    ),
    max_leaves=6,
)
TAGS = "array series table dict set list tuple law other blank f i b O M"
plainish = st.recursive(
    scalars | st.sampled_from(TAGS.split()),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=14,
)
REFERENCES = [
    0.25,
    7,
    True,
    "red",
    (1.5, 2.5),
    np.array([1.5, 2.5, 3.5]),
    np.array([[1.5, 2.5], [3.5, 4.5]]),
    (np.array([1.5, 2.5]), 3.5),
    {"a": 1.5, "b": 2.5},
    pd.Series([1.5, 2.5], ["a", "b"]),
    pd.DataFrame([[1.5, 2.5], [3.5, 4.5]], ["a", "b"], ["c", "d"]),
    FrozenDistribution(tuple(np.arange(len(LEVELS) + 2) + 0.5)),
]


@given(reals, st.integers(3, 15))
def test_rounding_to_three_or_more_figures_passes(x, figures):
    assert matches(float(f"{x:.{figures}g}"), x, Form())


@given(reals, st.floats(0.0051, 10), st.sampled_from([1, -1]))
def test_an_error_beyond_any_rounding_fails(x, error, sign):
    assume(abs(x) * error > 1e-11)
    assert not matches(x * (1 + sign * error), x, Form())


@given(st.floats(1.0001, 9.999), st.integers(30, 30_000))
def test_dividing_by_n_minus_one_fails_however_close(sigma, n):
    found = sigma * (n / (n - 1)) ** 0.5
    assume(abs(found * 1e4 - round(found * 1e4)) > 1e-3)
    assert not matches(found, sigma, Form())


@given(st.floats(1e-300, 1e-3))
def test_a_tiny_probability_is_judged_relatively(p):
    assert not any(matches(wrong, p, Form("probability")) for wrong in (0.0, 2 * p, p / 2))


@given(st.integers(0, 10**11))
def test_counts_are_exact(n):
    assert matches(float(n), n, Form())
    assert not matches(n + 1, n, Form())


@given(reals)
def test_the_form_of_a_number_does_not_matter(x):
    forms = [
        np.float64(x),
        np.array(x),
        np.array([[x]]),
        pd.Series([x], ["a"]),
        Fraction(x),
        Decimal(x),
    ]
    assert all(matches(normalise(form), x, Form()) for form in forms)


@given(st.lists(reals, min_size=2, max_size=6), st.randoms(use_true_random=False))
def test_the_form_of_a_sequence_does_not_matter(values, random):
    expected = np.array(values)
    labelled = pd.Series(values, [f"row {i}" for i in range(len(values))])
    shuffled = labelled[random.sample(list(labelled.index), len(values))]
    forms = [
        values,
        tuple(values),
        iter(values),
        expected[:, None],
        labelled,
        dict(enumerate(values)),
    ]
    assert all(matches(normalise(form), expected, Form()) for form in forms)
    assert all(
        matches(normalise(form), labelled, Form()) for form in (shuffled, dict(shuffled), values)
    )


@settings(max_examples=250)
@given(anything, st.sampled_from(get_args(Meaning)))
def test_any_answer_gets_a_mark(found, meaning):
    found = normalise(found)
    for reference in REFERENCES:
        paired = np.shape(reference)[-1:] == (2,) if isinstance(reference, np.ndarray) else False
        form = Form(meaning if meaning != "interval" or paired else "number")
        mark = kinds.Value(form).judge("x", LocalAnswers({"x": found}), Cases(reference))
        assert mark.message
        assert len(mark.message) < 5000
    assert (
        kinds.Choice(options=["yes", "no"])
        .judge("x", LocalAnswers({"x": found}), Cases("yes"))
        .message
    )
    plot = Plot(Histogram([1, 2, 3]), Curve(np.sqrt, (0, 1)), Points([1, 2], [3, 4]), Bars([1, 2]))
    marks = [found, (found, "line", False, 0, "", found)]
    described = {"panels": [marks, found], "unlabelled": found}
    assert kinds.Figure().judge("x", Described([found, described]), Cases(plot)).credit == 0


@given(anything)
def test_plain_data_survives_the_trip_from_the_child(value):
    plain = to_plain(value)
    sent = wire.decode(msgspec.msgpack.encode(wire.Inspected(plain)), wire.Inspected)
    assert repr(sent.value) == repr(plain)
    once = from_plain(sent.value)
    assert repr(to_plain(normalise(once))) == repr(to_plain(once))


@settings(max_examples=400)
@given(plainish)
def test_forged_data_is_rebuilt_or_refused(plain):
    try:
        value = from_plain(plain)
    except ValueError:
        return
    assert (
        kinds.Value(Form())
        .judge("x", LocalAnswers({"x": value}), Cases(np.array([1.5, 2.5])))
        .message
    )


@given(anything, st.data())
def test_a_damaged_reply_is_read_or_refused(value, data):
    payload = bytearray(msgspec.msgpack.encode(wire.Inspected(to_plain(value))))
    payload[data.draw(st.integers(0, len(payload) - 1))] = data.draw(st.integers(0, 255))
    with suppress(ValueError):
        reply = wire.decode(bytes(payload), wire.Inspected)
        assert isinstance(reply, wire.Inspected)
        from_plain(reply.value)


cells = st.lists(st.tuples(st.booleans(), st.text().filter(lambda t: "\r" not in t)), max_size=4)


@given(
    cells,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_a_notebook_reads_the_same_however_it_was_saved(sources, encoding, line_end, as_lines):
    stored = []
    for is_code, text in sources:
        text = text.replace("\n", line_end)
        source = text.splitlines(keepends=True) if as_lines else text
        stored.append({"cell_type": "code" if is_code else "markdown", "source": source})
    data = json.dumps({"cells": stored}, ensure_ascii=False).encode(encoding)
    assert read_notebook(data).cells == tuple(Cell(c, t.rstrip()) for c, t in sources if t.strip())


documents = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["cells", "source", "cell_type"]), inner)
    ),
)


@settings(max_examples=300)
@given(st.binary(max_size=40) | documents.map(lambda document: json.dumps(document).encode()))
def test_any_file_is_read_or_refused_with_a_cause(data):
    try:
        assert all(isinstance(cell.source, str) for cell in read_notebook(data).cells)
    except UnreadableError as error:
        assert str(error).startswith(("is ", "has ", "holds "))


@given(st.text("ab=(1):'\n %!?#\\é\f", max_size=25))
def test_an_answer_survives_whatever_follows_it_in_its_cell(junk):
    statements = split_cell(f"answer = 'é' * 2\n\npass\n{junk}")
    assert statements[0].source == "answer = 'é' * 2"


@given(st.text(), st.text())
def test_file_names_are_safe_and_distinct(one, other):
    assert not set(file_stem(one)) & set('/\\:*?"<>|\0\n')
    assert not file_stem(one).startswith((".", "-"))
    assert len(file_stem(one).encode()) <= 240
    assert (file_stem(one) == file_stem(other)) == (one == other)
