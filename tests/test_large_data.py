"""Given data that is too long for data.json."""

import shutil
import subprocess
import sys
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Notebook, grade, lost, refusal, solved, statgrade, tiny_course

from statgrade.student.given import as_handed_out, dump_given, read_given

GRADER = """
import numpy as np
import pandas as pd
from statgrade import Activity

activity = Activity("Large")


@activity.given
def trips(rng):
    n = ROWS
    return pd.DataFrame({
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
        "stop": np.array(["Nord", "Süd", None], dtype=object)[rng.integers(0, 3, n)],
        "fare": rng.exponential(3, n),
    })


@activity.value(points=1)
def mean_fare(trips):
    return float(trips.fare[(trips.stop == "Süd") & (trips.day.dt.year == 2021)].mean())
"""
SOURCE = """\
--- text
# Large
--- code
from statgrade.preview import start

check, given = start("large")
trips = given.trips
--- code
mean_fare = trips.fare[(trips.stop == "Süd") & (trips.day.dt.year == 2021)].mean()  # SOLUTION
--- code
check("mean_fare")
"""


def large_course(folder, grader):
    tiny_course(folder)
    (folder / "graders/large.py").write_text(grader, "utf-8")
    Notebook.from_text(SOURCE).write(folder / "solutions/large.ipynb")
    return folder


@pytest.mark.slow
def test_a_table_of_100_mb_is_built_handed_out_and_graded(tmp_path):
    course = large_course(tmp_path / "course", GRADER.replace("ROWS", "3_800_000"))
    assert "hand out the zip" in statgrade("build", "large", cwd=course).stdout
    assert (course / "assignments/large/A1/data.bin").stat().st_size > 100e6
    assert [path.name for path in course.glob("dist/students/*")] == ["large-A1.zip"]

    work = solved(course, "large")
    with zipfile.ZipFile(course / "dist/students/large-A1.zip") as handout:
        handout.extractall(tmp_path / "laptop")
    code = "\n".join(cell["source"] for cell in work.cells if cell["cell_type"] == "code")
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path / "laptop/large-A1",
        capture_output=True,
        text=True,
    )
    assert "the right kind of value" in done.stdout, done.stdout + done.stderr

    whole = solved(course, "large").answer(mean_fare="mean_fare = trips.fare.median()")
    results = grade(course, tmp_path, {"right": work, "wrong": whole}, activity="large")
    assert (lost(results["right"]), list(lost(results["wrong"]))) == ({}, ["mean_fare"])
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("value", ["np.zeros(40_000_000)", "[0] * 6_000_000"])
@pytest.mark.slow
def test_data_past_the_limit_is_refused(tmp_path, value):
    course = large_course(tmp_path, GRADER.replace("n = ROWS", f"return {value}"))
    assert "too large to hand out (over 256 MB" in refusal("build", "large", cwd=course)


def round_trip(folder, value):
    for name, content in dump_given({"x": value}).items():
        (folder / name).write_bytes(content)
    return read_given(folder)["x"]


COLUMNS = {
    "floats": [0.5, np.nan, np.inf],
    "counts": [1, -2, 2**60],
    "truths": [True, False],
    "text": ["a", "", "ü\n", np.nan],
    "times": pd.to_datetime(["2020-01-01 10:00", None]),
}


@settings(max_examples=10)
@given(st.lists(st.sampled_from(sorted(COLUMNS)), min_size=1, max_size=3, unique=True))
def test_a_long_table_comes_back_as_it_was(tmp_path_factory, names):
    rows = np.arange(260_000)
    table = pd.DataFrame({n: pd.Series(COLUMNS[n]).values[rows % len(COLUMNS[n])] for n in names})
    pd.testing.assert_frame_equal(round_trip(tmp_path_factory.mktemp("data"), table), table)
    pd.testing.assert_frame_equal(as_handed_out({"x": table})["x"], table)


def test_other_long_things_come_back_whole(tmp_path):
    pixels = np.arange(300_000, dtype=np.uint8).reshape(500, 600).T
    long = {"text": "word " * 100_000, "list": list(range(300_000)), "pixels": pixels}
    back = round_trip(tmp_path, long | {"days": pd.Series([date(2020, 1, 2)] * 2000)})
    assert (back["text"], back["list"]) == (long["text"], long["list"])
    np.testing.assert_array_equal(back["pixels"], pixels, strict=True)
    assert set(back["days"]) == {"2020-01-02"}
