"""A table of numbers, shown as colours."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from statgrade.compare.forms import Floats
from statgrade.compare.marks import Mark
from statgrade.inspection.cells import MAX_CELLS
from statgrade.inspection.holds import Hold
from statgrade.kinds.layers import causes
from statgrade.kinds.layers.base import SLACK, Layer, table_of
from statgrade.kinds.layers.causes import Cause, is_whole, table_cause
from statgrade.kinds.layers.drawing import Drawing, Sketch, Trace, sketched
from statgrade.kinds.layers.naming import owners_of, words_of

Order = dict[int, int]  # for each row or column that is drawn, its place in the right table


class Grid(NamedTuple):
    values: Floats  # NaN where a cell is masked
    rows: list[str]  # the tick at each, or ""
    columns: list[str]

    @classmethod
    def of(cls, cells: Trace) -> "Grid":
        (_, lefts, across), (_, tops, down) = (
            np.unique(places, return_index=True, return_inverse=True) for places in cells.rows.T[:2]
        )
        if len(tops) * len(lefts) > MAX_CELLS:
            return cls(np.full((1, 1), np.nan), [""], [""])
        values, names = np.full((len(tops), len(lefts)), np.nan), cells.every_name
        values[down, across] = cells.rows[:, 2]
        return cls(values, [names[i][1] for i in tops], [names[i][0] for i in lefts])

    def transposed(self) -> "Grid":
        return Grid(self.values.T, self.columns, self.rows)


class HeatMap(Layer):
    """The cells of `table`. Labelled rows and columns may come in any order.

    Of a symmetric table, one triangle is enough.
    """

    noun: ClassVar[str] = "heat map"

    def __init__(self, table: Any) -> None:
        self.values, self.rows, self.columns = table_of(table, "HeatMap")
        rows, columns = list(map(words_of, self.rows)), list(map(words_of, self.columns))
        if len(set(rows)) == len(columns) == len(rows) and set(rows) == set(columns):
            order = list(map(columns.index, rows))
            self.values, self.columns, columns = self.values[:, order], self.rows, rows
        self.is_square = rows == columns
        self.is_symmetric = self.is_square and not (self._differ(self.values, self.values.T)).any()
        if self.is_symmetric:
            self.values = np.fmax(self.values, self.values.T)

    def _differ(self, drawn: Floats, right: Floats) -> Any:
        known = np.nan_to_num(self.values)
        slack = SLACK * np.abs(known).max(initial=0)
        return np.abs(drawn - right) > (min(slack, 0.5) if is_whole(known) else slack)

    def has_data(self) -> bool:
        return bool(np.isfinite(self.values).any())

    def describe(self) -> str:
        triangle = ", or one triangle of it" if self.is_symmetric else ""
        return f"a heat map of {len(self.rows)} rows and {len(self.columns)} columns{triangle}"

    @classmethod
    def could_be_in(cls, drawing: Drawing) -> bool:
        return bool(grids_in(drawing))

    def is_in(self, drawing: Drawing) -> bool:
        return any(map(self._is_right, self._tables(drawing)))

    def _is_right(self, table: Floats) -> bool:
        covered = np.isfinite(table) | np.isnan(self.values)
        if self.is_symmetric:
            covered = covered | covered.T | np.eye(len(table), dtype=bool)
        return bool(covered.all() and self._agrees(table))

    def _agrees(self, table: Floats) -> bool:
        shared = np.isfinite(table + self.values)
        return bool(shared.any() and not self._differ(table, self.values).any())

    def _tables(self, drawing: Drawing) -> Iterator[Floats]:
        """The drawn cells, in each arrangement of the right table that their names allow."""
        for grid in grids_in(drawing):
            yield from self._arranged(grid)
            # Rows and columns may change places, if a reader can tell which is which.
            if not self.is_square and (
                any(grid.rows + grid.columns) or len(set(grid[0].shape)) > 1
            ):
                yield from self._arranged(grid.transposed())

    def _arranged(self, grid: Grid) -> Iterator[Floats]:
        rows = _orders(grid.rows, self.rows, grid.values, self.values)
        columns = _orders(grid.columns, self.columns, grid.values.T, self.values.T)
        if not any(grid.rows):  # a mesh counts its rows from the bottom, and an image from the top
            rows += [{len(grid.rows) - 1 - i: place for i, place in o.items()} for o in rows]
        for down in rows:
            for across in columns:
                table = np.full(self.values.shape, np.nan)
                places: Any = np.ix_(list(down.values()), list(across.values()))
                table[places] = grid.values[list(down)][:, list(across)]
                yield table

    def cause(self, drawing: Drawing) -> Cause | None:
        tables = list(self._tables(drawing))
        if any(self._agrees(table) and np.isfinite(table).sum() > 3 for table in tables):
            return causes.CELLS_MISSING
        right = np.sort(self.values[np.isfinite(self.values)])
        for grid in grids_in(drawing):
            drawn = np.sort(grid.values[np.isfinite(grid.values)])
            if len(drawn) == len(right) and not self._differ(drawn, right).any():
                return causes.MISLABELLED
        cause = next(filter(None, (table_cause(table, self.values) for table in tables)), None)
        return cause and replace(cause, hint=cause.hint.replace("height", "value"))

    def explain(self, name: str, drawing: Drawing) -> Mark:
        """Only the wording of the axes' labels could tell whether a transposed square is right."""
        for grid in grids_in(drawing):
            if any(map(self._is_right, self._arranged(grid.transposed()))):
                message = f"The heat map in `{name}` has its rows and columns exchanged."
                return Mark("held", f"{message} Staff will look at it.", hold=Hold("exchanged"))
        return super().explain(name, drawing)

    def sketch(self) -> Sketch:
        cells = list(np.ndindex(self.values.shape))
        names = [[str(self.columns[x]), str(self.rows[y])] for y, x in cells]
        return sketched([(x, y, self.values[y, x]) for y, x in cells], "cells", names)


def grids_in(drawing: Drawing) -> list[Grid]:
    return [Grid.of(trace) for trace in drawing.summaries if trace.style == "cells"]


def _orders(names: list[str], labels: list[Any], drawn: Floats, right: Floats) -> list[Order]:
    """The ways in which the drawn rows may stand for the right ones."""
    named = owners_of(names, labels)
    spare = [row for row in range(len(names)) if row not in named]
    free = [place for place in range(len(labels)) if place not in named.values()]
    if not spare or not free:
        return [named]
    orders = [named] if named else []
    if 0 <= len(free) - len(spare) <= 1:  # a masked triangle empties the first or the last
        orders += [named | dict(zip(spare, f, strict=False)) for f in (free, free[-len(spare) :])]
    if any(names) and drawn.shape == right.shape:
        # Unforeseen or thinned names say nothing of the order, so rows are known by their numbers.
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        mine, theirs = (np.sort(np.nan_to_num(t), axis=1) for t in (drawn[spare], right[free]))
        pairs = linear_sum_assignment(np.abs(mine[:, None] - theirs).sum(axis=2))
        orders.append(named | {spare[a]: free[b] for a, b in zip(*pairs, strict=True)})
    return orders
