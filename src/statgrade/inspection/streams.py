"""Lets a derived reference draw as its notebook did, but from the generator that it is given."""

import random

import numpy as np


def next_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


def drawing_from(rng: np.random.Generator | None) -> np.random.Generator:
    """Seed the global generators from `rng`. Without one, the caller has seeded them."""
    if rng is None:
        return np.random.default_rng(random.getrandbits(64))
    np.random.seed(next_seed(rng))
    random.seed(next_seed(rng))
    return rng
