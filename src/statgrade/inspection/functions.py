"""Looks at a student's function without calling it."""

import ast
import dis
import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from numpy.random import Generator

from statgrade.inspection.answers import Definition

MAX_SOURCE = 6000  # of a statement that the grader may parse


def definition(namespace: dict[str, Any], name: str) -> Definition | None:
    function = namespace.get(name)
    if not callable(function):
        return None
    if not isinstance(function, FunctionType) or function.__globals__ is not namespace:
        return Definition(identity=str(id(function)))
    code, used = function.__code__, globals_used(function)
    steps = _steps(code)
    loaded = {*code.co_cellvars}
    for step in steps:
        if "LOAD_FAST" in step.opname:
            loaded.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    data = [
        n for n, v in used.items() if not (callable(v) or isinstance(v, ModuleType | Generator))
    ]
    suspect = any(
        s.opname in ("FOR_ITER", "IS_OP", "BINARY_XOR") or s.argrepr == "^" for s in steps
    )
    return Definition(
        unused=[p for p in code.co_varnames[: code.co_argcount] if p not in loaded][:20],
        reads=data[:20],
        smell=next(_smells(function), "") if suspect else "",
        identity=str(hash((id(function), *map(id, used.values())))),
    )


@lru_cache(maxsize=500)
def _steps(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _global_names(code: CodeType) -> Iterator[str]:
    """The globals that the code reads. `co_names` would list its attributes too."""
    yield from (step.argval for step in _steps(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def globals_used(function: Callable[..., Any]) -> dict[str, Any]:
    """The globals that it reads, itself or through other functions of its module or notebook."""
    namespace, used, pending = function.__globals__, {}, [function]
    while pending:
        for name in _global_names(pending.pop().__code__):
            if name in namespace and name not in used:
                value = used[name] = namespace[name]
                if isinstance(value, FunctionType) and value.__globals__ is namespace:
                    pending.append(value)
    return used


def _smells(function: FunctionType) -> Iterator[str]:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.For(body=[*_, ast.Return()]):
                yield "early return"
            case ast.Compare(ops=[ast.Is()], comparators=[ast.Constant(True | False)]):
                yield "is True"
            case ast.BinOp(op=ast.BitXor()):
                yield "caret"


def function_sources(namespace: dict[str, Any], name: str) -> list[str]:
    """Statements that define the function again, with the functions and numbers that it uses."""
    sources, seen, pending = [], set(), [name]
    while pending:
        if (used := pending.pop()) in seen:
            continue
        seen.add(used)
        value = namespace.get(used)
        value = inspect.unwrap(value) if callable(value) else value
        if isinstance(value, float):
            sources.append(f"{used} = {float(value)!r}")
        elif isinstance(value, FunctionType) and value.__globals__ is namespace:
            pending += globals_used(value)
            with suppress(OSError, SyntaxError):
                sources.append(textwrap.dedent(inspect.getsource(value)))
    return [source for source in reversed(sources) if len(source) <= MAX_SOURCE][-60:]
