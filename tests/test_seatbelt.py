"""What can be said of the macOS confinement on any system, and a trial of it on a Mac."""

import re
import sys
from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statgrade.errors import StatgradeError
from statgrade.sandbox import engine as engines
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.confinements.readable import Rule, ordered_rules
from statgrade.sandbox.confinements.seatbelt import MACOS, profile
from statgrade.sandbox.engine import Engine

NAMES = st.sampled_from(["a", "a b", 'say "hi"', "it's", "back\\", '")(allow default)(', "é\n;"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map(lambda parts: PurePosixPath("/", *parts))
LIBRARIES = [
    "import decimal, lzma, mimetypes, sqlite3, ssl; mimetypes.guess_type('a.csv')",
    "import numpy as np, scipy.linalg; scipy.linalg.svd(np.ones((300, 300)) @ np.eye(300))",
    "import pandas as pd; pd.Timestamp('2020-01-01', tz='Europe/Paris')",
    "import matplotlib.pyplot as plt; plt.title('a'); plt.savefig('a.png')",
    "import shutil; shutil.copy2('a.png', 'b.png')",
]


def may_read(path, text, parameters):
    """Follow the profile as Seatbelt does: the last rule that matches decides."""
    rules = re.findall(r'\((allow|deny) file-read-data [^(]*\(subpath \(param "(\w+)"', text)
    matching = [verb for verb, name in rules if path.is_relative_to(parameters[name])]
    return matching[-1:] == ["allow"]


@given(st.lists(PATHS), st.lists(PATHS), PATHS)
def test_the_nearest_folder_decides_what_is_read(libraries, private, path):
    text, parameters = profile(ordered_rules(libraries, private), PurePosixPath("/scratch"))
    nearest = next((p for p in (path, *path.parents) if p in libraries + private), None)
    assert may_read(path, text, parameters) == (nearest in libraries and nearest not in private)


@given(PATHS, PATHS)
def test_no_path_can_change_the_profiles_text(library, scratch):
    text, parameters = profile([Rule(library, True)], scratch)
    assert text == profile([Rule(Path("/a"), True)], Path("/b"))[0]
    assert set(re.findall(r'\(param "(\w+)"\)', text)) == set(parameters)
    assert all(line.count("(") == line.count(")") for line in text.splitlines())


def test_only_the_scratch_folder_is_writable_and_the_rest_is_denied():
    text, _ = profile([Rule(Path("/a"), True)], Path("/b"))
    assert text.startswith("(version 1)\n(deny default)\n")
    assert re.findall(r"\(allow file-write\S* (.*)\)", text) == [
        '(literal "/dev/null")',
        '(subpath (param "SCRATCH"))',
    ]
    assert not re.search(r"allow (default|network|process-fork|process-exec|sysctl-read\))", text)


@pytest.mark.parametrize(
    "path", ["/Users/ta", "/System/Volumes/Data/Users", "/private/var/folders", "/private/tmp"]
)
def test_the_systems_folders_do_not_hold_the_users(path):
    assert not any(PurePosixPath(path).is_relative_to(folder) for folder in MACOS.split())


@pytest.mark.skipif(sys.platform != "linux", reason="Seatbelt has to fail")
def test_where_seatbelt_fails_no_code_runs(monkeypatch):
    from statgrade.sandbox import launch
    from statgrade.sandbox.confinements.seatbelt import Seatbelt

    as_on_a_mac = (
        "from statgrade.sandbox.confinements import CONFINEMENTS, seatbelt; "
        "CONFINEMENTS['seatbelt'] = seatbelt.Seatbelt; seatbelt._true_name = lambda p: p; main()"
    )
    monkeypatch.setattr(launch, "_START", launch._START.replace("main()", as_on_a_mac))
    monkeypatch.setattr(engines, "can_fork", lambda: False)
    choices = {"seatbelt": Seatbelt, "none": engines.CONFINEMENTS["none"]}
    monkeypatch.setattr(engines, "CONFINEMENTS", choices)
    refusal = pytest.raises(StatgradeError, match=r"cannot be confined.*seatbelt.*could not start")
    with Engine("seatbelt", [], []) as engine, refusal:
        engine.probe(Path(__file__))


@pytest.mark.skipif(sys.platform != "darwin", reason="needs a Mac")
def test_seatbelt_passes_the_probe_and_lets_the_libraries_work(tmp_path):
    (secret := tmp_path / "a 'b' \"c\".txt").touch()
    with Engine(engines.best_guard(), [], [tmp_path]) as engine:
        engine.probe(secret)
        assert engine.setup.guard == "seatbelt"
        child = engine.spawn({})
        for code in LIBRARIES:
            assert not child.ask(wire.Run(code, [], False), wire.Ran).error, code
        child.close()
