"""Gives every reference its known mistakes for nothing, by making the catalogue's slips in it."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, wraps
from itertools import islice
from types import FunctionType
from typing import Any

import numpy as np

from statgrade.author.questions import AnyQuestion, Code, Mistake, bare_definition, parameters
from statgrade.catalogue import Scope, edits
from statgrade.catalogue.resampling import RESAMPLING
from statgrade.inspection.functions import globals_used

_MAX_SLIPS, _MAX_DRAWN = 60, 8


@cache
def slips_of(question: AnyQuestion) -> list[Mistake]:
    """A simulation has none: sampling each of them would take longer than grading a class."""
    if question.kind.is_random or question.kind.reads == "figure" or not question.kind.is_computed:
        return []
    if question.kind.is_drawn:  # each costs several runs, so only the usual ones are made
        return _slips_in(question.reference, RESAMPLING)[:_MAX_DRAWN]
    # Another correct solution is written with other steps, and so has other slips.
    codes = (question.reference, *question.alternatives)
    return [_as_asked(slip, code, question) for code in codes for slip in _slips_in(code)]


def _as_asked(slip: Mistake, code: Code, question: AnyQuestion) -> Mistake:
    """An alternative may have its own names for a function's arguments, which no student knows."""
    names = zip(parameters(code), parameters(question.reference), strict=False)
    asked = dict(names) if question.is_code else {}
    hint = re.sub(r"`(\w+)`", lambda name: f"`{asked.get(name[1], name[1])}`", slip.hint)
    return replace(slip, hint=hint)


def definitions_behind(reference: Code) -> list[ast.FunctionDef]:
    """Its own, and then those of its helpers. There is none if its source is not on disk."""
    helpers: list[Code] = [
        value
        for value in globals_used(reference).values()
        if isinstance(value, FunctionType)
        and value.__globals__ is reference.__globals__
        and value.__name__ != "<lambda>"
    ]
    try:
        return [bare_definition(code) for code in (reference, *helpers)]
    except OSError:
        return []


def _slips_in(reference: Code, only: Collection[str] = ()) -> list[Mistake]:
    definitions = definitions_behind(reference)
    sources = list(map(ast.unparse, definitions))
    scope = Scope(dict.fromkeys(parameters(reference), "other"), [], "")
    mistakes = []
    made = (e for e in edits(sources, scope) if e.makes and (not only or e.makes.name in only))
    for edit in islice(made, _MAX_SLIPS):
        assert edit.makes
        with suppress(SyntaxError):  # such as an edit of a starred argument
            code = _compile(edit.applied_to(sources), definitions[0].name, reference)
            mistakes.append(Mistake(edit.makes.name, code, edit.makes.idea, edit.makes.credit))
    return mistakes


def _compile(sources: list[str], name: str, reference: Code) -> Code:
    names = dict(reference.__globals__)
    exec("\n".join(sources), names)
    edited: Code = names[name]

    @wraps(edited)
    def code(*arguments: Any) -> Any:
        with np.errstate(all="raise", under="ignore"):  # LAPACK prints complaints about NaN
            return edited(*arguments)

    vars(code).update(vars(reference))
    return code
