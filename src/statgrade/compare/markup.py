"""Messages and charts as HTML, for the notebook and for feedback pages alike."""

import re
from html import escape

from statgrade.compare.marks import Chart

_WIDTH, _HEIGHT = 420, 110
FOUND_COLOUR = "#4c8fd6"


def message_html(message: str) -> str:
    """Escaped text, with `backticks` set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message))


def chart_html(chart: Chart) -> str:
    """Bars for what was found under an outline of what was expected, in the page's own ink."""
    step = _WIDTH / len(chart.found)
    scale = (_HEIGHT - 6) / max(*chart.found, *chart.expected)
    bars = "".join(
        f'<rect x="{i * step + 0.5:.1f}" y="{_HEIGHT - share * scale:.1f}" '
        f'width="{step - 1:.1f}" height="{share * scale:.1f}"/>'
        for i, share in enumerate(chart.found)
        if share
    )
    outline = "".join(
        f"V{_HEIGHT - share * scale:.1f}H{(i + 1) * step:.1f}"
        for i, share in enumerate(chart.expected)
    )
    overflows = chart.found[0] + chart.found[-1] > 0.02
    clipped = " The end bars hold all that lies beyond." if overflows else ""
    low, high = chart.edges[0], chart.edges[-1]
    ticks = "".join(
        f'<text x="{(tick - low) / (high - low) * _WIDTH:.1f}" y="{_HEIGHT + 15}">{tick:g}</text>'
        for tick in _ticks(low, high)
    )
    return (
        f'<div style="margin-top:6px"><svg viewBox="-14 0 {_WIDTH + 28} {_HEIGHT + 20}" role="img" '
        f'aria-label="Your results and the expected ones" style="width:100%;max-width:{_WIDTH}px">'
        f'<g fill="{FOUND_COLOUR}" opacity="0.75">{bars}</g>'
        f'<path d="M0 {_HEIGHT}{outline}V{_HEIGHT}Z" fill="none" stroke="currentColor" '
        f'stroke-width="1.5"/><g fill="currentColor" font-size="12" text-anchor="middle">'
        f'{ticks}</g></svg><div style="font-size:0.85em;opacity:0.8">'
        f"Bars: {message_html(chart.caption)}. "
        f"Outline: what is expected.{clipped}</div></div>"
    )


def _ticks(low: float, high: float) -> list[float]:
    magnitude = float(f"1e{f'{(high - low) / 6:e}'.split('e')[1]}")
    step = next(m * magnitude for m in (1, 2, 5, 10) if (high - low) / (m * magnitude) <= 6.001)
    return [round(i * step, 12) for i in range(int(low // step) + 1, int(high // step) + 1)]
