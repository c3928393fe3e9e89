"""The public checks that lie beside a handout."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from statgrade.answers.plain import from_plain, to_plain
from statgrade.answers.source import Arguments
from statgrade.judge.distributions import Binned
from statgrade.judge.marks import Form, Way
from statgrade.judge.simulations import Expected, Sampling
from statgrade.student.given import read_given as read_given

FORMAT = 1
CHECKS = "checks.json"


@dataclass
class Check:
    """What a student may know about one question."""

    name: str
    kind: str
    points: float
    form: Form = field(default_factory=Form)
    uses: list[str] = field(default_factory=list)  # earlier functions that it may build on
    shape: Any = None  # a value of the right form, all zeros
    options: list[str] = field(default_factory=list)
    several: bool = False
    layers: list[str] = field(default_factory=list)
    labels: bool = True
    inputs: list[Arguments] = field(default_factory=list)
    ways: list[Way] = field(default_factory=list)  # empty where only the form is checked
    sampling: Sampling | None = None


@dataclass
class Checks:
    activity: str
    variant: str
    items: list[Check]


def dump_checks(checks: Checks) -> str:
    head = json.dumps({"format": FORMAT, "activity": checks.activity, "variant": checks.variant})
    lines = ",\n".join(json.dumps(_write_check(c), separators=(",", ":")) for c in checks.items)
    return f'{head[:-1]}, "checks": [\n{lines}\n]}}\n'


def read_checks(folder: Path) -> Checks:
    stored = json.loads((folder / CHECKS).read_bytes())
    return Checks(stored["activity"], stored["variant"], list(map(_read_check, stored["checks"])))


def _write_check(check: Check) -> dict[str, Any]:
    def expected(way: Way) -> Any:
        if check.kind == "simulation":
            return [asdict(one) for one in way.expected]
        return _steady(to_plain(way.expected))

    return vars(check) | {
        "form": asdict(check.form),
        "shape": to_plain(check.shape),
        "inputs": to_plain(check.inputs),
        "sampling": check.sampling and asdict(check.sampling),
        "ways": [[expected(way), way.credit, way.hint, way.mistake] for way in check.ways],
    }


def _steady(plain: Any) -> Any:
    """Drop the last digits, which differ between machines, so that builds are reproducible."""
    if isinstance(plain, list):
        return [_steady(item) for item in plain]
    return float(f"{plain:.10g}") if isinstance(plain, float) else plain


def _read_check(stored: dict[str, Any]) -> Check:
    def expected(plain: Any) -> Any:
        if stored["kind"] != "simulation":
            return from_plain(plain)
        return [
            Expected(**one | {"columns": [Binned(**c) for c in one["columns"]]}) for one in plain
        ]

    rebuilt = {
        "form": Form(**stored["form"]),
        "shape": from_plain(stored["shape"]),
        "inputs": from_plain(stored["inputs"]),
        "sampling": stored["sampling"] and Sampling(**stored["sampling"]),
        "ways": [Way(expected(plain), *rest) for plain, *rest in stored["ways"]],
    }
    return Check(**stored | rebuilt)
