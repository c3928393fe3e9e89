"""Writes a slice of the notebook as a function of a grader module."""

import ast
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field

from statgrade.derive.facts import GLOBAL_STREAM, Facts
from statgrade.derive.rewriting import FindingFiles, WithoutSeeds, reads_file
from statgrade.derive.slices import Slice, Slicer, Start
from statgrade.inspection.statements import split_cell


@dataclass
class Body:
    parameters: list[str]
    statements: list[str]
    uses: list[str]  # the notebook's names for what it starts from

    def as_function(self, name: str, result: str, around: str = "") -> str:
        """`around` opens a block that holds the statements."""
        statements = list(self.statements)
        if statements and re.match(rf"{re.escape(result)} = (?!.* = )", statements[-1]):
            result = statements.pop().partition(" = ")[2]
        text = "\n".join(statements)
        text = f"{around}\n{indented(text)}" if around else text
        head = f"def {name}({', '.join(self.parameters)}):"
        whole = f"{text}\nreturn {result}".strip()
        return f"{head}\n{indented(whole)}"


def names_in(node: ast.AST) -> list[str]:
    """The notebook's variables that this code reads."""
    return [name for statement in split_cell(ast.unparse(node)) for name in statement.loads]


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


@dataclass
class Writer:
    """It also collects what the top of the module must hold for the functions that it writes."""

    facts: Facts
    slicer: Slicer
    shared: set[int] = field(default_factory=set)
    used: set[int] = field(default_factory=set)
    random: set[str] = field(default_factory=set)  # the answers that chance moves
    approximate: set[str] = field(default_factory=set)  # those that rest on an optimiser
    provided: dict[str, str] = field(default_factory=dict)  # the text of each one's function
    _names: dict[Start, str] = field(default_factory=dict)

    def body(self, found: Slice, is_random: bool = False, result: str = "") -> Body:
        """`result` is an expression that will follow the statements."""
        self.shared |= found.shared
        self.used |= found.lines | found.shared
        placed = {(number, 0): self.statement(number, is_random) for number in found.lines}
        parameters, opening = [], []
        for order, start in enumerate(sorted(found.starts, key=lambda s: (s.version, s.name)), 1):
            name = self._parameter(start)
            parameters.append(name)
            others = (s for s in found.starts if s.name == start.name and s != start)
            earlier = (self.facts.lines[n] for n in found.lines if n <= start.version[-1])
            if name == start.name and (any(others) or any(name in one.binds for one in earlier)):
                opening.append(f"kept_{name} = {name}")  # an earlier line reuses its name
                name = f"kept_{name}"
            if name != start.name:
                placed[start.version[-1], order] = f"{start.name} = {name}"
        statements = [placed[place] for place in sorted(placed) if placed[place] != "pass"]
        text = "\n".join([*statements, result])
        if read := [name for name in self.slicer.givens if re.search(rf"\bgiven\.{name}\b", text)]:
            opening.insert(0, f"given = sg.Given({', '.join(f'{name}={name}' for name in read)})")
        parameters += [*read, *(["data_files"] if "data_files(" in text else [])]
        if is_random:
            parameters.append("rng")
            opening += self.drawing(found.generators)
        uses = sorted({start.name for start in found.starts} | found.functions | set(read))
        return Body(list(dict.fromkeys(parameters)), [*opening, *statements], uses)

    def drawing(self, generators: Iterable[str]) -> list[str]:
        """The statements that make all of these generators draw from `rng`."""
        opening = ["rng = sg.drawing_from(rng)"]
        for name in sorted(set(generators) - {"rng", GLOBAL_STREAM}):
            made = next(line.source for line in self.facts.lines if name in line.generators)
            is_old = "RandomState" in made
            opening.append(
                f"{name} = sg.RandomState(sg.next_seed(rng))" if is_old else f"{name} = rng"
            )
        return opening

    def statement(self, number: int, is_random: bool = False) -> str:
        line = self.facts.lines[number]
        return self.rewritten(ast.parse(line.source), is_random)

    def rewritten(self, tree: ast.AST, is_random: bool = False) -> str:
        if any(line.files for line in self.facts.lines) and any(map(reads_file, ast.walk(tree))):
            tree = FindingFiles().visit(tree)
        return ast.unparse(WithoutSeeds().visit(tree) if is_random else tree)

    def _parameter(self, start: Start) -> str:
        last = self.facts.lines[start.version[-1]]
        if start.is_answer or (len(start.version) == 1 and start.name in last.givens):
            return start.name
        if start not in self._names:
            taken = {*self._names.values(), *self.facts.checked, *self.slicer.givens, "activity"}
            numbered = (f"{start.name}_{n}" for n in range(2, 1000))
            name = next(n for n in (start.name, *numbered) if n not in taken)
            self._names[start] = name
            found = self.slicer.of("", [], start.version[-1], start.version, same_draws=True)
            found.starts = {
                one
                for one in found.starts
                if not set(one.version) <= set(start.version) or one.name != start.name
            }
            found.lines.update(start.version)
            self.provided[name] = self.body(found).as_function(name, start.name)
        return self._names[start]
