"""An assignment part of the way through its import, whichever tool it came from."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Cell:
    number: int  # in the original notebook, from 1
    is_code: bool
    text: str
    is_staffs: bool = False
    following: list["Cell"] = field(default_factory=list)  # the cells that the import adds

    def add(self, text: str, is_code: bool = True, is_staffs: bool = False) -> None:
        self.following.append(Cell(self.number, is_code, text, is_staffs))


@dataclass(eq=False)
class Test:
    number: int
    source: str
    points: float = 0.0
    is_hidden: bool = False
    output: str = ""  # what Otter expects it to show


@dataclass(eq=False)
class Question:
    name: str
    number: int
    end: Cell  # its checks follow this cell
    points: float = 0.0  # those that a person gives; each test has its own
    is_manual: bool = False
    prompt: str = ""
    code: list[Cell] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    model_answer: str = ""
    mark_scheme: str = ""


@dataclass
class Draft:
    cells: list[Cell] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    listed_files: list[str] = field(default_factory=list)  # those that the settings hand out
    staff_files: list[str] = field(default_factory=list)  # those that they keep from students
    notes: list[tuple[int, str]] = field(default_factory=list)  # by cell; 0 is the whole notebook

    def append(self, number: int, is_code: bool, text: str, is_staffs: bool = False) -> Cell:
        self.cells.append(Cell(number, is_code, text, is_staffs))
        return self.cells[-1]

    def note(self, number: int, text: str) -> None:
        if (number, text) not in self.notes:
            self.notes.append((number, text))

    def all_cells(self) -> list[Cell]:
        return [one for cell in self.cells for one in (cell, *cell.following) if one.text.strip()]
