"""Says what some questions are worth, in a handout and in the build's line."""

from collections.abc import Collection

from statgrade.author.questions import AnyQuestion, WrittenQuestion, maximum
from statgrade.results.model import in_points


def worth(items: Collection[AnyQuestion | WrittenQuestion]) -> str:
    """For example "12 points", "1 bonus point", or "12 points and 2 bonus points"."""
    regular, extra = maximum(items), sum(item.points for item in items if item.bonus)
    if not extra:
        return in_points(regular)
    bonus = in_points(extra).replace(" ", " bonus ")
    return f"{in_points(regular)} and {bonus}" if regular else bonus
