"""Runs the statements behind a random value again, with other random numbers."""

import random
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from statgrade.inspection.answers import Answers
from statgrade.inspection.editing import run_statements
from statgrade.inspection.seeding import fresh_randomness

_SECONDS = 5.0  # of processor time, for one run


def rerun(answers: Answers, name: str, sources: Sequence[str], seed: int) -> tuple[Any, float]:
    """The value that the statements give under this seed, or None, and their processor time."""
    call = f"__import__({__name__!r}, fromlist=['*']).run_reseeded"
    result = answers.edited(
        [f"{name} = {call}(globals(), {name!r}, {list(sources)!r}, {seed})"], _SECONDS
    )
    match result.read(name):
        case (value, float(seconds)):
            return value, seconds
    return None, 0.0


def run_reseeded(
    namespace: dict[str, Any], name: str, sources: Sequence[str], seed: int
) -> tuple[Any, float]:
    """The notebook's side of `rerun`. Generators that it made earlier start afresh too."""
    for place, (variable, value) in enumerate(list(namespace.items())):
        if isinstance(value, np.random.Generator):
            namespace[variable] = np.random.default_rng([seed, place])
        elif isinstance(value, np.random.RandomState):
            namespace[variable] = np.random.RandomState([seed % 2**32, place])
        elif isinstance(value, random.Random):
            namespace[variable] = random.Random(f"{seed} {place}")
    started = time.process_time()
    with fresh_randomness(namespace, seed, salted=True) as salt:
        salt.value = seed
        # As one, so that a failure leaves no value, and not one made from the last run's draws.
        run_statements(namespace, ["\n".join(sources)])
    return namespace.get(name), time.process_time() - started
