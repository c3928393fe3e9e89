"""Return types that tell the judge what an answer means."""

from collections.abc import Iterator
from typing import Annotated, Any

from numpy.typing import NDArray

Array = NDArray[Any]
Probability = Annotated[float, "probability"]
"""From 0 to 1, judged relatively however tiny. Percentages and complements are recognised."""
Probabilities = Annotated[Array, "probability"]
Positive = Annotated[float, "positive"]
"""Above zero, like an sd, and judged relatively however tiny. Nothing is carried from 0 or less."""
Count = Annotated[int, "count"]
"""A whole number, judged exactly."""
Interval = Annotated[tuple[float, float], "interval"]
"""(low, high). A tolerance is measured against the half-width, not against the ends."""
TestResult = Annotated[Any, "test"]
"""(statistic, p-value) or (statistic, p-value, df), for a test that is worked out by hand."""
TwoGroupResult = Annotated[Any, "two groups"]
"""The same for two groups in either order, so that the statistic may have either sign."""
Distribution = Any
"""A frozen scipy.stats distribution, in any family that gives the same distribution."""
Inputs = Iterator[tuple[Any, ...]]
"""What a generator of inputs yields: one tuple of arguments at a time."""
