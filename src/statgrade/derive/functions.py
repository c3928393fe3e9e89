"""Writes the part of the grader module for an answer that is a function or a simulation."""

import ast
import json
from typing import Any

from statgrade.author.varied_arguments import can_vary
from statgrade.derive.questions import Derived, QuestionWriter
from statgrade.derive.references import names_in
from statgrade.derive.slices import Start, is_random
from statgrade.inspection.plain import from_plain


class FunctionWriter(QuestionWriter):
    def choose_kind(self) -> str:
        self.extra: list[str] = []
        if self.checked.unfit and not self.checked.calls:
            what = self.checked.unfit.removesuffix(" that has not been called")
            raise self.error(
                f"is only called with {what}, which cannot be a hidden input. Give `examples=` "
                "of numbers, text, arrays, tables, and numpy's mean, median, std, var, min or max"
            )
        if not self.checked.calls:
            example = ", ".join(self.checked.parameters) + "," * (len(self.checked.parameters) == 1)
            raise self.error(
                "is never called, so nothing shows what it takes. Call it in a later cell, or "
                f'write `check("{self.name}", examples=[({example})])` with typical values'
            )
        made = self.writer.slicer.version(self.name, self.checked.at)
        self.definition = self.lines[made[-1]]
        draws = self.checked.draws or is_random(self.definition)
        return "simulation" if self.options.get("random", draws) else "function"

    def what(self) -> str:
        return f"a {self.kind} of ({', '.join(self.checked.parameters)})"

    def keywords(self, *names: str, **inferred: Any) -> str:
        return f"{super().keywords(*names, **inferred)}, inputs=None"

    def reference(self) -> tuple[str, list[str]]:
        node = ast.parse(self.definition.source).body[0]
        return self._function(self.name, getattr(node, "value", node))

    def other_way(self, name: str, code: ast.expr) -> str:
        return self._function(name, code)[0]

    def _function(self, name: str, node: ast.AST) -> tuple[str, list[str]]:
        """Whatever it reads from the notebook is worked out once, by a function of its own."""
        is_random_one, slicer = self.kind == "simulation", self.writer.slicer
        function = _as_definition(name, node, self.checked.parameters)
        names = [n for n in names_in(function) if n != self.name]
        found = self.slice(names, False)
        known = [
            n
            for n in names
            if n == "given" or (slicer.version(n, self.checked.at) and self._is_data(n))
        ]
        self.writer.shared |= found.shared
        opening = []
        if known:
            result = f"{{{', '.join(f'{n!r}: {n}' for n in known)}}}"
            body = self.writer.body(
                self.slice(known, True), False, f"{result}\n{ast.unparse(node)}"
            )
            is_public = not found.functions and all(map(self._is_a_setting, found.starts))
            self.extra.append(
                f"@sg.known_to(activity, {self.name!r}, public={is_public})\n"
                + body.as_function(f"known_to_{name}", result)
            )
            opening += [f"{n} = known_to_{name}[{n!r}]" for n in known]
        if is_random_one and len(function.args.args) == len(self.checked.parameters):
            function.args.args.append(ast.arg("rng"))
            function.args.defaults.append(ast.Constant(None))
        own = function.args.args[-1].arg if is_random_one else "rng"
        needs_seeding = is_random_one and (self.checked.draws != "argument" or own != "rng")
        if needs_seeding:
            function.args.args[-1].arg = "rng"
            opening += self.writer.drawing(found.generators | {own})
        function.body[:0] = ast.parse("\n".join(opening)).body
        uses = sorted({start.name for start in found.starts} | found.functions)
        return self.writer.rewritten(function, needs_seeding), uses

    def _is_data(self, name: str) -> bool:
        found = self.slice([name], False)
        return bool(found.lines or found.starts)

    def _is_a_setting(self, start: Start) -> bool:
        return not start.is_answer and start.name in self.lines[start.version[-1]].single

    def write(self) -> Derived:
        derived = super().write()
        derived.text = "\n\n\n".join([*self.extra, derived.text])
        calls = json.dumps(self.checked.calls, separators=(",", ":"))
        if not any(map(can_vary, map(from_plain, self.checked.calls))):
            derived.text += f"\n\n\nactivity.private.add({self.name!r})"
        is_pooled = self.checked.is_independent and self.checked.has_rows
        in_order = ", in_order=True" if "examples" in self.code else ""
        derived.ending = f"sg.draw_inputs_like({self.name}, {is_pooled}, {calls!r}{in_order})"
        return derived


def _as_definition(name: str, node: ast.AST, parameters: list[str]) -> ast.FunctionDef:
    """A plain `def` for a `def`, a lambda, or any other expression that gives a function."""
    if isinstance(node, ast.FunctionDef):
        text = ast.unparse(node)
    elif isinstance(node, ast.Lambda):
        text = f"def f({ast.unparse(node.args)}): return {ast.unparse(node.body)}"
    else:
        listed = ", ".join(parameters)
        text = f"def f({listed}): return ({ast.unparse(node)})({listed})"
    function = ast.parse(text).body[0]
    assert isinstance(function, ast.FunctionDef)
    function.name, function.decorator_list, function.returns = name, [], None
    function.body = function.body[ast.get_docstring(function) is not None :]
    for argument in function.args.args:
        argument.annotation = None
    return function
