"""What one run of a solved notebook is told, and what it finds out."""

from typing import Any, Literal

from msgspec import Struct

GLOBAL_STREAM = "<random>"  # stands for the hidden state of `np.random` and `random`
# Code that students are given, that they write, and that they never see.
Role = Literal["provided", "solution", "staff"]
Sort = Literal["absent", "function", "figure", "model", "text", "table", "numbers", "test", "other"]


class Line(Struct):
    """One top-level statement. The run fills in the fields that have defaults."""

    source: str
    place: str  # for messages
    role: Role
    binds: list[str]
    overwrites: list[str]
    changes: list[str]
    loads: list[str]
    checks: list[str]
    defines: bool  # a function, whose globals are read only when it is called
    data: list[str] = []  # the names that it left holding something that can be copied
    single: list[str] = []  # those that hold one number or word
    givens: list[str] = []  # those that hold the given of the same name
    generators: list[str] = []
    draws: list[str] = []  # the generators that it moved on
    unseeded: bool = False  # it made a generator without a seed
    files: list[str] = []  # the data files that it read
    error: str = ""

    @property
    def is_import(self) -> bool:
        return self.source.startswith(("import ", "from "))


class Checked(Struct):
    """An answer, as it stood at its last check."""

    name: str
    at: int  # the check's place among the lines
    options: dict[str, Any]  # the keywords of its checks, with None for code
    sort: Sort
    what: str  # in words
    is_share: bool = False  # it is all from 0 to 1
    is_interval: bool = False
    length: int = 0  # its rows, if it has any
    about: list[str] = []  # the options without which another of the tables would pass for it
    drawing: list[int] = []  # the lines that drew its figure
    parameters: list[str] = []
    calls: list[Any] = []  # the arguments of its calls, as plain data
    has_rows: bool = False  # its results are arrays or lists
    is_independent: bool = True  # its results' rows seem to be independent draws
    unfit: str = ""  # an argument that cannot be sent to a student's function
    draws: Literal["", "argument", "elsewhere"] = ""  # where its calls take randomness from


class Task(Struct):
    lines: list[Line]
    answers: list[str]
    grader: str  # the author's module, if there is one
    supplied: list[str]


class Facts(Struct):
    lines: list[Line]
    checked: dict[str, Checked]
