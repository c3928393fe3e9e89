"""A probability distribution as an answer."""

from dataclasses import dataclass
from typing import Any

LEVELS = (0.01, 0.05, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class FrozenDistribution:
    """A scipy distribution, reduced to numbers. It has the methods of the one it stands for."""

    summary: tuple[float, ...]  # the quantiles at LEVELS, then the mean and the sd
    family: str = ""
    parameters: tuple[float, ...] = ()  # the shapes, then loc and, if continuous, scale

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        family = scipy_family(self.family)
        if family is None:
            raise AttributeError(name)
        return getattr(family(*self.parameters), name)


def scipy_family(name: str) -> Any:
    """The family of distributions that has this name in scipy.stats, or None."""
    from scipy import stats

    family = vars(stats).get(name)
    return family if isinstance(family, stats.rv_continuous | stats.rv_discrete) else None


def distribution_of(value: Any) -> FrozenDistribution | None:
    """None unless the value is a distribution with its parameters set."""
    if isinstance(value, FrozenDistribution):
        return value
    if hasattr(value, "icdf"):  # scipy's newer random variables
        summary = (*value.icdf(LEVELS), value.mean(), value.standard_deviation())
        family, parameters = _classic_form(value)
        return FrozenDistribution(tuple(map(float, summary)), family, tuple(map(float, parameters)))
    if not (hasattr(value, "dist") and hasattr(value, "ppf")):
        return None
    summary = tuple(map(float, (*value.ppf(LEVELS), value.mean(), value.std())))
    if type(value.dist) is not type(scipy_family(str(value.dist.name))):
        return FrozenDistribution(
            summary
        )  # home-made, so its name and parameters do not say what it is
    names = [*(value.dist.shapes or "").replace(",", " ").split(), "loc"]
    if hasattr(value.dist, "pdf"):
        names.append("scale")
    known = {"loc": 0, "scale": 1, **dict(zip(names, value.args, strict=False)), **value.kwds}
    return FrozenDistribution(summary, value.dist.name, tuple(float(known[name]) for name in names))


def _classic_form(variable: Any) -> tuple[str, tuple[Any, ...]]:
    """The family and parameters of the frozen distribution that equals a random variable."""
    match type(variable).__name__:
        case "Normal" | "StandardNormal":
            return "norm", (variable.mu, variable.sigma)
        case "Uniform":
            return "uniform", (variable.a, variable.b - variable.a)
        case "Binomial":
            return "binom", (variable.n, variable.p, 0)
    return "", ()
