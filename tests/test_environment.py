"""One set of packages for `grade` and the bundle, and what is imported ahead for a class."""

import json
import shutil
import subprocess
import zipfile
from importlib.metadata import version
from pathlib import Path, PurePosixPath

import pytest
import tomli
from bundles import container, upload
from machines import UV
from packaging.requirements import Requirement
from support import ROOT, Notebook, grade, lost, refusal, solved, statgrade

from statgrade.collect.submissions import Submission
from statgrade.collect.uploads import Upload
from statgrade.course import GradescopeSettings, Settings
from statgrade.environment import bundle_requirements, declared_modules
from statgrade.errors import StatgradeError
from statgrade.grading.warming import worth_warming

PINS = ROOT / "src/statgrade/build/scripts/requirements.txt"
BUNDLE = "dist/staff/tiny-gradescope.zip"


def pins(text):
    return dict(line.split("==") for line in text.splitlines() if "==" in line)


def declaring(tiny, tmp_path, settings):
    course = shutil.copytree(tiny, tmp_path / "course")
    with (course / "pyproject.toml").open("a") as file:
        file.write(f"{settings}\n")
    return course


def test_the_bundle_pins_what_a_plain_install_gives_students():
    text, pinned = (ROOT / "pyproject.toml").read_text(), pins(PINS.read_text())
    required = [Requirement(line) for line in tomli.loads(text)["project"]["dependencies"]]
    # Those that students' code meets stand first, before a blank line.
    first = text.split("dependencies = [")[1].split("\n\n")[0]
    for_students = {Requirement(line).name for line in tomli.loads(f"a = [{first}]")["a"]}
    assert {"seaborn", "statsmodels", "scikit-learn", "tqdm"} <= for_students <= set(pinned)
    for requirement in required:
        if requirement.name in pinned:
            assert pinned[requirement.name] in requirement.specifier, requirement


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12", "3.13"])
@pytest.mark.slow
def test_the_pins_are_complete_and_have_wheels(python):
    options = ["--python-version", python, "--python-platform", "x86_64-manylinux_2_35"]
    command = [*UV, "pip", "compile", *options, "--only-binary", ":all:", "--no-annotate", PINS]
    resolved = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert pins(resolved) == pins(PINS.read_text())


def test_declared_packages_reach_the_bundle_at_the_installed_version(tiny, tmp_path):
    settings = 'packages = ["PyYAML"]\n[tool.statgrade.gradescope]\npackages = ["rich", "seaborn"]'
    course = declaring(tiny, tmp_path, settings)
    statgrade("build", cwd=course)
    with zipfile.ZipFile(course / BUNDLE) as bundle:
        pinned = pins(bundle.read("requirements.txt").decode())
    assert pinned == pins(PINS.read_text()) | {name: version(name) for name in ("PyYAML", "rich")}


def test_a_declaration_replaces_a_standard_pin_only_if_it_rules_it_out():
    def lines(*packages):
        settings = Settings("seed", gradescope=GradescopeSettings(packages=list(packages)))
        return set(bundle_requirements(settings, "# pins\nrich==1.0\n").splitlines())

    assert lines("rich") == {"rich==1.0"}
    assert lines(f"rich=={version('rich')}") == {f"rich=={version('rich')}"}
    for_pip = {"--no-binary=six", 'absent; python_version < "3"'}
    assert lines(*for_pip) == {"rich==1.0", *for_pip}
    with pytest.raises(StatgradeError, match="Write a package as pip names it"):
        bundle_requirements(Settings("seed", packages=["polars 1.9"]), "")


def test_an_unmet_declaration_stops_build_and_grade(tiny, tmp_path):
    settings = 'packages = ["not-here"]\n[tool.statgrade.gradescope]\npackages = ["rich<1"]'
    course = declaring(tiny, tmp_path, settings)
    solved(tiny).write(course / "in/a.ipynb")
    for command in (["build"], ["grade", "tiny", "in", "--out", "out"]):
        said = refusal(*command, cwd=course)
        assert "not-here, but it is not installed" in said
        assert f"rich<1, but {version('rich')} is installed" in said
        assert said.endswith("-m pip install not-here 'rich<1'")
    assert not (course / "out").exists()


def test_an_unmet_declaration_stops_the_bundle(tiny, image, tmp_path):
    root = container(tiny / BUNDLE, tmp_path, image)
    path = root / "source/course/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"packages": ["not-here"]}))
    results = upload(root, {"hw.ipynb": solved(tiny).bytes()})
    assert "pip install not-here" in results["output"]
    assert not results.get("tests")


def warmed(*cells, declared=()):
    notebooks = [Notebook([]).append(cell).bytes() for cell in cells]
    uploads = [Upload(PurePosixPath("a.ipynb"), Path(), data=data) for data in notebooks]
    return worth_warming([Submission("s", [one]) for one in uploads], declared)


def test_two_users_in_a_class_or_a_single_upload_warm_a_module():
    others = ["x = 1"] * 90
    assert warmed("import seaborn", *others) == set()
    assert warmed("import os, seaborn as sns", *others, "from seaborn import barplot") == {
        "seaborn"
    }
    assert warmed("from sklearn import tree") == {"sklearn", "sklearn.tree"}


def test_students_choose_only_among_standard_and_declared_modules():
    code = (
        "import this, yaml.cyaml, rich\nfrom sklearn.experimental import enable_iterative_imputer"
    )
    declared = declared_modules(Settings("seed", packages=["pyyaml"]))
    assert warmed(code, code, declared=declared) == {"sklearn", "yaml"}


def test_a_child_finds_what_the_class_imports_already_loaded(tiny, tmp_path):
    code = (
        "import sys\nwarm = 'seaborn' in sys.modules\nimport seaborn\nmean = sample.mean() * warm"
    )
    results = grade(tiny, tmp_path, {name: solved(tiny).answer(mean=code) for name in "ab"})
    assert [lost(result) for result in results.values()] == [{}, {}]
