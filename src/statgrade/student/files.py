"""The public checks that lie beside a handout, in checks.json."""

import json
from dataclasses import asdict, dataclass, field, fields
from itertools import islice
from pathlib import Path
from typing import Any

from statgrade.compare.marks import FALSE_FAILURE, Cases, Expectation, Form
from statgrade.inspection.plain import from_plain, to_plain
from statgrade.kinds import KINDS, Kind
from statgrade.kinds.base import Outline
from statgrade.student.layout import Layout
from statgrade.student.opening import CHECKS

FORMAT = 1
_RULES = ("forbidden", "exempt", "bonus")  # stored only where they are set
_MAX_SLIPS = 20  # the likeliest of the catalogue's, so that a handout stays small


@dataclass
class Check:
    """What a student may know about one question."""

    name: str
    kind: Kind
    points: float
    outline: Outline = field(default_factory=dict)
    examples: Cases | None = None  # absent where only the form is checked
    uses: list[str] = field(default_factory=list)  # earlier functions that it may build on
    forbidden: list[str] = field(default_factory=list)  # functions that it must not call
    exempt: list[str] = field(default_factory=list)  # earlier answers that may call them
    bonus: bool = False


@dataclass
class Checks:
    activity: str
    variant: str
    items: list[Check]
    layout: Layout = field(default_factory=Layout)


def dump_checks(checks: Checks) -> str:
    named = {"format": FORMAT, "activity": checks.activity, "variant": checks.variant}
    head = json.dumps(named | {"layout": asdict(checks.layout)})
    lines = ",\n".join(json.dumps(_write_check(c), separators=(",", ":")) for c in checks.items)
    return f'{head[:-1]}, "checks": [\n{lines}\n]}}\n'


def read_checks(folder: Path) -> Checks:
    stored = json.loads((folder / CHECKS).read_bytes())
    return Checks(stored["activity"], stored["variant"], list(map(_read_check, stored["checks"])))


def _write_check(check: Check) -> dict[str, Any]:
    """One flat record: the question, its kind's options, its outline, and any examples."""
    kind, examples = check.kind, check.examples
    stored = {"name": check.name, "kind": kind.name, "points": check.points, "uses": check.uses}
    stored |= asdict(kind) | check.outline
    if rules := {rule: getattr(check, rule) for rule in _RULES if getattr(check, rule)}:
        stored["rules"] = rules
    if examples:
        stored["inputs"] = to_plain(examples.inputs)
        stored["ways"] = [
            [kind.dump(one.expected), one.credit, one.hint, one.mistake]
            for one in (*examples.expectations(), *islice(examples.slips(), _MAX_SLIPS))
        ]
        if kind.is_random:
            stored["sampling"] = {"alpha": examples.false_failure}
    return stored


def _read_check(stored: dict[str, Any]) -> Check:
    sampling = stored.get("sampling") or {}
    options = stored | sampling | {"form": Form(**stored["form"])}
    kind_class = KINDS[stored["kind"]]
    kind = kind_class(**{f.name: options[f.name] for f in fields(kind_class) if f.name in options})
    check = Check(
        stored["name"],
        kind,
        stored["points"],
        stored,
        uses=stored["uses"],
        **stored.get("rules", {}),
    )
    if known := [Expectation(kind.load(one), *rest) for one, *rest in stored.get("ways", [])]:
        check.examples = Cases(
            known[0].expected,
            from_plain(stored["inputs"]),
            accepted=lambda: (one for one in known[1:] if not one.mistake),
            others=lambda: (one for one in known if one.mistake),
            false_failure=sampling.get("alpha", FALSE_FAILURE),
        )
    return check
