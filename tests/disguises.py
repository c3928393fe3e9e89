"""Disguises a copied notebook, as a student might. Each disguise includes those before it."""

import ast
import builtins
import re

from statgrade.collect.notebook import Cell

DISGUISES = ["verbatim", "renamed", "padded", "a fifth redone", "a third redone"]


def renamed(source, kept, rng):
    """New names for all but `kept`, new labels, a new layout and new comments."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return source
    for node in ast.walk(tree):
        field = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(node))
        if (
            field
            and getattr(node, field) not in kept
            and not hasattr(builtins, getattr(node, field))
        ):
            setattr(node, field, f"my_{getattr(node, field)[::-1]}")
        if isinstance(node, ast.Call) and "label" in ast.unparse(node.func):
            node.args = [ast.Constant(f"label {rng.random()}")]
    lines = ast.unparse(tree).split("\n")
    return "\n".join(
        f"{line}  # step {rng.randrange(99)}" if line[-1:] == ")" else line for line in lines
    )


def disguised(cells, handout, disguise, rng, redo):
    """`redo(place)` gives another way to write the cell at that place."""
    level = DISGUISES.index(disguise)
    kept = {name for cell in handout for name in re.findall(r"(?m)^(?:def )?(\w+)", cell.source)}
    kept |= {"np", "pd", "plt", "stats", "check", "start"}
    own = [i for i, cell in enumerate(cells) if cell.is_code and cell not in handout]
    redone = rng.sample(own, round(len(own) * {3: 1 / 5, 4: 1 / 3}.get(level, 0)))
    copy = list(cells)
    for place in own:
        source = (redo(place) if place in redone else cells[place]).source
        if level >= 1:
            source = renamed(source, kept, rng)
        if level >= 2:
            source += f"\nprint('so far', round({rng.randrange(9999)} / 7 + {place}, 2), sep=': ')"
        copy[place] = Cell(True, source)
    return copy
