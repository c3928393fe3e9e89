"""Decides each answer's kind, and writes its part of the grader module."""

import ast
import json
import re
from dataclasses import dataclass, field
from typing import Any

from statgrade.author.varied_arguments import can_vary
from statgrade.catalogue import edits
from statgrade.catalogue.syntax import called
from statgrade.derive.facts import Checked
from statgrade.derive.options import FORM_OPTIONS
from statgrade.derive.references import Body, Writer, names_in
from statgrade.derive.rewriting import Unrounded
from statgrade.derive.slices import Slice, is_random
from statgrade.errors import StatgradeError
from statgrade.inspection.plain import from_plain
from statgrade.kinds.rounded_steps import ITERATIVE

OPTIMISER_TOLERANCE = 0.001
_SHARE = re.compile(r"(^|_)(p|pval|pvalue|prob|probs|probability|share|power|proportion)(_|\d|$)")
_INTERVAL = re.compile(r"(^|_)(ci|interval)(_|\d|$)")
# As in "may divide by $n$ or by $n - 1$", "either divisor", or "dividing by $n$ is accepted".
_EITHER_DIVISOR = re.compile(
    r"\bn\W*or (by )?\W*n ?[-\u2212] ?1|(either|any) (divisor|`?ddof)"
    r"|divid[^.]*is (also )?accepted",
    re.IGNORECASE,
)
_TEST = re.compile(r"ttest_\w+|\w*ztest|\w*chisquare")
_TWO_GROUPS = re.compile(r"ttest_ind\w*|proportions_ztest")
# The options that each kind takes, beside `points`, `bonus`, `without`, `also` and `mistakes`.
_TAKES = {
    "value": (*FORM_OPTIONS, "few", "practice", "random"),
    "random": ("random",),
    "choice": ("options", "several", "practice"),
    "text": ("accept", "practice"),
    "formula": ("symbols", "practice"),
    "tested": ("test",),
    "model": ("held_back", "at_least", "at_most"),
    "plot": (),
    "function": (*FORM_OPTIONS, "examples", "random"),
    "simulation": ("examples", "independent", "random"),
}
_BY_OPTION = {"options": "choice", "test": "tested", "held_back": "model", "symbols": "formula"}
_BY_SORT = {"figure": "plot", "model": "model", "text": "text"}
_NOUNS = {"choice": "a choice", "tested": "anything that meets your test", "formula": "a formula"}


@dataclass
class Derived:
    """One answer's part of the module, and the same in words."""

    name: str
    text: str
    what: str
    place: str
    uses: list[str] = field(default_factory=list)
    ending: str = ""  # long data, for the end of the module


