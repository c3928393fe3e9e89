"""Rewrites a function from a grader module as code that a student could have typed."""

import ast
from copy import deepcopy
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from statgrade.author.questions import AnyQuestion, Code, Question, bare_definition, parameters
from statgrade.inspection.functions import globals_used
from statgrade.inspection.plain import normalise
from statgrade.key.answer_key import AnswerKey


def as_answer(key: AnswerKey, question: AnyQuestion, code: Code) -> str:
    """Statements that answer `question` the way that `code` does."""
    if not question.kind.is_computed:
        return f"{question.name} = {_literal(normalise(key.example(question, code, {})))}"
    # A list is a right answer, but the solution's later cells compute with it as with an array.
    needed = any(question.name in key.graph.needs(other) for other in key.questions)
    as_array = needed and _gives_a_list(key, question, code)
    if question.is_code:
        return _with_support(code, question.name, as_array)
    arguments = ", ".join(f"given.{p}" if p in key.given else p for p in parameters(code))
    helper = f"compute_{question.name}"
    return f"{_with_support(code, helper, as_array)}\n\n{question.name} = {helper}({arguments})"


def _gives_a_list(key: AnswerKey, question: AnyQuestion, code: Code) -> bool:
    if not question.is_code:
        return isinstance(key.run(question, code, {}), list)
    rng = [np.random.default_rng(0)] if question.kind.is_random else []
    return isinstance(code(*deepcopy(key.inputs(question, "public")[0]), *rng), list)


def _literal(choice: Any) -> str:
    if isinstance(choice, np.ndarray | pd.Series | pd.DataFrame):
        return repr(choice.tolist() if isinstance(choice, np.ndarray) else choice.to_dict())
    return repr(sorted(choice) if isinstance(choice, frozenset) else choice)


def _definition(code: Code, name: str, as_array: bool = False) -> str:
    node = bare_definition(code)
    node.name = name
    if as_array:
        for step in node.body:
            if isinstance(step, ast.Return) and step.value:
                step.value = ast.Call(ast.Name("np.array"), [step.value], [])
    return ast.unparse(node)


def _with_support(code: Code, name: str, as_array: bool) -> str:
    support = (_supply(used, value, code) for used, value in globals_used(code).items())
    return "\n".join([*filter(None, support), _definition(code, name, as_array)])


def _supply(name: str, value: Any, user: Code) -> str:
    """A statement that gives a notebook this one of the grader's globals."""
    module = getattr(value, "__module__", "")
    if isinstance(value, Question) or module.startswith(("statgrade.", "typing")):
        return ""
    if isinstance(value, ModuleType):
        return f"import {value.__name__} as {name}"
    if isinstance(value, FunctionType) and value.__globals__ is user.__globals__:
        return _definition(value, name)
    if callable(value) and module:
        return f"from {module} import {value.__name__} as {name}"
    return f"from numpy import array, inf\n{name} = {value!r}"
