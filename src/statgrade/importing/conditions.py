"""Reads a test as assertions, and tells how tightly each one holds an answer."""

import ast
from collections.abc import Collection
from typing import Any, Literal

from statgrade.catalogue.syntax import called
from statgrade.importing.draft import Test
from statgrade.importing.syntax import NOT_LITERAL, literal, loads, parse, sets

# "form" is about type, size or labels, or the bounds of any probability.
Hold = Literal["form", "range", "near", "exact"]

_ASSERTS = {
    "equal": "{} == {}",
    "equals": "{} == {}",
    "notequal": "{} != {}",
    "true": "{}",
    "false": "not ({})",
    "in": "{} in {}",
    "notin": "{} not in {}",
    "less": "{} < {}",
    "lessequal": "{} <= {}",
    "greater": "{} > {}",
    "greaterequal": "{} >= {}",
    "isinstance": "isinstance({}, {})",
}
_FORM = {
    *("len", "type", "isinstance", "hasattr", "callable", "shape", "size", "ndim", "dtype"),
    *("dtypes", "columns", "labels", "num_rows", "num_columns", "keys", "isnan", "isfinite"),
}
_TOLERANCES = ("atol", "rtol", "abs_tol", "rel_tol", "abs", "rel", "delta")
_ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class _Asserting(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        test = node.test
        is_list = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
        return [ast.Assert(part) for part in (test.values if is_list else [test])]  # type: ignore[attr-defined]

    def visit_If(self, node: ast.If) -> Any:
        if not isinstance(node.body[-1], ast.Raise):
            return self.generic_visit(node)
        match node.test:
            case ast.UnaryOp(ast.Not(), test):
                pass
            case ast.Compare(left, [ast.NotEq()], right):
                test = ast.Compare(left, [ast.Eq()], right)
            case _:
                test = ast.UnaryOp(ast.Not(), node.test)
        return [ast.Assert(test), *self.visit(ast.Module(node.orelse, [])).body]

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        name = called(node.value).lower().replace("_", "")
        if not (isinstance(node.value, ast.Call) and name.startswith("assert")):
            return node
        pattern = _ASSERTS.get(name.removeprefix("assert"), "")
        parts = [f"({ast.unparse(part)})" for part in node.value.args]
        if pattern and len(parts) >= pattern.count("{}"):
            return parse(f"assert {pattern.format(*parts)}")[0]
        return ast.Assert(ast.Compare(node.value, [ast.Is()], [ast.Constant(None)]))


def statements_of(test: Test) -> list[ast.stmt]:
    """Its statements, with each way of stating a condition written as a plain `assert`."""
    body = parse(test.source)
    match body:
        case [ast.FunctionDef(name) as function, *rest] if name.startswith("test") and all(
            called(getattr(one, "value", None)) == name for one in rest
        ):
            body = function.body
    found: list[ast.stmt] = []
    for statement in _Asserting().visit(ast.Module(body, [])).body:
        if not isinstance(statement, ast.Expr):
            found.append(statement)
        elif isinstance(statement.value, ast.Constant):
            continue
        elif statement is body[-1] and test.output == "False":
            found.append(ast.Assert(ast.UnaryOp(ast.Not(), statement.value)))
        elif isinstance(statement.value, ast.Compare | ast.BoolOp) or (
            statement is body[-1] and test.output == "True"
        ):
            found += _Asserting().visit(ast.Assert(statement.value))
        elif statement is body[-1] and test.output and called(statement.value) != "print":
            shown = ast.Constant(test.output)
            as_text = ast.Call(ast.Name("str", ast.Load()), [statement.value], [])
            found.append(ast.Assert(ast.Compare(as_text, [ast.Eq()], [shown])))
        else:
            found.append(statement)
    return parse(ast.unparse(ast.fix_missing_locations(ast.Module(found, []))))


def about(name: str, statements: list[ast.stmt]) -> list[tuple[ast.stmt, Hold]]:
    """The statements that judge this answer, or something that the test works out from it."""
    derived, found = {name}, list[tuple[ast.stmt, Hold]]()
    for statement in statements:
        if derived.isdisjoint(loads(statement)):
            derived.difference_update(sets(statement))
        elif tests := [node.test for node in ast.walk(statement) if isinstance(node, ast.Assert)]:
            found += [(statement, hold(test, derived)) for test in tests]
        elif isinstance(statement, ast.Assign):
            derived.update(sets(statement))
        elif called(getattr(statement, "value", None)) != "print":
            found.append((statement, "exact"))  # such as a call of a test in another file
    return found


def hold(test: ast.expr, names: Collection[str]) -> Hold:
    if not _reads_value(test, names):
        return "form"
    if any(getattr(node, "arg", "") in _TOLERANCES for node in ast.walk(test)):
        return "near"
    match test:
        case ast.Call(func, [inner]) if called(func) in ("all", "any"):
            return hold(getattr(inner, "elt", inner), {*names, *_bound_in(inner)})
        case ast.UnaryOp(ast.Not(), ast.Compare() | ast.BoolOp() as inner):
            return "form" if hold(inner, names) == "form" else "range"
        case ast.BoolOp(_, parts):
            return "form" if all(hold(part, names) == "form" for part in parts) else "range"
        case ast.Compare(left, [operator, *_], others) if isinstance(operator, _ORDERS):
            if any(called(side) in ("abs", "fabs") for side in (left, *others)):
                return "near"
            bounds = [literal(s) for s in (left, *others) if not _is_plain(s, names)]
            return "form" if all(bound in (-1, 0, 1, 100) for bound in bounds) else "range"
        case ast.Compare(_, [ast.IsNot() | ast.NotEq()], [ast.Constant(value)]) if (
            value is None or value is ...
        ):
            return "form"
        case ast.Compare(_, [ast.In() | ast.NotIn() | ast.NotEq()]):
            return "range"
    return "exact"


def offered(test: ast.expr, name: str) -> list[Any]:
    """The values among which this condition wants the answer, or each of its items, to be."""
    match test:
        case ast.Compare(left, [ast.In() | ast.LtE()], [right]) if name in loads(left):
            values = literal(right)
        case ast.Call(ast.Attribute(left, "issubset"), [right]) if name in loads(left):
            values = literal(right)
        case ast.Call(_, [ast.GeneratorExp(ast.Compare(left, [ast.In()], [right]), [over])]) if (
            name in loads(over.iter)
        ):
            values = literal(right)
        case _:
            return []
    if not _reads_value(left, {name, *_bound_in(test)}) or values is NOT_LITERAL:
        return []
    if isinstance(values, set):
        return sorted(values, key=str)
    return list(values) if isinstance(values, list | tuple) else []


def _bound_in(node: ast.AST) -> set[str]:
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _is_plain(node: ast.AST, names: Collection[str]) -> bool:
    """Whether it is the answer itself, or an item or a column of it."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in names


def _reads_value(node: ast.AST, names: Collection[str]) -> bool:
    if isinstance(node, ast.Name):
        return node.id in names
    if isinstance(node, ast.Call | ast.Attribute) and called(node) in _FORM:
        return False
    return any(_reads_value(child, names) for child in ast.iter_child_nodes(node))
