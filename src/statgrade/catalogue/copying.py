"""Slips in copying: a number from the screen, or a line that is then not adapted."""

import ast
import re
from itertools import pairwise

from statgrade.catalogue.code import Code
from statgrade.catalogue.ingredients import typed_wrongly
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import is_final, visible_variables
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import is_call


def _misread(text: str) -> list[tuple[str, str]]:
    """What may have been meant, each with what happened to it."""
    places = [at for at, sign in enumerate(text) if sign.isdigit()]
    found = []
    for one, other in pairwise(places):
        signs = list(text)
        signs[one], signs[other] = text[other], text[one]
        if text[:other].strip("0."):  # moving a leading zero is a slip of the decimal point
            found.append(("".join(signs), "two digits have changed places"))
    for one, other, third in zip(places, places[1:], places[2:], strict=False):
        if text[one] == text[other] != text[third] or text[one] != text[other] == text[third]:
            digit = text[third] if text[one] == text[other] else text[one]
            found.append((text[:other] + digit + text[other + 1 :], "the wrong digit is repeated"))
    for at, sign in enumerate(text):
        extra = sorted({"0", sign} - {"."}) if "." in text else list("0123456789")
        if text[: at + 1].strip("0."):
            found += [(text[: at + 1] + d + text[at + 1 :], "a digit is left out") for d in extra]
    return found


@finder(50, ast.Constant)
def miscopied(node: ast.Constant, code: Code) -> Changes:
    text = code.text(node)
    figures = len(text.replace(".", "").lstrip("0"))
    is_plain = re.fullmatch(r"\d*\.?\d+", text) and not is_call(code.parent[node], "range")
    if not is_plain or figures < (2 if "." in text else 3) or len(text.strip("0.")) < 2:
        return
    if text in code.scope.numbers:
        return  # the reference has it too
    same = [n for n in code.of_kinds((ast.Constant,)) if code.text(n) == text]
    for meant, how in _misread(text) if node is same[0] else ():
        if float(meant) != float(text) and ("." in text or "left out" not in how or figures > 3):
            slip = Slip("miscopied", f"The typed `{text}` looks miscopied: {how}.", 0.5)
            yield tuple(code.put(one, meant.lstrip("0"))[0] for one in same), slip, None


@finder(52, ast.Constant)
def another_typed_value(node: ast.Constant, code: Code) -> Changes:
    """The wrong one of the numbers or labels that the code has elsewhere."""
    others = [vars(n)["value"] for n in code.of_kinds((ast.Constant,))]
    if isinstance(getattr(code.parent[node], "ctx", None), ast.Store):
        return  # storing under another label only hides a wrong read of it
    if isinstance(node.value, str) and node.value not in code.scope.columns:
        labels = [value for value in others if isinstance(value, str) and value != node.value]
        idea = f"{code.quoted(node)} is not the label that this line needs."
        for label in [v for v in dict.fromkeys(labels) if v not in code.scope.columns][:5]:
            yield code.put(node, repr(label)), Slip("wrong_label", idea, 0), None
    elif isinstance(node.value, float) and not is_final(node, code):
        numbers = [value for value in dict.fromkeys(others) if isinstance(value, float)][:6]
        for value in (*numbers, *(round(1 - share, 12) for share in numbers if 0 < share < 1)):
            yield code.put(node, repr(value)), typed_wrongly(node, code), None


@finder(14, ast.Assign)
def two_names_for_one_variable(step: ast.Assign, code: Code) -> Changes:
    """`x = a` and `y = a`, where the second line was copied and not finished."""
    if not isinstance(step.value, ast.Name) or code.scope.variables.get(step.value.id) != "array":
        return
    earlier = (s for s in code.of_kinds((ast.Assign,)) if code.statement[s] < code.statement[step])
    if any(code.text(vars(other)["value"]) == step.value.id for other in earlier):
        idea = f"`{step.value.id}` stands in two lines, where two different variables are needed."
        for name in visible_variables(step.value, code, "array")[::-1][:12]:
            yield code.rename(step.value, name), Slip("wrong_variable", idea, 0), None


@finder(11, ast.Assign)
def odd_one_of_like_lines(step: ast.Assign, code: Code) -> Changes:
    """Of three or more lines of one shape, this has another variable where the rest agree."""

    def shape(of: ast.AST) -> list[type]:
        return [type(n.value if isinstance(n, ast.Constant) else n) for n in ast.walk(of)]

    steps = [s for s in code.of_kinds((ast.Assign,)) if s is not step and shape(s) == shape(step)]
    columns = zip(ast.walk(step), *map(ast.walk, steps), strict=True) if len(steps) > 1 else ()
    names = [(own, {n.id for n in rest}) for own, *rest in columns if isinstance(own, ast.Name)]
    odd = [(own, min(rest)) for own, rest in names if len(rest) == 1 and own.id not in rest]
    if odd:
        idea = f"This line reads `{odd[0][0].id}`, where the lines like it read `{odd[0][1]}`."
        splices = tuple(code.rename(own, usual)[0] for own, usual in odd)
        yield splices, Slip("wrong_variable", idea, 0), None
