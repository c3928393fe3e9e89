"""The right method on the wrong thing: swapped or mistaken variables and columns."""

import ast
import re
from itertools import combinations, pairwise, product

from statgrade.catalogue.code import Code, Splices
from statgrade.catalogue.ingredients import typed_wrongly
from statgrade.catalogue.model import Slip
from statgrade.catalogue.roles import (
    is_result,
    local_variables,
    parameters,
    unused_parameters,
    visible_variables,
)
from statgrade.catalogue.search import Changes, finder
from statgrade.catalogue.syntax import (
    LIBRARIES,
    called,
    is_call,
    number,
)

EXCHANGED = Slip("swapped_variables", "Two quantities are swapped: each is in the other's place.")
TYPED = Slip(
    "typed_for_argument",
    "A typed number stands where an argument should be used, so it suits one case only.",
    0.5,
)


def _wrong(name: str, used: str, needed: str = "") -> Slip:
    if (
        _is_test_set(used) != _is_test_set(needed)
        and _are_alike(used, needed)
        and name == "variable"
    ):
        return _wrong_set(used)
    return Slip(f"wrong_{name}", f"`{used}` is used where another {name} is needed.", 0)


def _is_test_set(name: str) -> bool:
    return bool(re.fullmatch(r"(?i)[xy]_?test|test_?[xy]|(\w+_)?(holdout|held_out)\w*", name))


def _wrong_set(used: str) -> Slip:
    sets = ("test", "training") if _is_test_set(used) else ("training", "test")
    idea = f"`{used}` is {sets[0]} data, and this step needs the {sets[1]} data."
    return Slip("training_or_test", f"{idea} A model is fitted on one set and judged on the other.")


def _as_if(name: str, used: str) -> Slip:
    idea = f"This is what `{used}` would give, where another {name} is needed."
    return Slip(f"wrong_{name}", idea, 0)


def _is_read(node: ast.Name, code: Code) -> bool:
    above = code.parent[node]
    is_called = isinstance(above, ast.Call) and node is above.func
    return isinstance(node.ctx, ast.Load) and node.id not in LIBRARIES | {"rng"} and not is_called


def _uses(node: ast.Name, code: Code) -> list[ast.Name]:
    return [
        name
        for name in code.names
        if name.id == node.id
        and code.statement[name] == code.statement[node]
        and isinstance(name.ctx, ast.Load)
    ]


def _renamed(uses: list[ast.Name], name: str, code: Code) -> Splices:
    return tuple(code.rename(use, name)[0] for use in uses)


def _are_alike(one: str, other: str) -> bool:
    """Whether two names share a word or a stem, as `all_temps` and `temps` do."""
    words = [{word[:4] for word in re.findall(r"[^\W\d_]+", n.lower())} for n in (one, other)]
    return one != other and bool(words[0] & words[1] - {"p", "n"})


@finder(8, ast.Name)
def global_for_argument(node: ast.Name, code: Code) -> Changes:
    if not code.function[node] or not _is_read(node, code) or node.id not in code.scope.variables:
        return
    uses, local = _uses(node, code), local_variables(node, code)
    if node.id in local or node is not uses[0] or code.scope.variables[node.id] == "function":
        return
    idea = (
        f"`{node.id}` is a variable of the notebook, so it stays the same whatever the function "
        "is given. A function should work from its arguments."
    )
    for name in dict.fromkeys(unused_parameters(node, code) + local):
        yield _renamed(uses, name, code), Slip("global_for_argument", idea, 0.5), None


@finder(9, ast.FunctionDef)
def globals_for_arguments(function: ast.FunctionDef, code: Code) -> Changes:
    """Two of the notebook's variables, for two unused arguments or for what is fitted to one."""
    last, known = function.body[-1], code.scope.variables
    read = [n for n in code.names if code.function[n] is function and _is_read(n, code)]
    own = {*parameters(last, code), *(n.id for n in code.names if isinstance(n.ctx, ast.Store))}
    outer = list(dict.fromkeys(n.id for n in read if known.get(n.id) == "number"))
    outer = [name for name in outer if name not in own]
    if len(outer) < 2 or not function.args.args:
        return
    data = parameters(last, code)[0]
    fitted = [f"{code.np}.mean({data})", f"{code.np}.std({data})"]
    idea = (
        f"`{outer[0]}` and `{outer[1]}` are variables of the notebook, so they stay the same "
        "whatever the function is given. A function should work from its arguments."
    )
    for texts in (unused_parameters(last, code)[:2], fitted, fitted[::-1]):
        stand_ins = dict(zip(outer, texts, strict=False))
        splices = tuple(code.put(n, stand_ins[n.id])[0] for n in read if n.id in stand_ins)
        if len(stand_ins) == 2:
            yield splices, Slip("global_for_argument", idea, 0.5), None


