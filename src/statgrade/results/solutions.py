"""What a feedback page may add once every deadline has passed. It is never stored in a result."""

from collections.abc import Callable
from dataclasses import dataclass, field

from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result


@dataclass
class Solution:
    value: str = ""  # for the student's own variant
    code: str = ""  # the source notebook's solved cells
    model_answer: str = ""  # in Markdown


@dataclass
class Solutions:
    """An activity's solutions. `of` gives them by answer, and may raise StatgradeError."""

    digest: str  # of all that they rest on, but for the result
    of: Callable[[ResultsFolder, Result], dict[str, Solution]]
    left_out: set[str] = field(default_factory=set)  # answers that `of` found to have changed
