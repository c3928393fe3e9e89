"""Rewrites what is worth keeping of the tests as options of `check`, and the code they need."""

import ast
import textwrap
from collections.abc import Iterator, Sequence
from copy import deepcopy

from statgrade.catalogue.syntax import called
from statgrade.importing.syntax import loads, needed_by, parse, sets, walk

_FOUND, _DRAWS = "examples", "own_random"


class _OwnDraws(ast.NodeTransformer):
    """A test must not move numpy's global generator, on which later answers may rest."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) == "np.random.seed":
            seed = ", ".join(map(ast.unparse, node.value.args))
            return parse(f"{_DRAWS} = np.random.RandomState({seed})")[0]
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if ast.unparse(node.value) == "np.random" and node.attr not in (
            "default_rng",
            "RandomState",
        ):
            return ast.Attribute(ast.Name(_DRAWS, ast.Load()), node.attr, ast.Load())
        return self.generic_visit(node)


def _with_setup(
    statements: Sequence[ast.stmt], wanted: list[ast.stmt], earlier: Sequence[ast.stmt]
) -> list[ast.stmt]:
    """The wanted statements, among those of this test and of earlier ones that they need."""
    every = [*parse(f"{_DRAWS} = np.random.RandomState(0)"), *earlier, *statements]
    own = [_OwnDraws().visit(deepcopy(statement)) for statement in every]
    kept: set[ast.stmt] = set()
    for place in (place for place, statement in enumerate(every) if statement in wanted):
        setup = [one for one in own[:place] if not isinstance(one, ast.Assert)]
        kept.update([own[place], *needed_by(loads(own[place]) - {_FOUND}, setup)])
    return [statement for statement in own if statement in kept]


def _function(head: str, lines: list[str]) -> str:
    return f"def {head}:\n" + textwrap.indent("\n".join(lines), "    ")


def examples_option(
    function: ast.stmt, name: str, tests: list[ast.stmt], earlier: Sequence[ast.stmt]
) -> tuple[str, str]:
    """The value of `examples=` for the calls that the tests make, and the code that it needs."""
    statements = list(_noting_calls(tests, name, getattr(function, "value", function)))
    wanted = [statement for statement in statements if _FOUND in loads(statement)]
    kept = _with_setup(statements, wanted, earlier)
    if len(kept) == len(wanted) and all(isinstance(statement, ast.Expr) for statement in kept):
        calls = dict.fromkeys(ast.unparse(one.value.args[0]) for one in kept)  # type: ignore[attr-defined]
        return f"[{', '.join(calls)}]" if calls else "", ""
    lines = [f"{_FOUND} = []", *map(ast.unparse, kept), f"return {_FOUND}"]
    return f"examples_of_{name}()", _function(f"examples_of_{name}()", lines)


def _noting_calls(statements: list[ast.stmt], name: str, function: ast.AST) -> Iterator[ast.stmt]:
    """The test's set-up, with a line that notes the arguments of each call."""
    for statement in statements:
        if isinstance(statement, ast.For):
            body = list(_noting_calls(statement.body, name, function)) or [ast.Pass()]
            while _FOUND in set().union(*map(loads, body)) - loads(body[-1]):
                body.pop()  # it follows the last call
            yield parse(ast.unparse(ast.For(statement.target, statement.iter, body, [], lineno=0)))[
                0
            ]
        elif isinstance(statement, ast.Assert | ast.Expr | ast.Assign):
            inner = (ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)
            local = walk(node for node in ast.walk(statement) if isinstance(node, inner))
            for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
                is_own = getattr(call.func, "id", "") == name and call not in local
                if is_own and (arguments := _in_order(call, function)) is not None:
                    yield parse(f"{_FOUND}.append({ast.unparse(ast.Tuple(arguments))})")[0]
            if sets(statement) or called(getattr(statement, "value", None)) == "seed":
                yield statement
        elif not any(isinstance(node, ast.Assert | ast.Try) for node in ast.walk(statement)):
            yield statement  # what is left out may be a call that is meant to fail


