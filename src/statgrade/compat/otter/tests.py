"""Loads and scores Otter's test files with Otter's own classes, in the grader's process."""

import ast
import copy
import re
import symtable
from dataclasses import dataclass, field
from typing import Any

from otter.test_files import exception_test, ok_test
from otter.test_files.abstract_test import TestCaseResult

from statgrade.sandbox import protocol as wire


@dataclass
class OtterTest:
    """Wraps one question's test file, which is either doctests or functions that raise."""

    file: Any
    source: str = ""  # of an exception-based file
    # The variable that holds each case there. Functions from one factory all have the same name.
    variables: list[str] = field(default_factory=list)
    _sources: dict[int, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.file.name)

    @property
    def points(self) -> float:
        return float(self.file.possible)

    @property
    def cases(self) -> list[Any]:
        return list(self.file.test_cases)

    def request(self, place: int) -> wire.RunTest:
        """Make the request that runs one case. It includes another case only if this uses it."""
        case = self.cases[place]
        if not self.source:
            return wire.RunTest(self.name, case.body)
        if place not in self._sources:
            functions = (getattr(c.body.test_func, "__name__", "") for c in self.cases)
            others = {*self.variables, *functions} - {self.variables[place]}
            self._sources[place] = _without_unused(self.source, others)
        return wire.RunTest(self.name, self._sources[place], self.variables[place])

    def code(self, place: int) -> str:
        """Return a case's code, in which to look for the notebook's names."""
        body = self.request(place).body
        return body if self.source else re.sub(r"(?m)^\s*(>>>|\.\.\.)", "", body)

    def score(self, passed: list[bool]) -> float:
        scored = copy.copy(self.file)
        pairs = zip(self.cases, passed, strict=True)
        scored.test_case_results = [TestCaseResult(case, "", result) for case, result in pairs]
        return float(scored.score)


def _without_unused(source: str, names: set[str]) -> str:
    """Remove the definitions of `names` that the rest of the source does not use."""
    tree = ast.parse(source)
    spare = {node: bound for node in tree.body if (bound := _bound(node)) and bound <= names}
    waiting = [node for node in tree.body if node not in spare]
    while waiting:
        used = _globals_read(symtable.symtable(ast.unparse(waiting.pop()), "<test>", "exec"))
        for node in [node for node, bound in spare.items() if bound & used]:
            del spare[node]
            waiting.append(node)
    tree.body = [node for node in tree.body if node not in spare]
    return ast.unparse(tree)


def _bound(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Assign):
        parts = (part for target in node.targets for part in getattr(target, "elts", [target]))
        return {ast.unparse(part) for part in parts}
    if isinstance(node, ast.AnnAssign):
        return {ast.unparse(node.target)}
    return {node.name} if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else set()


def _globals_read(scope: symtable.SymbolTable) -> set[str]:
    own = {s.get_name() for s in scope.get_symbols() if s.is_referenced() and s.is_global()}
    return own.union(*map(_globals_read, scope.get_children()))


def load_test(stored: str | dict[str, Any], path: str) -> OtterTest:
    """Load a test from a file's text or a notebook's metadata.

    Raises ValueError for a feature of the OK format that Otter does not support.
    """
    if isinstance(stored, str):
        names: dict[str, Any] = {}
        exec(compile(stored, path, "exec"), names)
        # Files from before Otter 4 do not say which format they are in.
        if not names.get("OK_FORMAT", isinstance(names.get("test"), dict)):
            variables = [n for n, v in names.items() if isinstance(v, exception_test.test_case)]
            file = exception_test.ExceptionTestFile.from_string(stored, path)
            return OtterTest(file, stored, variables)
        stored = dict(names["test"])
    suites = stored["suites"]
    for feature, used in (
        ("several suites", len(suites) != 1),
        (
            "setup or teardown code",
            any(s.get("setup", "").strip() or s.get("teardown", "").strip() for s in suites),
        ),
        ("a suite that is no doctest", any(s.get("type", "doctest") != "doctest" for s in suites)),
        ("locked cases", any(case.get("locked") for s in suites for case in s["cases"])),
    ):
        if used:
            raise ValueError(f"it has {feature}, which Otter does not support either")
    suite = suites[0] | {"setup": "", "teardown": ""}
    return OtterTest(ok_test.OKTestFile.from_spec(stored | {"suites": [suite]}, path))
