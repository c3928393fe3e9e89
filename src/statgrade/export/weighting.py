"""Turns one student's shares of each activity's points into a total for the term."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from statgrade.course import Category, GradebookSettings
from statgrade.errors import StatgradeError


@dataclass
class Total:
    share: float | None  # None while a grade that counts is pending, or if nothing counts
    dropped: list[str]


class Weighting:
    """The settings, checked against the activities that the table has."""

    def __init__(self, settings: GradebookSettings, names: list[str]) -> None:
        self.weights = {name: settings.weights.get(name, 1.0) for name in names}
        self.never_drop = settings.never_drop
        if settings.categories and settings.drop_lowest:
            raise StatgradeError("the settings have categories, so give each its own drop_lowest")
        categories = settings.categories or {"": Category(names, 1, settings.drop_lowest)}
        for name in names:
            if (count := sum(name in c.activities for c in categories.values())) != 1:
                raise StatgradeError(
                    f"{name} is in {count} of the gradebook's categories. Put it in exactly one."
                )
        self.categories = {}
        for title, category in categories.items():
            counted = [name for name in names if name in category.activities and self.weights[name]]
            if not counted or not category.weight:
                continue
            free = [name for name in counted if name not in self.never_drop]
            if category.drop_lowest > min(len(free), len(counted) - 1):
                raise StatgradeError(
                    f"the lowest {category.drop_lowest} of {', '.join(counted)} cannot be dropped: "
                    "too few may go, or none would be left"
                )
            self.categories[title] = Category(counted, category.weight, category.drop_lowest)
        if not self.categories:
            raise StatgradeError("every activity has a weight of 0")

    def describe(self) -> list[str]:
        """A line for each category, so that staff see the rule that was applied."""
        whole, lines = sum(category.weight for category in self.categories.values()), []
        for title, category in self.categories.items():
            label = f"{title}, {100 * category.weight / whole:.4g}% of the total" if title else ""
            parts = (
                f"{name} {self.weights[name]:g}{' (never dropped)' * (name in self.never_drop)}"
                for name in category.activities
            )
            dropped = f"; lowest {category.drop_lowest} dropped" if category.drop_lowest else ""
            lines.append(f"{label or 'Weights'}: {', '.join(parts)}{dropped}.")
        return lines

    def total(self, shares: Mapping[str, float | None]) -> Total:
        """`shares` has None for a pending grade, and lacks what the student is excused from."""
        means, weights, dropped = {}, {}, []
        for title, category in self.categories.items():
            own = {name: shares[name] for name in category.activities if name in shares}
            known = {name: share for name, share in own.items() if share is not None}
            if len(known) < len(own):
                return Total(None, [])
            if known:
                gone = self._to_drop(known, min(category.drop_lowest, len(known) - 1))
                means[title], weights[title] = _mean(known, self.weights, gone), category.weight
                dropped += gone
        return Total(_mean(means, weights) if means else None, dropped)

    def _to_drop(self, shares: Mapping[str, float], count: int) -> list[str]:
        """The scores whose loss helps most. With unequal weights they need not be the lowest.

        Dropping what pulls hardest below the mean raises it, until it is the best possible.
        """
        free = [name for name in shares if name not in self.never_drop]
        best, gone = min(shares.values()) - 1, list[str]()
        while True:
            pull = {name: self.weights[name] * (shares[name] - best) for name in free}
            trial = sorted(free, key=pull.__getitem__)[:count]
            if (mean := _mean(shares, self.weights, trial)) <= best:
                return gone
            best, gone = mean, trial


def _mean(
    shares: Mapping[str, float], weights: Mapping[str, float], without: Collection[str] = ()
) -> float:
    kept = [name for name in shares if name not in without]
    return sum(weights[name] * shares[name] for name in kept) / sum(weights[name] for name in kept)
