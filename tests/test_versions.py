"""A name from another release of a library is told apart from a typo."""

import sys

import pytest

from statgrade.inspection.versions import needed_version

SET_UP = """
import math, statistics
import matplotlib.pyplot as plt, numpy as np, pandas as pd, scipy
from scipy import stats
df = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
"""
NEEDS = {
    "an older numpy": [
        "np.float(1)",
        "np.NaN",
        "np.product([1])",
        "np.math.factorial(3)",
        "np.ones(2).ptp()",
        "from numpy import alltrue",
        "np.histogram([1], normed=True)",
    ],
    "an older pandas": [
        "df.append(df)",
        "df.a.iteritems()",
        "df.groupby('a').mad()",
        "df.sum(level=0)",
        "df.to_csv(line_terminator='')",
        "pd.read_csv('x', error_bad_lines=False)",
        "import pandas.util.testing",
    ],
    "a newer pandas": ["pd.col('a')", "df.groupby('a').kurt()"],
    "an older scipy": ["stats.binom_test(1, 2)", "from scipy.integrate import simps", "scipy.sqrt"],
    "a newer scipy": [
        "stats.quantile([1], 0.5)",
        "stats.f_oneway([1, 2], [2, 4], equal_var=False)",
    ],
    "an older matplotlib": ["plt.stem([1], use_line_collection=True)"],
    "an older seaborn": ["import seaborn; seaborn.factorplot()"],
    "an older scikit-learn": [
        "from sklearn.datasets import load_boston",
        "from sklearn.metrics import mean_squared_error as f; f([1], [1], squared=False)",
        "from sklearn.preprocessing import OneHotEncoder; OneHotEncoder(sparse=False)",
    ],
    "": [
        "np.meen([1])",
        "np.ones(2).append(1)",
        "np.mean([1], axes=0)",
        "df.apend(df)",
        "df.height",
        "[1].mad()",
        "None.append(1)",
        "stats.norm.cfd(0)",
        "statistics.mean([1], axis=0)",
        "statistics.pi",
        "from scipy.stats import normal",
        "import nunpy",
        "1 + 'a'",
        "def histogram(x): pass\nhistogram([1], normed=True)",
        "raise AttributeError",
        "raise ImportError(3)",
    ],
}
if sys.version_info < (3, 12):
    NEEDS["a newer Python"] = ["math.sumprod([1], [1])", "from itertools import batched"]


@pytest.mark.parametrize(
    ("code", "version"), [(code, version) for version in NEEDS for code in NEEDS[version]]
)
def test_the_release_that_code_needs(code, version):
    with pytest.raises((AttributeError, ImportError, TypeError)) as caught:
        exec(SET_UP + code, {"__name__": "__main__"})
    assert needed_version(caught.value) == version
