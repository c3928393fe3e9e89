"""Decides each answer's kind, and writes its part of the grader module."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from statgrade.catalogue import edits
from statgrade.catalogue.syntax import called
from statgrade.derive.facts import Checked
from statgrade.derive.options import FORM_OPTIONS
from statgrade.derive.references import Body, Writer, names_in
from statgrade.derive.rewriting import Unrounded
from statgrade.derive.slices import Slice, is_random
from statgrade.derive.stated_length import states_length
from statgrade.errors import StatgradeError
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
_SORTED = re.compile(r"(?i)\b(sort|(?<!any )order|rank|\w+(creasing|scending)|\w+est first)")
_MATTERS = {"ordered": "in this order", "index": "with these labels", "dtypes": "of these types"}
_TEST = re.compile(r"ttest_\w+|\w*ztest|\w*chisquare")
_TWO_GROUPS = re.compile(r"ttest_ind\w*|proportions_ztest")
# The options that each kind takes, beside those that all do.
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
        self.takes_rng = False
        self.kind = self.choose_kind()
        allowed = {
            "points",
            "bonus",
            "without",
            "also",
            "mistakes",
            "equivalent",
            *_TAKES[self.kind],
        }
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
        # A table from a solution's own seed, such as a split, is there to be the same for all.
        is_free = any(line.draws or line.unseeded for line in draws) or not draws
        by_chance = by_chance and (checked.sort == "numbers" or is_free)
        if kind == "value" and self.options.get("random", by_chance):
            self.writer.random.add(self.name)
            self.takes_rng = True
            return "random"
        if kind == "plot" and draws:
            self.takes_rng = True
            return kind
        if draws and kind not in ("tested", "choice") and "held_back" not in self.options:
            if not self.writer.slicer.is_repeatable(self.slice([self.name], True)):
                raise self.error(
                    f"is {checked.what} that rests on the random draw `{draws[0].source[:60]}`. "
                    "Give that a seed, such as `random_state=0`, and name it in the question"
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
        if self.kind in ("value", "function"):
            sorts = re.search(r"\.(sort_values|sort_index|nlargest|nsmallest)\(", source)
            inferred |= dict.fromkeys(self.checked.about, True)
            if sorts and _SORTED.search(self.prompt):
                inferred["ordered"] = True
            stated = inferred | self.options
            matter = [words for key, words in _MATTERS.items() if stated.get(key)]
            self.remarks += matter or (["in any order of rows"] if sorts else [])
        if self.kind == "random" and states_length(self.prompt, self.checked.length):
            inferred["length"] = self.checked.length
            self.remarks.append("of just that length")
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
            [*names, self.name] if "drawn_." in result else names, not self.takes_rng
        )
        return self.writer.body(found, self.takes_rng, result)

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
        result = self.writer.rewritten(code.body, self.takes_rng)
        return self.body(result).as_function(name, result)

    def write(self) -> Derived:
        name, (source, uses) = self.name, self.reference()
        meaning = self.meaning(source)
        typed = source.replace("):\n", f") -> {meaning}:\n", 1) if meaning else source
        parts = [f"{self.decorator(source, uses)}\n{typed}", *self._other_ways(source)]
        if self.checked.sort != "function":
            parts.append(f"{name}.ingredients = {self._ingredients()!r}")
        if "without" in self.options:
            banned = self.options["without"]
            parts.append(f"{name}.without(*{[banned] if isinstance(banned, str) else banned!r})")
        if "equivalent" in self.options:
            parts.append(f"{name}.equivalents.update({self.options['equivalent']!r})")
        if self.options.get("bonus"):
            parts.append(f"activity.bonus({name!r})")
        return Derived(
            name, "\n\n\n".join(parts), ", ".join([self.what(), *self.remarks]), self.place, uses
        )

    def _ingredients(self) -> list[str]:
        """The variables that the solution's own lines start from."""
        lines = (self.lines[number] for number in sorted(self.slice([self.name], False).lines))
        own = [line for line in lines if line.role == "solution"]
        data = {name for line in self.lines for name in line.data}
        data.difference_update(name for line in own for name in line.overwrites)
        return list(dict.fromkeys(name for line in own for name in line.loads if name in data))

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
            label = "_".join([name, *re.findall(r"[a-z0-9]+", (hint or "").lower())[:12]])
            parts.append(f"@{name}.mistake({hint!r})\n{self.other_way(label, code)}")
        return parts


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