class QuestionWriter:
    """For an answer that is a variable. `FunctionWriter` changes what differs for a function."""

    def __init__(
        self, writer: Writer, checked: Checked, code: dict[str, ast.expr], prompt: str
    ) -> None:
        """`code` has the options that hold code."""
        self.writer, self.checked, self.code, self.prompt = writer, checked, code, prompt
        self.name, self.options, self.lines = checked.name, checked.options, writer.facts.lines
        self.place, self.remarks = self.lines[checked.at].place, list[str]()
        self.kind = self.choose_kind()
        allowed = {"points", "bonus", "without", "also", "mistakes", *_TAKES[self.kind]}
        if unfit := sorted(self.options.keys() - allowed):
            raise self.error(f"is {self.what()}, so `{unfit[0]}` does not apply to it")

    def error(self, text: str) -> StatgradeError:
        return StatgradeError(f"{self.place}: `{self.name}` {text}")

    def slice(self, names: list[str], same_draws: bool) -> Slice:
        drawing = self.checked.drawing if self.name in names else []
        return self.writer.slicer.of(self.name, names, self.checked.at, drawing, same_draws)

    def choose_kind(self) -> str:
        checked, found = self.checked, self.slice([self.name], False)
        if checked.sort == "absent":
            raise self.error("is neither set nor drawn before its check. Is the name misspelt?")
        kind = next((_BY_OPTION[o] for o in _BY_OPTION if o in self.options), None)
        kind = kind or _BY_SORT.get(checked.sort, "value")
        draws = [self.lines[n] for n in sorted(found.lines) if is_random(self.lines[n])]
        by_chance = bool(draws) or any(start.name in self.writer.random for start in found.starts)
        if kind == "value" and self.options.get("random", by_chance and checked.sort == "numbers"):
            self.writer.random.add(self.name)
            return "random"
        if draws and kind not in ("tested", "choice") and "held_back" not in self.options:
            if not self.writer.slicer.is_repeatable(self.slice([self.name], True)):
                raise self.error(
                    f"is {checked.what} that rests on the random draw `{draws[0].source[:60]}`. "
                    "Check the numbers that are drawn as an answer of their own (`points=0` will "
                    "do), or draw them from a seed in code that students are given"
                )
            self.remarks.append("students have to use your seed")
        return kind

    def what(self) -> str:
        if "held_back" in self.options:
            return "any model that does well enough on the held-back rows"
        what = _NOUNS.get(self.kind, self.checked.what)
        return f"{what}, drawn at random" if self.kind == "random" else what

    def keywords(self, *names: str, **inferred: Any) -> str:
        stated = {name: self.options[name] for name in names if name in self.options}
        return ", ".join(f"{name}={value!r}" for name, value in (inferred | stated).items())

    def decorator(self, source: str, uses: list[str]) -> str:
        inferred: dict[str, Any] = {"points": 1}
        library_calls = re.sub(rf"\b({'|'.join(self.writer.facts.checked)})\b", "", source)
        is_rough = ITERATIVE.search(library_calls) or self.writer.approximate.intersection(uses)
        if self.kind in ("value", "function") and is_rough and self.checked.sort != "table":
            self.writer.approximate.add(self.name)
            inferred["tolerance"] = OPTIMISER_TOLERANCE
            self.remarks.append(f"to {self.options.get('tolerance', OPTIMISER_TOLERANCE):.1%}")
        if self.kind in ("value", "function") and re.search(r"\.(sort_values|nlargest)\(", source):
            self.remarks += [] if "ordered" in self.options else ["in any order of rows"]
        if self.kind == "simulation" and not self.checked.is_independent:
            inferred["independent"] = False
        plain = set(_TAKES[self.kind]).difference(self.code, ("random", "accept"))
        options = sorted(plain.difference(("at_least", "at_most")))
        return f"@activity.{self.kind}({self.keywords('points', *options, **inferred)})"

    def meaning(self, source: str) -> str:
        """The reference's return type, where the answer's name and value agree on one."""
        checked = self.checked
        if self.kind not in ("value", "random", "function", "simulation"):
            return ""
        last = ast.parse(source).body[-1].body[-1]  # type: ignore[attr-defined]
        if _TEST.fullmatch(test := called(getattr(last, "value", None))):
            return "sg.TwoGroupResult" if _TWO_GROUPS.fullmatch(test) else "sg.TestResult"
        if checked.is_interval and _INTERVAL.search(self.name):
            return "sg.Interval"
        return "sg.Probability" if checked.is_share and _SHARE.search(self.name) else ""

    def body(self, result: str) -> Body:
        names = names_in(ast.parse(result))
        found = self.slice(
            [*names, self.name] if "drawn_." in result else names, self.kind != "random"
        )
        return self.writer.body(found, self.kind == "random", result)

    def reference(self) -> tuple[str, list[str]]:
        """Its text, and what it starts from."""
        name, code = self.name, {key: self.writer.rewritten(one) for key, one in self.code.items()}
        result = name
        if self.kind == "tested":
            result = f"sg.Meets({name}, {code['test']})"
        elif "held_back" in code:
            bar = self.keywords("at_least", "at_most")
            result = f"sg.Predicts({name}, *{code['held_back']}, {bar})"
        elif "accept" in self.options:
            accept = self.options["accept"]
            result = f"[{name}, *{[accept] if isinstance(accept, str) else accept!r}]"
        elif self.kind == "plot":
            is_named = self.writer.slicer.version(name, self.checked.at)
            result = f"drawn_.plot({name if is_named else ''})"
        body = self.body(result)
        around = "with sg.Drawn() as drawn_:" if self.kind == "plot" else ""
        return body.as_function(name, result, around), body.uses

    def other_way(self, name: str, code: ast.expr) -> str:
        if not isinstance(code, ast.Lambda) or code.args.args or self.kind == "plot":
            raise self.error("takes `also` and `mistakes` only as `lambda: ...`, and not as a plot")
        result = self.writer.rewritten(code.body, self.kind == "random")
        return self.body(result).as_function(name, result)

    def write(self) -> Derived:
        name, (source, uses) = self.name, self.reference()
        meaning = self.meaning(source)
        typed = source.replace("):\n", f") -> {meaning}:\n", 1) if meaning else source
        parts = [f"{self.decorator(source, uses)}\n{typed}", *self._other_ways(source)]
        if "without" in self.options:
            banned = self.options["without"]
            parts.append(f"{name}.without(*{[banned] if isinstance(banned, str) else banned!r})")
        if self.options.get("bonus"):
            parts.append(f"activity.bonus({name!r})")
        return Derived(
            name, "\n\n\n".join(parts), ", ".join([self.what(), *self.remarks]), self.place, uses
        )

    def _other_ways(self, source: str) -> list[str]:
        name, parts = self.name, []
        exact: Any = Unrounded().visit(ast.parse(source))
        if self.kind in ("value", "function") and ast.dump(exact) != ast.dump(ast.parse(source)):
            exact.body[-1].name = f"{name}_unrounded"
            parts.append(f"@{name}.also_accept\n{ast.unparse(exact)}")
        if self.kind in ("value", "function") and _EITHER_DIVISOR.search(self.prompt):
            self.remarks.append("with either divisor")
            for number, edit in enumerate(e for e in edits([source]) if e.mends.name == "ddof"):
                other = edit.source.replace(f"def {name}(", f"def {name}_divisor_{number}(", 1)
                parts.append(f"@{name}.also_accept\n{other}")
        also = self.code.get("also", ast.List([]))
        for number, code in enumerate(getattr(also, "elts", [also]), 1):
            parts.append(f"@{name}.also_accept\n{self.other_way(f'{name}_way_{number}', code)}")
        mistakes = self.code.get("mistakes", ast.Dict([], []))
        if not isinstance(mistakes, ast.Dict) or None in map(_text, mistakes.keys):
            raise self.error('needs its mistakes written as `{"A hint.": lambda: ...}`')
        for hint, code in zip(map(_text, mistakes.keys), mistakes.values, strict=True):
            label = "_".join([name, *re.findall(r"[a-z0-9]+", (hint or "").lower())[:6]])
            parts.append(f"@{name}.mistake({hint!r})\n{self.other_way(label, code)}")
        return parts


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

    def _is_a_setting(self, start: Any) -> bool:
        return not start.is_answer and start.name in self.lines[start.version[-1]].single

    def write(self) -> Derived:
        derived = super().write()
        derived.text = "\n\n\n".join([*self.extra, derived.text])
        calls = json.dumps(self.checked.calls, separators=(",", ":"))
        if not any(map(can_vary, map(from_plain, self.checked.calls))):
            derived.text += f"\n\n\nactivity.private.add({self.name!r})"
        derived.ending = f"sg.draw_inputs_like({self.name}, {calls!r})"
        return derived


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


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