@finder(23, ast.Constant, ast.UnaryOp)
def typed_for_argument(node: ast.expr, code: Code) -> Changes:
    if number(node) is not None and code.function[node]:
        for name in unused_parameters(node, code):
            idea = f"The typed {code.quoted(node)} stands where the argument `{name}` should be"
            yield (
                code.put(node, name),
                TYPED.saying(f"{idea} used, so it suits one case only."),
                None,
            )


def _others(node: ast.Name, code: Code) -> list[str]:
    known = code.scope.variables
    if not _is_read(node, code):
        is_own = isinstance(node.ctx, ast.Load) and known.get(node.id) == "function"
        here = getattr(code.function[node], "name", "")
        return [n for n in known if is_own and known[n] == "function" and n not in (here, node.id)]
    if node.id not in known and node.id not in local_variables(node, code):
        return []
    kind = None if node.id in parameters(node, code) else known.get(node.id)
    return [
        name
        for name in visible_variables(node, code, kind or "number")
        if name != node.id and (code.function[node] or known.get(name, kind) == kind or not kind)
    ]


def _other_variable(node: ast.Name, names: list[str], code: Code) -> Changes:
    noun = "variable" if _is_read(node, code) else "function"
    for name in names:
        # The student has to know the name, and unlike arguments are seldom confused.
        is_own = name in parameters(node, code)
        is_common = _are_alike(name, node.id) if is_own else name in code.scope.variables
        makes = _as_if(noun, name) if is_common else None
        mends = _wrong(noun, node.id, name)
        yield code.rename(node, name), mends, makes
        if len(uses := _uses(node, code)) > 1 and node is uses[0]:
            yield _renamed(uses, name, code), mends, makes
        if 1 < len(line := [n for n in uses if n.lineno == node.lineno]) < len(uses):
            yield _renamed(line, name, code), mends, None


@finder(43, ast.Name)
def similar_variable(node: ast.Name, code: Code) -> Changes:
    unused = unused_parameters(node, code)
    names = [name for name in _others(node, code) if name in unused or _are_alike(name, node.id)]
    yield from _other_variable(node, names, code)


@finder(31, ast.For, ast.ListComp, ast.GeneratorExp)
def counter_not_used(loop: ast.For | ast.ListComp | ast.GeneratorExp, code: Code) -> Changes:
    """An end of the loop's range stands inside it, where the counter should."""
    head = loop if isinstance(loop, ast.For) else loop.generators[0]
    body = loop.body if isinstance(loop, ast.For) else [loop.elt]
    names = [n for part in body for n in ast.walk(part) if isinstance(n, ast.Name)]
    ends = head.iter.args if is_call(head.iter, "range") else []
    for end in (end.id for end in ends if isinstance(end, ast.Name)):
        if uses := [name for name in names if name.id == end]:
            idea = f"`{end}` stays the same in every pass, where the loop's own variable is needed."
            yield _renamed(uses, called(head.target), code), Slip("wrong_variable", idea, 0), None


@finder(39, ast.Name)
def partner_variable(node: ast.Name, code: Code) -> Changes:
    """The other of two variables that are set together, or that count two nested loops."""
    pairs = [
        vars(n)["elts"]
        for n in code.of_kinds((ast.Tuple,))
        if isinstance(vars(n)["ctx"], ast.Store)
    ]
    pairs.append([above.target for above in code.ancestors(node) if isinstance(above, ast.For)])
    for names in (list(map(called, pair)) for pair in pairs if len(pair) == 2):
        if node.id in names and _is_read(node, code):
            other = names[1 - names.index(node.id)]
            yield code.rename(node, other), _wrong("variable", node.id, other), None


@finder(44, ast.Name)
def variable_of_other_lines(node: ast.Name, code: Code) -> Changes:
    """One line of several alike reads another table or array than the rest do."""
    if code.scope.variables.get(node.id) in ("table", "array") and node is _uses(node, code)[0]:
        own = {name.id for name in code.names if isinstance(name.ctx, ast.Store)}
        read = {name.id for name in code.names} - own
        for name in (name for name in _others(node, code) if name in read and node.id in read):
            yield _renamed(_uses(node, code), name, code), _wrong("variable", node.id, name), None


