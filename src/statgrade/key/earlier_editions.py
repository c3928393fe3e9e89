"""Matches what a handout asked to the questions of today's grader, which may since have changed."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from statgrade.author.activity import Activity
from statgrade.author.questions import AnyQuestion, Code, WrittenQuestion, parameters


@dataclass(frozen=True)
class Asked:
    """What a handout fixes about a question. Its points, wording and reference may be mended."""

    name: str
    kind: str
    parameters: tuple[str, ...] = ()  # as the handout's `def` line names them, if it has one
    arguments: int = 0  # how many it is called with, apart from a generator
    options: tuple[str, ...] = ()
    # Options to pick or, for a value or function, numbers to give. An exam does not say.
    several: bool | None = False


def _names(activity: Activity, old: str) -> list[str]:
    """The name, and all that it has since become."""
    names = [old]
    for name in names:
        names += [new for new in activity.new_names.get(name, []) if new not in names]
    return names


def _change(
    activity: Activity, asked: Asked, item: AnyQuestion | WrittenQuestion, today: Asked | None
) -> str:
    """How the item differs from what was asked. `today` is the item in the current handout."""
    kind = item.kind.name
    if kind != asked.kind:
        return f"was a {asked.kind} question and is now a {kind} one"
    if isinstance(item, WrittenQuestion):
        return ""
    if item.kind.offered() != asked.options:
        return "now has other options"
    if item.is_code:
        taken = parameters(item.reference)
        shown = today.parameters if today else taken
        were = [_names(activity, name) for name in asked.parameters]
        # A reference may name its parameters as it likes, but it gets them by position.
        moved = set(taken) == set(asked.parameters) and taken != asked.parameters
        alike = any(
            len(names) == len(were) and all(map(list.__contains__, were, names))
            for names in (shown, taken)
        )
        if len(taken) - item.kind.is_random != asked.arguments or moved or (were and not alike):
            return f"took ({', '.join(asked.parameters)}) and now takes ({', '.join(taken)})"
    if today and {today.several, asked.several} == {True, False}:
        return f"now gives {'several values' if today.several else 'a single value'}"
    return ""


class ChangedError(Exception):
    """The grader cannot judge a question as it was asked. The message has the cause and remedy."""


def counterparts(
    activity: Activity, asked: list[Asked], current: Mapping[str, Asked], given: Collection[str]
) -> dict[str, str]:
    """For each question that was asked, its name in the grader."""
    every = activity.items | activity.unasked
    known = {*every, *(new for old in given for new in _names(activity, old))}

    def obstacle(one: Asked, item: AnyQuestion | WrittenQuestion) -> str:
        takes = (
            () if isinstance(item, WrittenQuestion) or item.is_code else parameters(item.reference)
        )
        lacking = [name for name in takes if name not in (*known, "rng")]
        change = _change(activity, one, item, current.get(item.name))
        return change or (f"now needs `{lacking[0]}`, which its data lacks" if lacking else "")

    found: dict[str, str] = {}
    for one in asked:
        names = [n for n in _names(activity, one.name) if n in every and n not in found.values()]
        if not names:
            raise ChangedError(
                f"asks for `{one.name}`, which the grader no longer has. If it was renamed, add "
                f'`activity.renamed({one.name}="new_name")` to the grader. If it was dropped, '
                f'put it back, followed by `activity.retired("{one.name}")`'
            )
        obstacles = {name: obstacle(one, every[name]) for name in names}
        if all(obstacles.values()):
            old = f"old_{one.name}"
            raise ChangedError(
                f"asks for `{one.name}`, which {obstacles[names[0]]}. Put its earlier version back "
                f'in the grader as `{old}`, followed by `activity.retired("{old}")` and '
                f'`activity.renamed({one.name}="{old}")`. If only a given or a parameter has a '
                'new name, add `activity.renamed(old_name="new_name")`'
            )
        found[one.name] = next(name for name in names if not obstacles[name])
    return found


def as_asked(activity: Activity, names: Mapping[str, str], given: Collection[str]) -> Activity:
    """A copy of the activity that asks just these questions, under the handout's names."""
    copy = activity.again()  # references call each other through their module
    copy.again = lambda: as_asked(activity, names, given)
    every = copy.items | copy.unasked
    earlier = {new: old for old in given for new in _names(copy, old) if new not in given}
    earlier |= {name: f"{name} (new)" for name in every if name in names or name in given}
    earlier |= {new: old for old, new in names.items()}
    known = {*given, *(earlier.get(name, name) for name in every)}
    items = {item.name: item for item in _renamed(every, earlier, known)}
    copy.order = [earlier.get(name, name) for name in copy.order]
    copy.items = {name: items.pop(name) for name in names}
    copy.unasked = items
    return copy


def _renamed(
    items: Mapping[str, AnyQuestion | WrittenQuestion], earlier: Mapping[str, str], known: set[str]
) -> Iterator[AnyQuestion | WrittenQuestion]:
    def can_run(code: Code) -> bool:
        return known.issuperset(set(parameters(code)) - {"rng"})

    for name, item in items.items():
        if isinstance(item, WrittenQuestion):
            yield replace(item, name=earlier.get(name, name))
            continue
        item.reference.__name__ = earlier.get(name, name)
        if not item.is_code:
            for code in item.all_code:
                vars(code)["earlier_names"] = earlier
            # Whoever had the handout cannot have used data that was added later.
            item.mistakes = [mistake for mistake in item.mistakes if can_run(mistake.code)]
            item.accepted = list(filter(can_run, item.accepted))
            item.alternatives = list(filter(can_run, item.alternatives))
        yield item
