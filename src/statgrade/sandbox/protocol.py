"""The messages between the grader and a child. Replies are untrusted: typed, bounded, checked."""

from collections.abc import Callable
from typing import IO, Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from statgrade.inspection.holds import Hold

MAX_REPLY = 4_000_000
MAX_LONG_REPLY = 64_000_000  # with the packed columns of long tables
Text = Annotated[str, Meta(max_length=1000)]
Names = Annotated[list[Annotated[str, Meta(max_length=200)]], Meta(max_length=5000)]
T = TypeVar("T")


class Parsed(Struct):
    """A `Statement` as a child sends it. Handouts have no msgspec, so the bounds stand here."""

    source: str
    binds: Names
    overwrites: Names
    changes: Names
    loads: Names
    checks: Names
    defines: bool
    blank: bool
    broken: Text
    quiet: bool


class Request(Struct, tag=True):
    pass


class Parse(Request):
    source: str
    whole: bool  # a syntax error spoils the whole cell


class Start(Request):
    """The first request to a child."""

    keep_outputs: bool
    tester: str = ""  # a module that runs another tool's tests; see `Server._start`
    whole_cells: bool = True  # a cell ends at its first error
    supplied: list[str] = []  # files in its folder that any path with their name leads to


class Begin(Request):
    """The notebook is a statgrade activity's, with these answers."""

    answers: list[str]
    plots: list[str]
    few: list[str]  # answers that count only in their last value
    guard: bool  # keep functions from changing their arguments and the given data
    provided: list[str] = []  # the handout's cells
    given: bytes = b""  # the handout's data, pickled. If empty, the child reads its files
    models: list[str] = []  # the answers that are fitted models
    watched: list[str] = []  # the arrays and tables that the handout's own code makes


class Run(Request):
    """One statement."""

    source: str
    checks: list[str]
    ends_cell: bool
    cell: str = ""  # the whole cell, with its first statement
    counted: bool = False  # the cell gets a number in `In` and `Out`
    show: bool = False  # its value is the cell's output
    broken: str = ""  # it fails with this syntax error
    stopped: str = ""  # it ended an earlier child, and now fails with this error
    calls_functions: bool = False


class Edited(Struct, array_like=True):
    """Statements to run first, and to undo afterwards."""

    sources: list[str]
    seconds: float


class Inspect(Request):
    name: str
    reads: str
    at_check: bool
    edit: Edited | None = None


class Call(Request):
    name: str
    at_check: bool
    inputs: Any
    seed: int
    repeat: int
    edit: Edited | None = None


class Predict(Request):
    name: str
    at_check: bool
    rows: Any
    chances: bool


class FunctionSources(Request):
    name: str
    at_check: bool


class ListVariables(Request):
    pass


class Give(Request):
    """Put the right answer in the place of the student's."""

    name: str
    aliases: list[str]  # other names for it, as after `slope = b = ...`
    packed: bytes
    inputs: Any = None  # for a function: an example of its arguments


class Render(Request):
    name: str


class ChangedGiven(Request):
    pass


class RunTest(Request):
    """One case of another tool's test, for the `tester`."""

    test: str
    body: str
    function: str = ""  # for an exception-based test


class Resume(Request):
    """Go on with the statement that asked for a check."""

    known: bool


class Output(Struct, array_like=True):
    kind: Literal["stdout", "stderr", "display_data", "execute_result", "error"]
    data: dict[str, str]


class Ran(Struct, array_like=True):
    error: Text = ""
    line: Text = ""
    missing: Text = ""  # the name that was not defined
    hold: Hold | None = None  # what grading lacks, if that is why it failed
    kind: Text = ""  # the name of the exception
    typo: bool = False
    inside: Names = []  # the notebook's functions that were running
    disk_full: bool = False
    skipped: Text = ""  # a program that it wanted, and went on without
    check: Text = ""  # it is waiting for this test to be run
    outputs: Annotated[list[Output], Meta(max_length=1000)] = []


class Variables(Struct, array_like=True):
    sorts: Annotated[dict[Text, Text], Meta(max_length=500)]
    columns: Names  # of the tables


class Inspected(Struct, array_like=True):
    value: Any = None
    definition: tuple[Names, Names, Text, Text] | None = None
    drawings: Annotated[list[Any], Meta(max_length=10)] = []
    model: Any = None


AnyRequest = (
    Parse
    | Begin
    | Run
    | Inspect
    | Call
    | Predict
    | FunctionSources
    | ListVariables
    | Give
    | Render
    | ChangedGiven
    | Start
    | RunTest
    | Resume
)
Sources = Annotated[list[Annotated[str, Meta(max_length=6000)]], Meta(max_length=60)]
Called = list[tuple[Any, Text, bool, Hold | None, Text]]
# A reply opens with one of these, so that no amount of valid data can be taken for a failure.
OK, OUT_OF_MEMORY, TOO_LARGE, LONG = b"0", b"1", b"2", b"3"


class _Long(Struct, array_like=True):
    """Decoding can multiply the size of a structure, but not of a text. So only texts are long."""

    rest: Annotated[bytes, Meta(max_length=MAX_REPLY)]
    texts: Annotated[list[str], Meta(max_length=50_000)]


def write_reply(value: Any) -> bytes:
    reply = OK + msgspec.msgpack.encode(value)
    if len(reply) <= MAX_REPLY:
        return reply
    texts: list[str] = []

    def set_aside(item: Any) -> Any:
        match item:
            case ["packed", dtype, str(text)]:
                texts.append(text)
                return ["packed", dtype, msgspec.msgpack.Ext(0, b"")]
            case list() | tuple():
                return list(map(set_aside, item))
        return item

    if isinstance(value, Inspected | list) and len(reply) <= MAX_LONG_REPLY:
        parts = msgspec.structs.astuple(value) if isinstance(value, Inspected) else value
        rest = msgspec.msgpack.encode(set_aside(parts))
        reply = LONG + msgspec.msgpack.encode((rest, texts))
        if len(rest) <= MAX_REPLY and len(reply) <= MAX_LONG_REPLY:
            return reply
    return TOO_LARGE


def read_reply(reply: bytes, kind: type[T]) -> T:
    """Raises ValueError for anything that `write_reply` cannot have written."""
    if reply[:1] == LONG:
        long = decode(reply[1:], _Long)
        remaining = iter(long.texts)
        return decode(long.rest, kind, lambda code, data: next(remaining, ""))
    if len(reply) > MAX_REPLY:
        raise ValueError("the message is too long")
    return decode(reply[1:], kind)


def send(pipe: IO[bytes], payload: bytes) -> None:
    pipe.write(len(payload).to_bytes(4, "big") + payload)
    pipe.flush()


def receive(pipe: IO[bytes], limit: int = 2**32) -> bytes:
    header = pipe.read(4)
    size = int.from_bytes(header, "big")
    if size > limit:
        raise ValueError("the message is too long")
    payload = pipe.read(size)
    if len(header) < 4 or len(payload) < size:
        raise EOFError
    return payload


def decode(payload: bytes, kind: type[T], fill: Callable[[int, Any], str] | None = None) -> T:
    """Raises ValueError for anything that is not a well-formed `kind`."""
    try:
        return msgspec.msgpack.decode(payload, type=kind, ext_hook=fill)
    except (msgspec.MsgspecError, RecursionError, TypeError, OverflowError, MemoryError) as error:
        raise ValueError("malformed message") from error