@finder(60, ast.Call)
def other_two_numbers(call: ast.Call, code: Code) -> Changes:
    """Two arguments from an earlier question, where two that were set together are needed."""
    known = code.scope.variables
    numbers = [name for name in reversed(known) if known[name] == "number"]
    for one, other in () if code.function[call] else pairwise(call.args):
        if known.get(called(one)) == known.get(called(other)) == "number":
            idea = f"{code.quoted(one)} and {code.quoted(other)} are not the values needed here."
            for second, first in list(pairwise(numbers))[:12]:
                splices = code.put(one, first) + code.put(other, second)
                yield splices, Slip("wrong_variable", idea, 0), None


@finder(44, ast.Call)
def other_pair(call: ast.Call, code: Code) -> Changes:
    """Both arguments from the wrong data, as with `x_test, y_test` for `x, y`."""
    pair = [argument for argument in call.args[:2] if isinstance(argument, ast.Name)]
    if len(pair) == 2:
        alike = ([n for n in _others(name, code) if _are_alike(n, name.id)][:3] for name in pair)
        for one, other in product(*alike):
            if one != other and (one, other) != (pair[1].id, pair[0].id):
                splices = code.rename(pair[0], one) + code.rename(pair[1], other)
                idea = f"`{pair[0].id}` and `{pair[1].id}` are not the data that this step needs."
                is_set = _is_test_set(one) != _is_test_set(pair[0].id)
                yield splices, _wrong_set(pair[0].id) if is_set else Slip("wrong_data", idea), None


@finder(78, ast.Constant)
def typed_for_variable(node: ast.Constant, code: Code) -> Changes:
    if number(node) is not None and not is_result(node, code):
        for name in visible_variables(node, code, "number")[:12]:
            yield code.put(node, name), typed_wrongly(node, code), None


@finder(68, ast.Name)
def any_variable(node: ast.Name, code: Code) -> Changes:
    yield from _other_variable(node, _others(node, code)[:24], code)


@finder(58, ast.FunctionDef, ast.Assign, ast.Return)
def exchanged_variables(node: ast.stmt, code: Code) -> Changes:
    uses: dict[str, list[ast.Name]] = {}
    for name in ast.walk(node):
        if (
            isinstance(name, ast.Name)
            and name in code.parent
            and _is_read(name, code)
            and (not isinstance(node, ast.FunctionDef) or name.id in parameters(name, code))
        ):
            uses.setdefault(name.id, []).append(name)
    for one, other in combinations(list(uses)[:5], 2):
        splices = _renamed(uses[one], other, code) + _renamed(uses[other], one, code)
        mends = EXCHANGED.saying(
            f"`{one}` and `{other}` are swapped: each is in the other's place."
        )
        yield splices, mends, EXCHANGED if isinstance(node, ast.FunctionDef) else None


@finder(45, ast.Constant, ast.Attribute)
def other_column(node: ast.Constant | ast.Attribute, code: Code) -> Changes:
    used = node.attr if isinstance(node, ast.Attribute) else node.value
    if not isinstance(used, str) or used not in code.scope.columns:
        return
    others = sorted(code.scope.columns, key=lambda name: not _are_alike(name, used))
    for name in [name for name in others if name != used][:8]:
        slips = _wrong("column", used), _as_if("column", name)
        if isinstance(node, ast.Constant):
            yield code.put(node, repr(name)), *slips
        elif name.isidentifier():
            yield code.rename(node, name), *slips


@finder(49, ast.Attribute, ast.Constant)
def swapped_columns(node: ast.Attribute | ast.Constant, code: Code) -> Changes:
    """This column changes places with the next other one that is named."""

    def column(of: ast.AST) -> object:
        name = of.attr if isinstance(of, ast.Attribute) else getattr(of, "value", None)
        return name if isinstance(name, str) and name in code.scope.columns else None

    def retyped(of: ast.AST, name: object) -> Splices:
        is_dotted = isinstance(of, ast.Attribute)
        return code.rename(of, str(name)) if is_dotted else code.put(of, repr(name))

    if column(node):
        for other in code.nodes[code.nodes.index(node) :]:
            if (
                code.statement[other] == code.statement[node]
                and column(other)
                and column(other) != column(node)
            ):
                splices = retyped(node, column(other)) + retyped(other, column(node))
                yield splices, _COLUMNS, _COLUMNS
                return


_COLUMNS = Slip("swapped_columns", "Two columns are swapped: each is in the other's place.")
