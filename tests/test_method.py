"""The simulation test fails correct code no more often than it says, and still has power."""

import numpy as np
import pytest

from statgrade.compare.two_sample import bin_reference, p_value

LAWS = {
    "continuous": lambda rng, size: rng.normal(size=size),
    "means of three counts": lambda rng, size: rng.poisson(2.4, size) / 3,
    "rare event": lambda rng, size: (rng.random(size) < 0.03) * 1.0,
    "heavy tails": lambda rng, size: rng.standard_cauchy(size),
}


def p_values(reference, student, size, trials):
    rng = np.random.default_rng(0)
    references = (bin_reference(reference(rng, 200), reference(rng, 800)) for _ in range(trials))
    return np.array([p_value(binned, student(rng, size)) for binned in references])


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("size", [16, 200])
def test_false_failures_stay_under_the_level(law, size):
    found = p_values(LAWS[law], LAWS[law], size, 1500)
    for level in (0.01, 0.1, 0.5):
        assert np.mean(found <= level) <= level
    # A test that never failed would pass the lines above too.
    assert np.any(found <= 0.5)


def test_float_noise_does_not_split_ties():
    def reference(rng, size):
        return rng.poisson(2.4, size) / 3

    def noisy(rng, size):
        return rng.poisson(2.4, size) * (1 / 3) * (1 + rng.normal(0, 1e-15, size))

    assert np.mean(p_values(reference, noisy, 2000, 300) <= 0.1) <= 0.1


def test_a_small_sample_size_shows_one_draw_too_few():
    rng = np.random.default_rng(0)
    reference = bin_reference(*(rng.poisson(3 * 2.5, size) / 3 for size in (10_000, 40_000)))
    assert max(p_value(reference, rng.poisson(2 * 2.5, 2000) / 2) for _ in range(200)) < 1e-8
