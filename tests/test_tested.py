"""An author's own test: what it may return, the form that it is given, and its faults."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from statgrade import Meets, Tested
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases
from statgrade.inspection.namespace import LocalAnswers
from statgrade.kinds.base import Context


def judge_of(reference):
    kind = Tested()
    expected = kind.expect(reference, Context([], [], None, nullcontext))
    kind.validate(expected)
    return lambda found: kind.judge("x", LocalAnswers({"x": found}), Cases(expected))


def judge(example, test, found):
    return judge_of(lambda: Meets(example, test))(found)


def asserts(n):
    # As `assert` would, if pytest did not add to its message.
    if n <= 50:
        raise AssertionError("Too few")
    if n >= 100:
        raise AssertionError
    np.testing.assert_allclose(n, 64, atol=10)


@pytest.mark.parametrize(
    ("test", "found", "credit", "told"),
    [
        (lambda n: np.bool_(n > 50), 70, 1, "`x` is 70."),
        (lambda n: n > 50, 40, 0, "does not meet"),
        (lambda n: n > 50 or "Too few", 40, 0, "`x` is 40. Too few."),
        (lambda n: min(1, n / 60), 30, 0.5, "does not meet"),
        (lambda n: (1 if n < 99 else 0.25, "Wasteful."), 500, 0.25, "Wasteful."),
        (lambda n: (n > 50, "Too few."), 70, 1, "`x` is 70."),
        (asserts, 70, 1, "`x` is 70."),
        (asserts, 40, 0, "Too few."),
        (asserts, 400, 0, "does not meet"),
        (asserts, 90, 0, "does not meet"),
    ],
)
def test_what_a_test_may_return(test, found, credit, told):
    mark = judge(64, test, found)
    assert mark.credit == credit and not mark.hold
    assert told in mark.message
    assert "64" not in mark.message and not mark.hint
    assert credit < 1 or mark.message == told


TABLE = pd.DataFrame({"unit": [1, 2], "arm": ["a", "b"]})


@pytest.mark.parametrize(
    ("example", "found", "given"),
    [
        (64, np.ceil(63.2), 64),
        (64, pd.Series([70]), 70),
        (0.5, 1, 1.0),
        (True, np.True_, True),
        ((10, 0.5), np.array([20, 1]), (20, 1.0)),
        ([1, 2], np.array([3.0, 4, 5]), [3, 4, 5]),
        ([1, 2], (3.5, 4), [3.5, 4.0]),
        (["a", "b"], pd.Index(["c"]), ["c"]),
        ({1, 2}, range(3), {0, 1, 2}),
        (np.ones(2), [1, 2, 3], np.array([1.0, 2, 3])),
        (np.ones(2), pd.DataFrame({"x": [1, 2]}), np.array([1.0, 2])),
        (np.eye(2), [[1, 2], [3, 4]], np.array([[1.0, 2], [3, 4]])),
        ({"n": 1}, pd.Series({"N": 4}), {"n": 4}),
        (pd.Series({"a": 1.5}), {"a": 2.5}, pd.Series({"a": 2.5})),
        (TABLE, {"Unit": [1, 2], "Arm": ["a", "b"]}, TABLE),
    ],
)
def test_the_value_has_the_form_of_the_example(example, found, given):
    seen = []
    assert judge(example, seen.append, found).verdict == "correct"
    assert type(seen[-1]) is type(given) and repr(seen[-1]) == repr(given)


@pytest.mark.parametrize(
    ("example", "test", "found", "told"),
    [
        (64, bool, 63.77, "a whole number is wanted"),
        (64, bool, "64", "text"),
        (64, bool, [64, 65], "a single number"),
        (64, bool, True, "a number is wanted"),
        (64, bool, len, "function"),
        (0.5, bool, np.nan, "finite"),
        (0.5, bool, np.inf, "finite"),
        ((1, 2), bool, (1, 2, 3), "2 things"),
        ([1.0], bool, [], "empty"),
        ([1.0], bool, 1.0, "a list"),
        ([1.0, 2.0], lambda x: x[0] < x[1], [1.0], "should be 2 numbers"),
        (TABLE, lambda t: t.arm.nunique() == 2, TABLE[["unit"]], "no column called 'arm'"),
        (TABLE, lambda t: True, 3, "a table is wanted"),
    ],
)
def test_another_form_is_told(example, test, found, told):
    mark = judge(example, test, found)
    assert mark.verdict == "wrong" and told in mark.message


def spins(n):
    while n != 64:
        pass
    return True


@pytest.mark.parametrize(
    "test",
    [
        lambda n: 1 / n > 0,
        lambda n: n == 64 or None,
        lambda n: n == 64 or 7,
        lambda n: n == 64 or np.nan,
        lambda n: n == 64 or exit(),
        lambda n: n == 64 or time.sleep(60),
        spins,
    ],
)
def test_a_test_that_breaks_holds_the_answer(test, monkeypatch):
    monkeypatch.setattr("statgrade.kinds.tested.TEST_SECONDS", 0.2)
    mark = judge(64, test, 0)
    assert mark.verdict == "held" and mark.hold.cause == "test"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_a_huge_value_cannot_use_up_the_memory():
    assert judge(64, lambda n: np.empty(n).size > 0, 4 * 10**8).hold.subject == "MemoryError"


def test_a_test_is_stopped_where_workers_are_threads(monkeypatch):
    monkeypatch.setattr("statgrade.kinds.tested.TEST_SECONDS", 0.2)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(judge, 64, spins, 0).result(30).hold.subject == "TimeoutError"


def test_one_answer_cannot_change_the_test_for_the_next():
    def reference():
        rng = np.random.default_rng(1)
        return Meets(1.0, lambda x: x == 1 or rng.random())

    judge = judge_of(reference)
    assert judge(2.0).credit == judge(3.0).credit > 0


@pytest.mark.parametrize(
    ("made", "told"),
    [
        (Meets(40, asserts), "does not meet its own test: Too few"),
        (Meets(40, lambda n: 0.5), "does not meet"),
        (Meets(0, lambda n: 1 / n), "ZeroDivisionError"),
        (Meets(len, bool), "not data"),
        (64, "Meets"),
    ],
)
def test_the_example_must_meet_the_test(made, told):
    with pytest.raises(FormError, match=told):
        judge_of(lambda: made)
