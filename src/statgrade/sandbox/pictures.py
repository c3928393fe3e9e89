"""Renders figures, and tells the handout's own from the student's."""

import io
import sys
from difflib import get_close_matches
from typing import Any

import numpy as np

from statgrade.inspection import drawings

MAX_PICTURE = 70_000  # what fits in one of Gradescope's outputs
_MARGIN = 1.2  # inches around a figure, for labels and legends that stick out


def picture(figure: Any, pixels_wide: int = 2400) -> bytes:
    """A figure as a PNG, trimmed as Jupyter trims it but in one pass, where Jupyter takes two."""
    from matplotlib.transforms import Bbox
    from PIL import Image

    width, height = figure.get_size_inches()
    dpi = int(min(figure.dpi, 80, pixels_wide / max(width, height)))
    # Whole pixels, so that the size of the raw image is known.
    columns, rows = (int((side + 2 * _MARGIN) * dpi) for side in (width, height))
    box = Bbox.from_bounds(-_MARGIN, -_MARGIN, (columns + 0.01) / dpi, (rows + 0.01) / dpi)
    raw = io.BytesIO()
    figure.savefig(raw, format="rgba", dpi=dpi, bbox_inches=box)
    pixels = np.frombuffer(raw.getbuffer(), np.uint32).reshape(rows, columns)
    drawn = pixels != pixels[0, 0]
    down, across = (np.flatnonzero(drawn.any(axis=axis)).tolist() for axis in (1, 0))
    image = Image.frombuffer("RGBA", (columns, rows), raw.getbuffer())  # type: ignore[arg-type]
    if down:
        corners = (
            max(across[0] - 8, 0),
            max(down[0] - 8, 0),
            min(across[-1] + 9, columns),
            min(down[-1] + 9, rows),
        )
        image = image.crop(corners)
    png = io.BytesIO()
    image.convert("RGB").save(png, "png", compress_level=1)
    return png.getvalue()


def small_picture(figure: Any) -> bytes:
    """A PNG of at most MAX_PICTURE bytes, or nothing."""
    sizes = (picture(figure, width) for width in (640, 440, 300, 180))
    return next((png for png in sizes if len(png) <= MAX_PICTURE), b"")


class ProvidedFigures:
    """Keeps what the handout's own cells draw from standing in for an answer, even if edited."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = [_lines(cell) for cell in cells if "..." not in _lines(cell)]
        self.cell, self.known = "", list(drawings.recent)

    def note(self, cell: str, statement: str) -> None:
        """Called after each statement. `cell` comes with a cell's first one."""
        self.cell = cell or self.cell
        if drawings.recent[-1:] != self.known[-1:]:
            lines, opening = _lines(self.cell), statement.strip().partition("\n")[0][:200]
            like = (one for one in self.cells if len(one & lines) >= 0.6 * len(one))
            if any(get_close_matches(opening, list(one), 1, 0.8) for one in like):
                drawings.recent[:] = self.known
            self.known = list(drawings.recent)


def _lines(source: str) -> set[str]:
    return {line.split("#")[0].strip() for line in source.splitlines()} - {""}


def open_figures() -> list[Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
