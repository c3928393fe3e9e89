"""A question: its reference, and the other code that an author attaches to it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar, cast, overload

import numpy as np
from numpy.random import Generator

from statgrade.errors import GraderError
from statgrade.kinds import Kind, Written

P = ParamSpec("P")
R = TypeVar("R")
Code = Callable[..., Any]
AnyCode = TypeVar("AnyCode", bound=Code)
InputSource = Callable[[Generator], Any]

_stand_ins: ContextVar[Mapping[str, Any]] = ContextVar("stand_ins")


@contextmanager
def standing_in(stand_ins: Mapping[str, Any]) -> Iterator[None]:
    """While open, a reference that calls one of these functions gets the stand-in instead."""
    token = _stand_ins.set(stand_ins)
    try:
        yield
    finally:
        _stand_ins.reset(token)


def where(code: Code) -> str:
    source = inspect.unwrap(code).__code__
    return f"{source.co_filename}:{source.co_firstlineno}"


def calling_line() -> str:
    """The line of a grader module that called the function which calls this."""
    caller = inspect.stack(0)[2]
    return f"{caller.filename}:{caller.lineno}"


def parameters(code: Code) -> tuple[str, ...]:
    """Its parameters, under the names that they have in the edition that is being graded."""
    compiled = getattr(code, "__wrapped__", code).__code__
    names: tuple[str, ...] = compiled.co_varnames[: compiled.co_argcount]
    earlier = getattr(code, "earlier_names", None)
    return tuple(earlier.get(name, name) for name in names) if earlier else names


def _is_lambda(code: Code) -> bool:
    return code.__code__.co_name == "<lambda>"


@cache
def _lambdas(file: str, text: str) -> list[ast.Lambda]:
    return [node for node in ast.walk(ast.parse(text, file)) if isinstance(node, ast.Lambda)]


def _lambda_source(code: Code) -> str:
    """As a `def`. Python keeps only a lambda's first line, and the outermost one there is taken."""
    lines, start = inspect.findsource(code)[0], code.__code__.co_firstlineno
    node = next(n for n in _lambdas(code.__code__.co_filename, "".join(lines)) if n.lineno == start)
    return f"def unnamed({ast.unparse(node.args)}):\n    return {ast.unparse(node.body)}"


def bare_definition(code: Code) -> ast.FunctionDef:
    """Its source, without the decorators and annotations that only a grader module can run."""
    source = _lambda_source(code) if _is_lambda(code) else inspect.getsource(code)
    tree = ast.parse(textwrap.dedent(source)).body[0]
    assert isinstance(tree, ast.FunctionDef)
    tree.decorator_list = []
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree


@dataclass(frozen=True)
class Mistake:
    name: str
    code: Code
    hint: str
    credit: float


@dataclass(eq=False)
class Question(Generic[P, R]):
    """Made by the decorators of `Activity`. Calling it calls the reference."""

    kind: Kind
    reference: Callable[P, R]
    points: float
    practice: bool = False
    inputs: InputSource | None = None
    mistakes: list[Mistake] = field(default_factory=list)
    alternatives: list[Code] = field(default_factory=list)
    accepted: list[Code] = field(default_factory=list)
    equivalents: dict[str, str] = field(default_factory=dict)
    ingredients: list[str] = field(default_factory=list)  # what a derived solution itself reads
    forbidden: list[str] = field(default_factory=list)  # see `without`
    bonus: bool = False

    @property
    def name(self) -> str:
        return self.reference.__name__

    @property
    def is_code(self) -> bool:
        return self.kind.reads == "function"

    @property
    def is_calculated(self) -> bool:
        """Whether it is a value that the student works out, and may round or copy."""
        return self.kind.reads == "value" and self.kind.is_computed

    @property
    def all_code(self) -> list[Code]:
        mistaken = (mistake.code for mistake in self.mistakes)
        return [self.reference, *self.accepted, *self.alternatives, *mistaken]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        stand_in = _stand_ins.get({}).get(self.name) if self.is_code else None
        if stand_in is None:
            return self.reference(*args, **kwargs)
        # A stand-in may name its parameters differently.
        ordered = inspect.signature(self.reference).bind(*args, **kwargs).args if kwargs else args
        result = stand_in(*ordered)
        # A mistake is written as a student would write it, but the caller counts on an array.
        return cast(R, np.array(result) if isinstance(result, list) else result)

    @overload
    def mistake(self, hint: str, *, credit: float = 0.0) -> Callable[[AnyCode], AnyCode]: ...

    @overload
    def mistake(self, hint: str, code: Code, credit: float = 0.0) -> None: ...

    def mistake(self, hint: str, code: Code | None = None, credit: float = 0.0) -> Any:
        """Name a wrong way to answer. Whoever matches it gets `hint` and `credit` of the points.

        Use it as a decorator, or pass a lambda: `sd.mistake("...", lambda x: np.ptp(x), 0.25)`.
        """

        def attach(code: AnyCode) -> AnyCode:
            if not 0 <= credit < 1:
                raise GraderError(
                    f"{where(code)}: credit is a share of the points, from 0 to below 1"
                )
            # The class report lists a mistake by its name, or else by its hint's first sentence.
            opening = textwrap.shorten(re.split(r"(?<=[.?:]) ", hint)[0], 70, placeholder="...")
            name = opening.rstrip(".:") if _is_lambda(code) else code.__name__
            self.mistakes.append(Mistake(name, self._checked(code), hint, credit))
            return code

        if not isinstance(hint, str):
            raise GraderError(
                f'{where(hint)}: write @{self.name}.mistake("a hint for the student")'
            )
        return attach(code) if code else attach

    def alternative(self, code: AnyCode) -> AnyCode:
        """Another correct solution. It must pass, which shows that the question is fair."""
        self.alternatives.append(self._checked(code))
        return code

    def also_accept(self, code: AnyCode) -> AnyCode:
        """A fair method that gives a different result. Matching it earns full marks too."""
        self.accepted.append(self._checked(code))
        return code

    def without(self, *functions: str) -> None:
        """The answer must be worked out without any library's function or method of these names."""
        for function in functions or [""]:
            name = function.rpartition(".")[2] if isinstance(function, str) else ""
            if not name.isidentifier():
                raise GraderError(
                    f"{calling_line()}: name each function in quotes, as in "
                    f'{self.name}.without("std", "var")'
                )
            if name not in self.forbidden:
                self.forbidden.append(name)

    def equivalent(self, mutant: str, reason: str) -> None:
        """Tell the audit why a change to the reference, named as it prints it, is no error."""
        self.equivalents[mutant] = reason

    def _checked(self, code: AnyCode) -> AnyCode:
        wanted = parameters(self.reference)
        if self.is_code and len(parameters(code)) != len(wanted):
            raise GraderError(f"{where(code)}: {code.__name__} must take ({', '.join(wanted)})")
        return code


@dataclass
class WrittenQuestion:
    name: str
    points: float
    rubric: str
    kind: Written
    where: str
    bonus: bool = False


AnyQuestion = Question[..., Any]


def maximum(items: Iterable[AnyQuestion | WrittenQuestion]) -> float:
    """The points that a score is out of."""
    return sum(item.points for item in items if not item.bonus)
