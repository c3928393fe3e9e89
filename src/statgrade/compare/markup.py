"""Messages and charts as HTML, for the notebook and for feedback pages alike."""

import math
import re
from html import escape
from itertools import pairwise

from statgrade.compare.marks import Chart

_WIDTH, _HEIGHT = 392, 110
FOUND_COLOUR = "#4c8fd6"


def message_html(message: str) -> str:
    """Escaped text, with `backticks` set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message))


def chart_html(chart: Chart) -> str:
    """Bars for what was found under an outline of what was expected, in the page's own ink.

    It is made of boxes, since Jupyter takes SVG out of a notebook that is not trusted, and drawn
    with their borders, since browsers do not print backgrounds.
    """
    step = 100 / len(chart.found)
    scale = (_HEIGHT - 6) / max(*chart.found, *chart.expected)
    bars = "".join(
        _box(i * step, 0.92 * step, 0, f"border-top:{height}px solid {FOUND_COLOUR};opacity:0.75")
        for i, height in enumerate(math.ceil(share * scale) for share in chart.found)
        if height
    )
    levels = [0, *(round(share * scale) for share in chart.expected), 0]
    outline = "".join(
        _box(
            i * step,
            step if i < len(chart.expected) else 0,
            min(before, level),
            f"height:{abs(level - before) + 1}px;border-left:1px solid;"
            f"border-{'top' if level > before else 'bottom'}:1px solid",
        )
        for i, (before, level) in enumerate(pairwise(levels))
    )
    overflows = chart.found[0] + chart.found[-1] > 0.02
    clipped = " The end bars hold all that lies beyond." if overflows else ""
    low, high = chart.edges[0], chart.edges[-1]
    ticks = "".join(
        _box((tick - low) / (high - low) * 100, 0, 0, "white-space:nowrap", _centred(f"{tick:g}"))
        for tick in _ticks(low, high)
    )
    return (
        f'<div style="margin-top:6px"><div class="chart" title="Your results and the expected ones"'
        f' style="max-width:{_WIDTH}px;margin-left:14px;margin-right:14px">'
        f'<div style="position:relative;height:{_HEIGHT}px">{bars}{outline}'
        f"{_box(0, 100, 0, 'border-top:1px solid')}</div>"
        f'<div style="position:relative;height:20px;font-size:12px;line-height:18px">{ticks}</div>'
        f'</div><div style="font-size:0.85em;opacity:0.8">Bars: {message_html(chart.caption)}. '
        f"Outline: what is expected.{clipped}</div></div>"
    )


def _box(left: float, width: float, bottom: int, style: str, content: str = "") -> str:
    """`left` and `width` are percentages, so that a chart fits a phone."""
    return (
        f'<div style="position:absolute;box-sizing:border-box;left:{left:.2f}%;width:{width:.2f}%;'
        f'bottom:{bottom}px;{style}">{content}</div>'
    )


def _centred(text: str) -> str:
    return f'<div style="width:80px;margin-left:-40px;text-align:center">{text}</div> '


def _ticks(low: float, high: float) -> list[float]:
    magnitude = float(f"1e{f'{(high - low) / 6:e}'.split('e')[1]}")
    step = next(m * magnitude for m in (1, 2, 5, 10) if (high - low) / (m * magnitude) <= 6.001)
    return [round(i * step, 12) for i in range(int(low // step) + 1, int(high // step) + 1)]
