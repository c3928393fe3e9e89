"""A two-sample test whose false-failure rate is bounded at any sample size, ties included.

Draws are counted in bins that a separate pilot sample chose. If both samples come from one
distribution, then given the pooled counts the student's draws are a random subset of the pool.
Both tests below are tail probabilities of that subset. docs/method.md has the derivation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from statgrade.compare.forms import Floats

Counts = NDArray[np.int64]
_LEVELS = np.array([0.005, 0.025, *np.arange(1, 12) / 12, 0.975, 0.995])
_TILTS = np.geomspace(0.01, 30, 48)


@dataclass
class Binned:
    """A reference sample, as counts between cuts: one more count than there are cuts."""

    cuts: list[float]
    counts: list[int]

    def count(self, draws: Floats) -> Counts:
        return np.bincount(np.searchsorted(self.cuts, draws), minlength=len(self.cuts) + 1)


def bin_reference(pilot: Floats, draws: Floats) -> Binned:
    """Cut between the pilot's distinct values, where float noise cannot move a tie across."""
    scale = float(np.abs(pilot).max()) or 1.0
    ordered = np.sort(np.round(pilot / scale, 9))
    values = np.unique(ordered)
    gaps = np.diff(values) if len(values) > 1 else np.array([0.01])
    padded = np.concatenate([[values[0] - gaps[0]], values, [values[-1] + gaps[-1]]])
    # Off centre, so that a value which the pilot missed does not sit on a cut.
    between = padded[:-1] + 0.5137 * np.diff(padded)
    at = np.searchsorted(values, ordered[(_LEVELS * len(ordered)).astype(int)])
    tied = at[np.unique(ordered, return_counts=True)[1][at] > 1]  # these get a bin of their own
    chosen = np.unique([0, *tied, *(at + 1), len(values)])
    binned = Binned(sorted({float(f"{cut * scale:.9g}") for cut in between[chosen]}), [])
    binned.counts = binned.count(draws).tolist()
    return binned


def p_value(reference: Binned, draws: Floats) -> float:
    """At most `a` with probability at most `a`, if the draws share the reference's law."""
    mine = reference.count(draws)
    pool = mine + np.array(reference.counts)
    return min(1.0, 2 * min(_worst_range(mine, pool), _shift(mine, pool)))


def _worst_range(mine: Counts, pool: Counts) -> float:
    """Fisher's exact test on the run of bins that deviates most, corrected for all runs."""
    n, total = int(mine.sum()), int(pool.sum())
    # A run that reaches the last bin is the complement of one that starts at the first.
    starts, ends = np.triu_indices(len(mine), 1)
    mine_below, pool_below = (np.concatenate([[0], np.cumsum(c)]) for c in (mine, pool))
    k, t = mine_below[ends] - mine_below[starts], pool_below[ends] - pool_below[starts]
    share = np.clip(t / total, 1e-300, 1 - 1e-16)
    surprise = xlogy(k, k / n / share) + xlogy(n - k, (1 - k / n) / (1 - share))
    worst = int(np.argmax(surprise))
    seen, marked = int(k[worst]), int(t[worst])
    if seen < n * marked / total:
        seen, marked = n - seen, total - marked
    more = np.arange(seen, min(n, marked) + 1)
    ways = _log_choose(marked, more) + _log_choose(total - marked, n - more)
    tail = np.exp(ways - _log_choose(total, np.array(n))).sum()
    return float(tail * 2 * len(starts))


def _log_choose(n: int, k: Counts) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _shift(mine: Counts, pool: Counts) -> float:
    """A Chernoff bound on the rank sum, which sees a small shift sooner than any one run does."""
    weights = pool / pool.sum()
    ranks = np.cumsum(weights) - weights / 2 - 0.5
    observed = float(mine @ ranks)
    ranks = ranks * np.sign(observed)
    # No tilted rank exceeds 15, so the exponentials cannot overflow.
    exponents = mine.sum() * np.log(np.exp(np.outer(_TILTS, ranks)) @ weights)
    return float(2 * np.exp(min(0.0, (exponents - _TILTS * abs(observed)).min())))
