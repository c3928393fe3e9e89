"""A source notebook's cell, once it has been read."""

from dataclasses import dataclass

from statgrade.derive.options import Declaration


@dataclass(frozen=True)
class StrippedCell:
    """A cell of the source notebook, with and without its solution."""

    place: str  # for messages
    is_code: bool
    blank: str
    solved: str
    model_answers: tuple[str, ...] = ()
    whole: str = ""  # as solved, with the options of its checks
    declarations: tuple[Declaration, ...] = ()
    is_staffs: bool = False  # it is in no handout, and only those options may use it
