"""Every package that the project imports is declared in pyproject.toml."""

import ast
import re
import sys
from importlib.metadata import packages_distributions

import pytest
import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT

PROJECT = tomli.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
DISTRIBUTIONS = packages_distributions()
RUN_AS_PROGRAM = re.compile(r'sys\.executable,\s+"-m",\s+"(\w+)')


def requirements(*extras):
    lists = [PROJECT["dependencies"], *(PROJECT["optional-dependencies"][e] for e in extras)]
    parsed = [Requirement(line) for lines in lists for line in lines]
    return {canonicalize_name(requirement.name): requirement for requirement in parsed}


def imported_by(path):
    """The top-level modules that a file imports anywhere, or runs with `python -m`."""
    text = path.read_text("utf-8")
    modules = set(RUN_AS_PROGRAM.findall(text))
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    return {module.split(".")[0] for module in modules} - sys.stdlib_module_names


@pytest.mark.parametrize(
    ("folder", "extras"),
    [
        ("src", []),
        ("graders", []),
        ("tests", ["test"]),
        ("scripts", ["test"]),
        ("benchmarks", ["test", "fuzz"]),
    ],
)
def test_every_imported_package_is_declared(folder, extras):
    # pip comes with Python, and scripts and benchmarks borrow the tests' own modules.
    ours = {"statgrade", "pip"}
    if folder != "src":
        ours |= {path.stem for path in (ROOT / folder).rglob("*.py")}
    if folder in ("scripts", "benchmarks"):
        ours |= {path.stem for path in (ROOT / "tests").glob("*.py")}
    undeclared = []
    for path in (ROOT / folder).rglob("*.py"):
        declared = requirements("cluster") if path.stem == "cluster" else requirements(*extras)
        for module in imported_by(path) - ours:
            providers = map(canonicalize_name, DISTRIBUTIONS.get(module, [module]))
            if declared.keys().isdisjoint(providers):
                undeclared.append(f"{path.relative_to(ROOT)}: {module}")
    assert undeclared == []


@pytest.mark.parametrize("name", ["landlockpy", "seccompy"])
def test_what_confines_student_code_has_one_exact_version(name):
    pins = (ROOT / "src/statgrade/build/scripts/requirements.txt").read_text().splitlines()
    assert f"{name}{requirements()[name].specifier}" in pins
