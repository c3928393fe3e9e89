"""Finds the drawing that a further run of a notebook can leave out, if it is asked about no plot.

Only matplotlib's own work goes. In place of `ax.hist(rng.normal(size=9))` the run evaluates
`(rng.normal(size=9),)`, so generators and data reach the same state as in the first run.
"""

import ast
import re
from collections.abc import Collection, Hashable
from itertools import groupby

from statgrade.inspection.functions import MAX_SOURCE
from statgrade.sandbox.trace import Step, Trace

_PYPLOT = re.compile(r"(import matplotlib\.pyplot as|from matplotlib import pyplot as) \w+")
_MAKES = re.compile(r"figure|subplots?|add_subplot|gc[af]|twin[xy]")
_DRAWS = re.compile(
    r"plot|scatter|hist|barh?|step|stem|errorbar|boxplot|fill_between|contourf?|imshow|loglog"
    r"|semilog[xy]|ax[hv]?(line|span)|[hv]lines|text|annotate|legend|grid|tight_layout|show|set"
    r"|(set_|sup)?(title|[xy](label|lim|ticks|ticklabels|scale))"
)


def idle_drawing(trace: Trace, answers: Collection[str]) -> dict[Hashable, str]:
    """Other text for the statements that only draw. None of it changes these `answers`.

    A cell's drawing goes as a whole, and stays if any other statement may look at its figure.
    """
    needed = trace.behind_answers(answers)
    in_functions = {n for s in trace.steps if s.statement.defines for n in s.statement.loads}
    substitutes: dict[Hashable, str] = {}
    for _, group in groupby(trace.steps, lambda step: step.cell):
        cell = list(group)
        drawing: dict[Step, str] = {}
        for step in cell:
            if (text := _arguments_only(step, drawing, trace)) is not None:
                drawing[step] = text
        if not drawing:
            continue
        first = next(iter(drawing)).number
        beside = (step for step in cell if step.number > first and step not in drawing)
        others = (step for step in trace.steps[first:] if step not in drawing)
        if not (
            any(step in needed or any(map(_is_pyplot, step.sources)) for step in beside)
            or any(source in drawing for step in others for source in step.sources)
            or any(name in in_functions for step in drawing for name in step.statement.binds)
            or not needed.isdisjoint(drawing)
        ):
            substitutes.update({step.at: text for step, text in drawing.items()})
    return substitutes


def _is_pyplot(step: Step) -> bool:
    return bool(_PYPLOT.fullmatch(step.statement.source))


def _arguments_only(step: Step, drawing: Collection[Step], trace: Trace) -> str | None:
    """If the step only calls pyplot, or something that `drawing` made: its arguments, as code."""
    canvases = {s for s in step.sources if s in drawing or _is_pyplot(s)}
    if not canvases or step.fault or len(step.statement.source) > MAX_SOURCE:
        return None
    try:
        (node,) = ast.parse(step.statement.source).body
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner, method)) as call):
                is_known = _DRAWS.fullmatch(method) or _MAKES.fullmatch(method)
            case ast.Assign(_, ast.Call(ast.Attribute(owner, method)) as call):
                is_known = None if step.statement.changes else _MAKES.fullmatch(method)
            case _:
                return None
        arguments = ast.Tuple([*call.args, *(keyword.value for keyword in call.keywords)])
        text = ast.unparse(arguments)
        named = re.fullmatch(r"(\w+)(\[[\d, ]+\])*", ast.unparse(owner))  # `ax`, or `axes[0]`
    except (SyntaxError, ValueError, RecursionError):
        return None
    if not (is_known and named):
        return None
    name = named[1]
    writers = {s for s in step.sources if name in s.statement.binds}
    read = trace.reach(part.id for part in ast.walk(arguments) if isinstance(part, ast.Name))
    return text if writers == canvases and name not in read else None
