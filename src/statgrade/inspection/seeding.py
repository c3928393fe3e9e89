"""Makes a simulation that seeds itself give a fresh sample on each call.

While the grader calls it, every seed that it sets is mixed with a salt that changes from call to
call. Seeding once at the top then does no harm, and seeding inside the loop still repeats one draw.
"""

import random
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

_NUMPY = ("default_rng", "seed", "RandomState", "PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
_SEEDERS = [(np.random, name) for name in (*_NUMPY, "SeedSequence")]
_SEEDERS += [(random, "seed"), (random, "Random")]


class Salt:
    """What the current call's seeds are mixed with."""

    value = 0

    def mix(self, seed: Any) -> Any:
        if not isinstance(seed, int | float | str | list | tuple | np.integer):
            return seed  # None, or a generator that already has its own stream
        # The second pass breaks the linearity of the checksum.
        return zlib.crc32(b"%d" % zlib.crc32(f"{self.value} {seed}".encode()))


salt = Salt()


@cache
def _salted(original: Any) -> Callable[..., Any]:
    def seeder(*args: Any, **options: Any) -> Any:
        for key in options.keys() & {"seed", "a", "x", "entropy"}:
            options[key] = salt.mix(options[key])
        return original(*map(salt.mix, args[:1]), *args[1:], **options)

    if not isinstance(original, type):
        return seeder

    class StandIn(type):
        # scipy and pandas both construct these classes and test for them.
        def __call__(cls, *args: Any, **options: Any) -> Any:
            return seeder(*args, **options)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, original)

    return StandIn(original.__name__, (), {})


@contextmanager
def fresh_randomness(namespace: dict[str, Any], seed: int, salted: bool) -> Iterator[Salt]:
    """Seed the global generators, then put everything back.

    Only a simulation's seeds are `salted`: a plain function may be asked for the draws of one seed.
    """
    states = np.random.get_state(), random.getstate()
    np.random.seed(seed % 2**32)
    random.seed(seed)
    stand_ins = {id(getattr(m, name)): _salted(getattr(m, name)) for m, name in _SEEDERS}
    places = [(vars(module), name) for module, name in _SEEDERS]
    places += [(namespace, name) for name, value in namespace.items() if id(value) in stand_ins]
    originals = [(place, name, place[name]) for place, name in places if salted]
    for place, name, original in originals:
        place[name] = stand_ins[id(original)]
    try:
        yield salt
    finally:
        for place, name, original in originals:
            place[name] = original
        np.random.set_state(states[0])
        random.setstate(states[1])
