"""When two distributions are the same one, up to honest rounding of the parameters."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from statgrade.compare.forms import Floats
from statgrade.inspection.distributions import FrozenDistribution, distribution_of, scipy_family

SameNumber = Callable[[float, float], bool]
# Families that hold another as a special case, and that scipy evaluates quickly.
_OVERLAPPING = """bernoulli binom betabinom geom nbinom hypergeom randint poisson planck norm
gennorm skewnorm uniform beta powerlaw triang arcsine expon gamma erlang chi2 chi weibull_min
rayleigh maxwell halfnorm t cauchy laplace pareto lomax genpareto invgamma f betaprime"""
_NEAR = 0.1  # of the spread: further off than this, rounding is not looked for across families


def same_distribution(
    mine: FrozenDistribution, right: FrozenDistribution, same_number: SameNumber, slack: float
) -> bool:
    """`same_number` judges a parameter, and `slack` a distribution that has none."""
    if mine.family == right.family and _same_parameters(mine, right, same_number):
        return True
    if not _summaries_agree(mine, right, max(_NEAR, slack), moments_only=_is_discrete(mine)):
        return False
    if mine.family not in _OVERLAPPING.split() or not right.family:
        return _summaries_agree(mine, right, slack)
    with suppress(ValueError, TypeError):  # parameters that the family does not take
        if _identical(mine, right):
            return True
        if mine.family != right.family:
            rewritten = _in_family_of(mine, right)
            return _identical(rewritten, right) and _same_parameters(mine, rewritten, same_number)
    return False


def _is_discrete(law: FrozenDistribution) -> bool:
    return hasattr(scipy_family(law.family), "pmf")


def _same_parameters(
    mine: FrozenDistribution, right: FrozenDistribution, same_number: SameNumber
) -> bool:
    if len(mine.parameters) != len(right.parameters) or scipy_family(right.family) is None:
        return False
    pairs = list(zip(mine.parameters, right.parameters, strict=True))
    if _is_discrete(right):  # its whole parameters are counts, but for a Poisson's rate
        rates = 1 if right.family == "poisson" else 0
        return all(
            same_number(found, int(wanted) if at >= rates and wanted.is_integer() else wanted)
            for at, (found, wanted) in enumerate(pairs)
        )
    *others, (scale, right_scale) = pairs
    # A scale is often one over a rate, and then it is the rate that was rounded.
    return all(same_number(*pair) for pair in others) and (
        same_number(scale, right_scale)
        or (scale > 0 and right_scale > 0 and same_number(1 / scale, 1 / right_scale))
    )


def _gaps(mine: FrozenDistribution, right: FrozenDistribution) -> Floats:
    """The differences in quantiles, mean and sd, in units of the spread."""
    found, wanted = np.array(mine.summary), np.array(right.summary)
    quantiles, sd = wanted[:-2], wanted[-1]
    spread = sd if np.isfinite(sd) else 0.0
    units = spread + np.abs(quantiles - np.median(quantiles)).mean() + 1e-9 * np.abs(wanted)
    # Families disagree on whether a moment that does not exist is NaN or infinite.
    same = (found == wanted) | ~(np.isfinite(found) | np.isfinite(wanted))
    return np.where(same, 0.0, (found - wanted) / units)


def _summaries_agree(
    mine: FrozenDistribution, right: FrozenDistribution, slack: float, moments_only: bool = False
) -> bool:
    return bool((np.abs(_gaps(mine, right)[-2 if moments_only else 0 :]) <= slack).all())


def _identical(mine: FrozenDistribution, right: FrozenDistribution) -> bool:
    discrete = _is_discrete(right)
    if discrete != _is_discrete(mine) or not _summaries_agree(mine, right, 1e-6, discrete):
        return False
    if not discrete:
        return True
    # Quantiles say little about a distribution on a few values.
    points = np.add.outer(right.summary[:-2], (-1, 0, 1))
    return bool(np.allclose(mine.pmf(points), right.pmf(points), rtol=1e-6, atol=1e-15))


def _in_family_of(mine: FrozenDistribution, right: FrozenDistribution) -> FrozenDistribution:
    """The member of `mine`'s family nearest to `right`, moving only what may have been rounded."""
    from scipy.optimize import least_squares

    start, discrete = np.array(mine.parameters), _is_discrete(mine)
    free = start != start.round()
    if not discrete:
        free[-2:] = start[-2:] != 0  # loc and scale

    def member(factors: Floats) -> FrozenDistribution:
        parameters = start.copy()
        parameters[free] *= factors
        return distribution_of(scipy_family(mine.family)(*parameters)) or mine

    def misfit(factors: Floats) -> Floats:
        return _gaps(member(factors), right)[-2 if discrete else 0 :]

    if not free.any():
        return mine
    return member(least_squares(misfit, np.ones(free.sum()), gtol=1e-14, max_nfev=8).x)
