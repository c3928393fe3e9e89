"""Reads the words on a figure: its axis labels, and the names that ticks and legends give marks."""

from typing import Any

import numpy as np

MAX_NAMED = 400  # more marks than this are not read by their names
_NAMING = ("StrCategoryFormatter", "FixedFormatter", "FuncFormatter")


def is_in_percent(axes: Any) -> bool:
    return any(word in axes.get_ylabel().lower() for word in ("%", "percent", "per cent"))


def unlabelled(figure: Any, panels: list[Any]) -> list[str]:
    """The axes, of "x" and "y", that nothing on the figure labels."""
    missing = [
        side
        for side in "xy"
        if not any(_is_labelled(axes, getattr(axes, f"{side}axis")) for axes in panels)
    ]
    if missing and panels:
        texts = [text for part in (figure, *figure.subfigs, *panels) for text in part.texts]
        sides = {_side_of(text, panels) for text in texts[:200] if _is_legible(text)}
        missing = [side for side in missing if side not in sides]
    return missing


def _is_labelled(axes: Any, axis: Any) -> bool:
    return bool(axes.axison and axis.get_visible() and _is_legible(axis.label))


def _is_legible(text: Any) -> bool:
    return bool(text.get_visible() and text.get_alpha() != 0 and text.get_text().strip())


def _side_of(text: Any, panels: list[Any]) -> str:
    """The axis that a free text labels by standing beside it, as `supxlabel` does."""
    if hasattr(text, "anncoords"):  # an annotation's transform is settled only when it is drawn
        frames = {"axes fraction": text.axes, "figure fraction": text.figure}
        frame = frames.get(text.anncoords) if isinstance(text.anncoords, str) else None
        if frame is None:
            return ""
        place = frame.bbox.p0 + frame.bbox.size * text.xyann
    else:
        place = text.get_transform().transform(text.get_unitless_position())
    corners = np.array([axes.bbox.p0 for axes in panels])
    left, below = place < corners.min(axis=0)
    if left or (text.axes is None and text.get_rotation() in (90, 270)):
        return "y"
    return "x" if below else ""


def title_of(axes: Any) -> str:
    return " ".join(filter(None, map(axes.get_title, ("left", "center", "right"))))[:80]


def ticks_of(axis: Any) -> dict[float, str]:
    """The text at each tick, unless the axis is a plain scale of numbers."""
    formatter = axis.get_major_formatter()
    if type(formatter).__name__ not in _NAMING:
        return {}
    places = axis.get_majorticklocs()
    return dict(zip(places, map(str, formatter.format_ticks(places)), strict=True))


def legend_of(axes: Any) -> dict[Any, str]:
    """What the legends call each colour of bar, and each `ink_of` a line. One with two has none."""
    names: dict[Any, str] = {}
    for legend in filter(None, [axes.get_legend(), *axes.figure.legends]):
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
            is_fill = type(handle).__name__ in ("Rectangle", "Patch")
            colour, name = handle.get_facecolor() if is_fill else ink_of(handle), text.get_text()
            if colour:
                names[colour] = name if names.get(colour, name) == name else ""
    return names


def series_names(panel: Any) -> list[list[Any]]:
    """Each source of a `Panel`'s marks that a legend names, with that name."""
    entries = _entries_of(panel.axes)
    looks = {m.source: (m.colour, _stroke_of(panel.artists.get(m.source))) for m in panel.marks}
    return [[source, entries[look]] for source, look in looks.items() if entries.get(look)]


def _entries_of(axes: Any) -> dict[tuple[str, str], str]:
    """What the legends call the marks of each colour and stroke. One with two names has none."""
    names: dict[tuple[str, str], str] = {}
    for legend in filter(None, [axes.get_legend(), *axes.figure.legends]):
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
            look, name = (colour_text(_colour_of(handle)), _stroke_of(handle)), text.get_text()[:80]
            names[look] = name if names.get(look, name) == name else ""
    return names


def _colour_of(handle: Any) -> Any:
    from matplotlib.colors import to_rgba_array

    sides = ("get_facecolor", "get_edgecolor")
    if type(handle).__name__ == "Line2D":
        is_dots = _stroke_of(handle) == "markers"
        sides = ("get_markerfacecolor" if is_dots else "get_color", "get_markeredgecolor")
    inks = (to_rgba_array(getattr(handle, side, lambda: "none")()) for side in sides)
    return next((ink[0] for ink in inks if len(ink) and ink[0, 3]), (np.nan,) * 3)


def colour_text(colour: Any) -> str:
    return "{:.2f} {:.2f} {:.2f}".format(*colour)


def _stroke_of(artist: Any) -> str:
    """What tells marks of one colour apart: a style of line, "markers" or "fill"."""
    kind = type(artist).__name__
    if kind == "Line2D" and artist.get_linestyle() != "None":
        return str(artist.get_linestyle())
    return "markers" if kind in ("Line2D", "PathCollection") else "fill"


def ink_of(artist: Any) -> tuple[float, ...]:
    """The red, green and blue of a line or a set of lines. Empty for any other artist."""
    from matplotlib.colors import to_rgba_array

    if type(artist).__name__ not in ("Line2D", "LineCollection"):
        return ()
    return tuple(to_rgba_array(artist.get_color())[:1, :3].ravel())


def names_at(places: Any, ticks: dict[float, str], keys: list[str]) -> list[list[str]]:
    """For each mark, the text of the tick that it stands at, and its name in the legend."""
    if len(places) > MAX_NAMED or not (ticks or any(keys)):
        return []
    pairs = zip(ticks_at(places, ticks), keys or [""] * len(places), strict=True)
    return [[tick, key[:80]] for tick, key in pairs]


def ticks_at(places: Any, ticks: dict[float, str], reach: float = 0.501) -> list[str]:
    """The text of the tick that is nearest to each place, if one is within `reach`."""
    texts = [*ticks.values(), ""]
    distances = np.abs(np.subtract.outer(places, list(ticks)))
    nearest = np.column_stack([distances, np.full(len(places), reach)]).argmin(axis=1)
    return [texts[tick][:80] for tick in nearest]
