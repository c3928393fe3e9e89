"""The code that a handout gives students, on which derived references rest."""

import ast
from collections.abc import Collection, Iterable

from statgrade.inspection.statements import split_cell


def provided_code(cells: Iterable[str], names: Collection[str] | None = None) -> list[str]:
    """The statements that set or change one of these variables, or any, without their comments."""
    found = []
    for statement in (statement for cell in cells for statement in split_cell(cell)):
        written = {*statement.binds, *statement.changes} - {"check", "given", "start"}
        is_idle = (
            statement.blank or statement.broken or statement.source.startswith(("import ", "from "))
        )
        if not is_idle and (written if names is None else written.intersection(names)):
            found.append(ast.unparse(ast.parse(statement.source)))
    return found