def _in_order(call: ast.Call, function: ast.AST) -> list[ast.expr] | None:
    """The call's arguments without keywords, if they can be written so."""
    named = {keyword.arg: keyword.value for keyword in call.keywords}
    arguments = list(call.args)
    if isinstance(function, ast.FunctionDef | ast.Lambda):
        names = [parameter.arg for parameter in function.args.args]
        defaults = dict(zip(names[::-1], function.args.defaults[::-1], strict=False))
        for name in names[len(arguments) :]:
            if named and (value := named.pop(name, defaults.get(name))):
                arguments.append(value)
    return None if named else arguments


def test_option(
    name: str,
    tests: list[tuple[float, list[ast.stmt], list[ast.stmt]]],
    earlier: Sequence[ast.stmt],
) -> tuple[str, str]:
    """The value of `test=`, and the code that it needs.

    Each test is its points, its statements, and those of them that judge this answer. One without
    points has to be met. If several have points, each earns its share.
    """
    total, scoring = sum(test[0] for test in tests), sum(test[0] > 0 for test in tests)
    lines, conditions, is_simple = list[str](), list[ast.expr](), scoring < 2
    for points, statements, wanted in tests:
        kept = _with_setup(statements, wanted, [s for s in earlier if name not in sets(s)])
        plain = [statement.test for statement in kept if isinstance(statement, ast.Assert)]
        conditions += plain
        is_simple &= len(plain) == len(kept)
        if points and scoring > 1 and plain:
            lines += (ast.unparse(one) for one in kept if not isinstance(one, ast.Assert))
            lines.append(f"if {_all_of(plain)}:\n    earned += {points:g}")
        else:
            lines += map(ast.unparse, kept)
            lines += [f"earned += {points:g}"] if points and scoring > 1 else []
    if is_simple:
        return f"lambda {name}: {_all_of(conditions)}", ""
    ending = f"return round(earned / {total:g}, 3)"
    lines = ["earned = 0", *lines, ending] if scoring > 1 else [*lines, "return True"]
    return f"test_of_{name}", _function(f"test_of_{name}({name})", lines)


def _all_of(conditions: list[ast.expr]) -> str:
    return ast.unparse(ast.BoolOp(ast.And(), conditions) if conditions[1:] else conditions[0])


def held_back_option(
    name: str, statements: list[ast.stmt], earlier: Sequence[ast.stmt]
) -> tuple[dict[str, str], str]:
    """The options for a test of a model's score, and the code that they need."""
    values = {one.targets[0].id: one.value for one in statements if _is_naming(one)}  # type: ignore[attr-defined]
    for statement in (one for one in statements if isinstance(one, ast.Assert)):
        match statement.test:
            case ast.Compare(score, [ast.Gt() | ast.GtE()], [ast.Constant(float() as bar)]):
                rows = _scored_rows(values.get(getattr(score, "id", ""), score), name)
            case _:
                continue
        if rows:
            ending = parse(f"return {rows}")
            before = statements[: statements.index(statement)]
            kept = list(map(ast.unparse, _with_setup([*before, *ending], ending, earlier)))
            call = f"held_back_for_{name}()"
            options = {"held_back": call if kept[1:] else rows, "at_least": repr(bar)}
            return options, _function(call, kept) if kept[1:] else ""
    return {}, ""


def _is_naming(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)


def _scored_rows(score: ast.expr, name: str) -> str:
    match score:
        case ast.Call(ast.Attribute(ast.Name(model), "score"), [rows, truth]) if model == name:
            return ast.unparse(ast.Tuple([rows, truth]))
        case ast.Call(_, [truth, ast.Call(ast.Attribute(ast.Name(model), "predict"), [rows])]) if (
            model == name and called(score) in ("accuracy_score", "r2_score")
        ):
            return ast.unparse(ast.Tuple([rows, truth]))
    return ""
