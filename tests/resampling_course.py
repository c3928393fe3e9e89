"""A small course whose answers are drawn at random."""

from support import Notebook

GRADER = """
import numpy as np

from statgrade import Activity, Histogram, Plot, RandomValue

activity = Activity("Resampling")


@activity.given
def x():
    return np.random.default_rng(1).gamma(3, 4, 40).round(1)


@activity.given
def y():
    return np.random.default_rng(2).gamma(3, 4, 30).round(1) - 5.5


@activity.question(RandomValue(), points=1)
def boot(x, rng):
    return rng.choice(x, size=(2000, len(x))).mean(axis=1)


@activity.question(RandomValue(), points=1)
def ci(boot, rng):
    return np.percentile(boot, [2.5, 97.5])


@ci.mistake("That is the range of the data.", credit=0.25)
def of_the_data(x):
    return np.percentile(x, [2.5, 97.5])


@activity.question(RandomValue(), points=1)
def se(boot, rng):
    return np.std(boot, ddof=1)


@activity.plot(points=1)
def picture(boot):
    return Plot(Histogram(boot), labels=False)


@activity.value(points=1)
def observed(x, y):
    return x.mean() - y.mean()


@activity.question(RandomValue(), points=1)
def p(x, y, observed, rng):
    mixed = rng.permuted(np.tile(np.concatenate([x, y]), (2000, 1)), axis=1)
    null = mixed[:, : len(x)].mean(axis=1) - mixed[:, len(x) :].mean(axis=1)
    return np.mean(np.abs(null) >= abs(observed))


@activity.question(RandomValue(), points=1)
def reject(p, rng):
    return p < 0.01


@activity.choice(points=1, options=["chance", "real"])
def verdict(p):
    return "real" if p < 0.01 else "chance"


@activity.question(RandomValue(), points=1)
def median_ci(x, rng):
    return np.percentile(np.median(rng.choice(x, (2000, len(x))), axis=1), [2.5, 97.5])


@median_ci.also_accept
def basic(x, rng):
    return 2 * np.median(x) - median_ci(x, rng)[::-1]
"""
SOURCE = """
--- text
# Resampling
--- code
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from statgrade.preview import start

check, given = start("resampling")
x, y = given.x, given.y
rng = np.random.default_rng()
--- code
boot = rng.choice(x, size=(2000, len(x))).mean(axis=1)  # SOLUTION
--- code
check("boot")
--- code
ci = np.percentile(boot, [2.5, 97.5])  # SOLUTION
--- code
check("ci")
--- code
se = np.std(boot, ddof=1)  # SOLUTION
--- code
check("se")
--- code
picture, ax = plt.subplots()
ax.hist(boot)  # SOLUTION
--- code
check("picture")
--- code
observed = x.mean() - y.mean()  # SOLUTION
--- code
check("observed")
--- code
# BEGIN SOLUTION
mixed = rng.permuted(np.tile(np.concatenate([x, y]), (2000, 1)), axis=1)
null = mixed[:, : len(x)].mean(axis=1) - mixed[:, len(x) :].mean(axis=1)
# END SOLUTION
p = np.mean(np.abs(null) >= abs(observed))  # SOLUTION
--- code
check("p")
--- code
reject = p < 0.01  # SOLUTION
--- code
check("reject")
--- code
verdict = "chance"  # SOLUTION
--- code
check("verdict")
--- code
median_ci = np.percentile(np.median(rng.choice(x, (2000, 40)), axis=1), [2.5, 97.5])  # SOLUTION
--- code
check("median_ci")
--- code
check.all()
"""


def resampling_course(folder):
    (folder / "graders").mkdir(parents=True)
    (folder / "graders/resampling.py").write_text(GRADER)
    Notebook.from_text(SOURCE).write(folder / "solutions/resampling.ipynb")
    (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "a-private-seed-for-tests"\n')
    return folder
