"""Runs Otter's test cases inside the student's process, with Otter's own classes.

The process is sent each case only at the moment it is to run. Scoring happens outside it, in
`tests.py`.
"""

import doctest
import os
import re
import sys
from collections.abc import Callable
from typing import Any
from unittest import mock

import otter
from otter.test_files import exception_test, ok_test
from otter.test_files.abstract_test import TestCase, TestCaseResult

from statgrade.inspection.exceptions import explain
from statgrade.inspection.holds import Hold
from statgrade.inspection.plain import clean_text
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.kernel import describe_failure

# numpy 2 prints np.True_ and np.float64(0.5), where tests written earlier expect True and 0.5.
_NUMPY_SCALAR = re.compile(
    r"np\.(?:(True|False)_|(?:u?int|float|complex)\d+\(([^()]*)\)|str_\(('[^']*')\))"
)
_strict_check = doctest.OutputChecker.check_output
_report_exception = doctest.DocTestRunner.report_unexpected_exception


def without_numpy_wrappers(text: str) -> str:
    return _NUMPY_SCALAR.sub(lambda found: found[1] or found[2] or found[3], text)


def _check_output(checker: Any, want: str, got: str, flags: int) -> bool:
    plain = without_numpy_wrappers(want), without_numpy_wrappers(got)
    return _strict_check(checker, want, got, flags) or _strict_check(checker, *plain, flags)


# What decides a case. Student code shares this process, so it is put back before each one.
_TEST_MACHINERY: tuple[Any, ...] = (
    ok_test.OKTestFile,
    exception_test.ExceptionTestFile,
    exception_test.test_case,
)
_TEST_MACHINERY += (
    doctest.DocTestRunner,
    doctest.OutputChecker,
    doctest.DocTestParser,
    ok_test,
    doctest,
)
_ORIGINALS = [
    (owner, name, value)
    for owner in _TEST_MACHINERY
    for name, value in vars(owner).items()
    if callable(value) and not name.startswith("__")
]
_checks: list[list[Any]] = []  # the results so far of each `grader.check` that is under way


def run_case(request: wire.RunTest, names: dict[str, Any]) -> wire.Ran:
    """Run one case against the notebook's variables, `names`."""
    with mock.patch("os.system", wraps=os.system) as system:
        ran = _run_case(request, names)
    if ran.error and system.called:  # where no program can start, it only returns a status
        ran.hold = ran.hold or Hold("program", "that it starts")
    if _checks:
        case = TestCase(f"{request.test} - {len(_checks[-1]) + 1}", "", False, 1, None, None)
        _checks[-1].append(TestCaseResult(case, ran.error, not ran.error))
    return ran


def _run_case(request: wire.RunTest, names: dict[str, Any]) -> wire.Ran:
    for owner, name, value in _ORIGINALS:
        if vars(owner).get(name) is not value:
            setattr(owner, name, value)
    doctest.OutputChecker.check_output = _check_output  # type: ignore[method-assign,assignment]
    raised: list[BaseException] = []  # Otter keeps only their text

    def report(runner: Any, out: Any, test: Any, example: Any, exc_info: Any) -> None:
        raised.append(exc_info[1])
        _report_exception(runner, out, test, example, exc_info)

    def describe(error: Exception) -> Any:
        raised.append(error)
        report = exception_test.ExceptionTestFile._generate_error_message(file, error)
        # Otter's last line is the error with the quotes at its ends stripped, so it is rewritten.
        kind, text = type(error).__name__, str(error)
        failing_code = "\n".join(report.split("\n")[:2])
        return f"{failing_code} raised {kind}: {text}" if text else f"{failing_code} raised {kind}"

    doctest.DocTestRunner.report_unexpected_exception = report  # type: ignore[method-assign,assignment]
    try:
        if request.function:
            defined: dict[str, Any] = {}
            exec(compile(request.body, "<string>", "exec"), defined)
            case = defined[request.function].to_dataclass()
            file = exception_test.ExceptionTestFile(request.test, "", [case])
            file.source, file._generate_error_message = request.body, describe
        else:
            case = TestCase(request.test, request.body, False, 1, None, None)
            file = ok_test.OKTestFile(request.test, "", [case])
        file.run(names)
        (result,) = file.test_case_results
    except MemoryError:
        raise
    except BaseException as error:
        return _failed(explain(error), [error], names)
    return (
        wire.Ran()
        if result.passed is True
        else _failed(_first_failure(result.message), raised, names)
    )


def _failed(message: str, raised: list[BaseException], names: dict[str, Any]) -> wire.Ran:
    ran = describe_failure(raised[0], names) if raised else wire.Ran()
    ran.error = message
    return ran


def _first_failure(message: str) -> str:
    """Reduce Otter's report to its first failure, on one line and without stack frames."""
    report = message.split("*" * 70)[1 if "*" * 70 in message else 0].split("Trying:")[0]
    noise = r"^(❌.*|Line \d+, in .*|Error at line .*|\s+Traceback .*|\s+File .*(\n {8,}.*)*)$"
    return (
        clean_text(" ".join(re.sub(noise, "", report, flags=re.MULTILINE).split()), 600)
        or "It failed."
    )


def stand_in_for_notebook(check: Callable[[str, dict[str, Any]], None]) -> None:
    """Replace `otter.Notebook` with one that asks the grader for each test, and exports nothing."""

    class Notebook:
        def __init__(self, *args: Any, **options: Any) -> None:
            pass

        def check(self, question: str, global_env: dict[str, Any] | None = None) -> Any:
            """The result is for the notebook alone, and counts each case as one point."""
            names = sys._getframe(1).f_globals if global_env is None else global_env
            _checks.append([])
            try:
                check(str(question), names)
            finally:
                results = _checks.pop()
            file = ok_test.OKTestFile(str(question), "", [r.test_case for r in results], False)
            file.test_case_results = results
            return file

        check_all = export = to_pdf = run_plugin = add_plugin_files = __init__

    otter.Notebook = otter.check.notebook.Notebook = Notebook
