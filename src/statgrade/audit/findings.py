"""What an audit found out about one question."""

from dataclasses import dataclass, field

MIN_CAUGHT = 0.999
MIN_HINTED = 0.9
MIN_MUTANTS = 0.95


@dataclass
class Rate:
    """How a known mistake fared."""

    mistake: str
    caught: int
    trials: int
    hinted: int
    hint_trials: int


@dataclass
class AuditFindings:
    question: str
    alternatives: int = 0
    failing: set[str] = field(default_factory=set)  # the correct solutions that were marked down
    rates: list[Rate] = field(default_factory=list)
    mutants: int = 0
    unexplained: list[str] = field(default_factory=list)
    equivalent: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
