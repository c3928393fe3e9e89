"""The part that an expression plays in its statement, which decides the edits worth trying."""

import ast

from statgrade.catalogue.code import Code
from statgrade.catalogue.syntax import CASTS, LIBRARIES, called, is_call, is_count, number

_QUANTITIES = (ast.Name, ast.Call, ast.BinOp, ast.UnaryOp, ast.Subscript, ast.Attribute)
_NOT_NUMERIC = {"range", "arange", "len", "zip", "enumerate", "print", "zeros", "ones", "empty"}
_NOT_NUMERIC |= {"subplots", "figure", "default_rng", "seed", "groupby", "read_csv", "set"}
_TAKE_SUMMARIES = ("agg", "aggregate", "transform", "apply")


def is_quantity(node: ast.AST, code: Code) -> bool:
    """Whether it may stand for numbers, and so may lack a root, a sign or a factor."""
    above = code.parent[node]
    if not isinstance(node, _QUANTITIES) or not isinstance(
        getattr(node, "ctx", ast.Load()), ast.Load
    ):
        return False
    if isinstance(above, ast.Expr | ast.Slice | ast.Subscript | ast.Starred):
        return False
    if isinstance(above, ast.Compare) and isinstance(above.ops[0], ast.Eq | ast.NotEq):
        return False  # a changed side may pick the right cases by accident
    if isinstance(above, ast.Call) and (node is above.func or called(above) in _NOT_NUMERIC):
        return False
    if isinstance(above, ast.Attribute) and isinstance(node, ast.Attribute):
        return False
    if isinstance(node, ast.Call):
        return called(node) not in _NOT_NUMERIC - {"len"}
    return called(node) not in LIBRARIES | {"rng", "ax", "fig", "pi", "float", "int"}


def summary_named(node: ast.Constant, code: Code) -> str:
    """Its text, if that names a summary for pandas or seaborn, as in `agg(sd="std")`."""
    part: ast.AST = node
    while isinstance(above := code.parent[part], ast.List | ast.Tuple | ast.Set | ast.Dict):
        is_pair = isinstance(above, ast.Tuple) and isinstance(code.parent[above], ast.keyword)
        is_column = is_pair and len(vars(above)["elts"]) == 2 and part is vars(above)["elts"][0]
        if is_column or part in getattr(above, "keys", ()):
            return ""
        part = above
    option = getattr(above, "arg", "")
    call = code.parent[above] if isinstance(above, ast.keyword) else above
    is_named = option in ("aggfunc", "estimator", "statistic") or is_call(call, *_TAKE_SUMMARIES)
    # A list that is kept in a variable may go to either place, so the columns decide.
    is_kept = isinstance(above, ast.Assign) and node.value not in code.scope.columns
    is_named |= is_kept or (is_call(call, "NamedAgg") and node in vars(call)["args"][1:])
    return node.value if is_named and isinstance(node.value, str) else ""


def is_result(node: ast.AST, code: Code) -> bool:
    """Whether it is what a statement works out, or one entry of that, under any casts."""
    above = code.parent[node]
    if is_call(node, *CASTS) and len(node.args) == 1:
        return False
    if not is_quantity(node, code) and number(node) is None and not isinstance(node, ast.ListComp):
        return False
    while isinstance(above, ast.Tuple | ast.List) or (
        is_call(above, *CASTS) and node in above.args
    ):
        node, above = above, code.parent[above]
    if isinstance(above, ast.ListComp):
        return node is above.elt
    if is_call(above, "append"):
        return node in above.args
    return isinstance(above, ast.Return | ast.Assign | ast.AugAssign | ast.Lambda)


def is_final(node: ast.AST, code: Code) -> bool:
    """Whether it is a result that is returned, or that the last statement leaves."""
    if not is_result(node, code):
        return False
    if code.function[node] is None:
        return code.statement[node] == len(code.sources) - 1
    return any(isinstance(above, ast.Return) for above in code.ancestors(node))


def parameters(node: ast.AST, code: Code) -> list[str]:
    lambdas = (above for above in code.ancestors(node) if isinstance(above, ast.Lambda))
    function = code.function[node] or next(lambdas, None)
    return [argument.arg for argument in function.args.args] if function else []


def surroundings(node: ast.AST, code: Code) -> list[ast.AST]:
    """All the nodes of its function or, outside one, of the top-level statements."""
    return [other for other in code.nodes if code.function[other] is code.function[node]]


def unused_parameters(node: ast.AST, code: Code) -> list[str]:
    function = code.function[node]
    used = {name.id for name in code.names if code.function[name] is function}
    return [name for name in parameters(node, code) if name not in used and name != "rng"]


def unused_needs(code: Code) -> list[str]:
    """The variables that the reference works from, and that these statements never read."""
    read = {name.id for name in code.names if isinstance(name.ctx, ast.Load)}
    return [name for name in code.scope.needed if name not in read and name in code.scope.variables]


def local_variables(node: ast.AST, code: Code) -> list[str]:
    """The parameters of its function, and what is assigned there on an earlier line."""

    def place(of: ast.AST) -> tuple[int, int]:
        return code.statement[of], vars(of)["lineno"]

    function, here = code.function[node], place(node)
    stored = [
        name.id
        for name in code.names
        if isinstance(name.ctx, ast.Store)
        and code.function[name] is function
        and (place(name) < here or isinstance(code.parent[name], ast.comprehension))
    ]
    return [n for n in dict.fromkeys(parameters(node, code) + stored) if n not in ("rng", "_")]


def visible_variables(node: ast.AST, code: Code, *kinds: str) -> list[str]:
    """Its local variables and, outside a function, the notebook's variables of these kinds."""
    found = local_variables(node, code)
    if code.function[node] is not None:
        return found
    # An answer's own variable holds a result of the unedited code, which is no ingredient.
    own = {n.id for n in code.names if isinstance(n.ctx, ast.Store) and not code.function[n]}
    return found + [n for n, kind in code.scope.variables.items() if kind in kinds and n not in own]


def counts(node: ast.AST, code: Code) -> list[str]:
    """Expressions for the numbers of observations that are at hand."""
    known = code.scope.variables
    nearby = local_variables(node, code) + [
        name.id
        for name in code.names
        if code.function[name] is code.function[node] and name.id in known
    ]
    if code.function[node] is None:
        nearby += visible_variables(node, code, "array", "table")
    found = []
    for name in dict.fromkeys(nearby):
        if is_count(ast.Name(name)) and known.get(name) not in ("array", "table"):
            found.append(name)
        if name in parameters(node, code) or known.get(name, "array") in ("array", "table"):
            found.append(f"len({name})")
    return found[:10]
