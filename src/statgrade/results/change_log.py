"""Values by key in SQLite, with who changed each and when. Rows are only ever added.

A change is one transaction, and is on the disk before `write` returns. Several processes may share
the file. A writer says which revision of each key it saw, and is refused if there is a later one.
"""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from statgrade.errors import StatgradeError

AUTOMATIC = ""  # as `who`: no person made the change, and none may undo it
_FORMAT = 1
_SCHEMA = f"""
    PRAGMA user_version = {_FORMAT};
    CREATE TABLE change (
        id INTEGER PRIMARY KEY, who TEXT NOT NULL, time REAL NOT NULL, summary TEXT NOT NULL,
        request TEXT UNIQUE, undoes INTEGER REFERENCES change
    );
    CREATE TABLE entry (
        change INTEGER NOT NULL REFERENCES change, key TEXT NOT NULL, value TEXT,
        PRIMARY KEY (change, key)
    );
    CREATE INDEX entry_by_key ON entry (key, change);
    CREATE TABLE claim (
        question TEXT, work TEXT, browser TEXT UNIQUE, who TEXT, until REAL,
        PRIMARY KEY (question, work)
    );
"""
_SINCE = """
    SELECT key, id, value, who, time FROM entry JOIN change ON id = change WHERE id > ? ORDER BY id
"""
_CHANGES = """
    SELECT id, who, time, summary, undoes FROM change
    WHERE id < :before AND id IN (SELECT change FROM entry WHERE key GLOB :keys)
    ORDER BY id DESC LIMIT :most
"""


class Entry(NamedTuple):
    revision: int = 0  # the id of the change that wrote it
    value: str | None = None
    who: str = ""
    time: float = 0.0


class Change(NamedTuple):
    id: int
    who: str
    time: float
    summary: str
    undoes: int | None
    values: dict[str, str | None]


class ConflictError(StatgradeError):
    """These keys have changed since the writer saw them. Nothing was written."""

    def __init__(self, keys: list[str]) -> None:
        super().__init__("someone has changed this since")
        self.keys = keys


@dataclass
class ChangeLog:
    path: Path
    latest: int = 0
    entries: dict[str, Entry] = field(default_factory=dict, compare=False, repr=False)

    def __getitem__(self, key: str) -> Entry:
        return self.entries.get(key, Entry())

    def create(self, who: str, summary: str, values: Mapping[str, str]) -> None:
        """Make the file aside, so that an interruption leaves no half of one."""
        fresh = ChangeLog(self.path.with_name(f".{self.path.name}.new"))
        fresh.path.parent.mkdir(exist_ok=True)
        fresh.path.write_bytes(b"")
        with closing(sqlite3.connect(fresh.path)) as database:
            database.executescript(_SCHEMA)
        if values:
            fresh.write(who, summary, values, {})
        os.replace(fresh.path, self.path)

    @contextmanager
    def opened(self, to_write: bool = False) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.resolve().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, timeout=30, uri=True)) as database, database:
                if database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                    raise StatgradeError(
                        f"{self.path} is of a newer statgrade. Upgrade to open it."
                    )
                database.execute("BEGIN IMMEDIATE" if to_write else "BEGIN")
                yield database
        except sqlite3.Error as error:  # going on would drop every mark from the totals
            verb = "written" if to_write else "read"
            raise StatgradeError(f"the marks in {self.path} cannot be {verb}: {error}") from error

    def catch_up(self) -> None:
        if self.latest or self.path.exists():
            with self.opened() as database:
                self._read(database)

    def _read(self, database: sqlite3.Connection) -> None:
        for key, *entry in database.execute(_SINCE, [self.latest]).fetchall():
            self.entries[key], self.latest = Entry(*entry), entry[0]

    def made_by(self, request: str) -> int | None:
        """The change that this request made, if it has come before and only its reply was lost."""
        with self.opened() as database:
            row = database.execute("SELECT id FROM change WHERE request = ?", [request]).fetchone()
        return row[0] if row else None

    def write(
        self,
        who: str,
        summary: str,
        values: Mapping[str, str | None],
        seen: Mapping[str, int],
        request: str | None = None,
        undoes: int | None = None,
    ) -> int:
        """Store all of `values` or none, and return the change's id. None removes a value."""
        with self.opened(to_write=True) as database:
            self._read(database)
            if changed := [key for key, revision in seen.items() if self[key].revision != revision]:
                raise ConflictError(changed)
            row = [self.latest + 1, who, time.time(), summary, request, undoes]
            database.execute("INSERT INTO change VALUES (?, ?, ?, ?, ?, ?)", row)
            rows = [(self.latest + 1, key, value) for key, value in values.items()]
            database.executemany("INSERT INTO entry VALUES (?, ?, ?)", rows)
        made = self.latest + 1
        self.catch_up()
        return made

    def changes(self, keys: str = "*", before: int = 2**62, most: int = 100) -> list[Change]:
        """The latest changes to keys that match a glob pattern."""
        values = "SELECT key, value FROM entry WHERE change = ?"
        with self.opened() as database:
            rows = database.execute(_CHANGES, {"keys": keys, "before": before, "most": most})
            return [
                Change._make([*row, dict(database.execute(values, row[:1]))])
                for row in rows.fetchall()
            ]

    def in_the_way(self, change: Change) -> list[str]:
        """The keys that no longer have the values which this change gave them."""
        return [key for key, value in change.values.items() if self[key].value != value]

    def undo(self, who: str, change: Change) -> int:
        """Put back what a change replaced, as a new change."""
        earlier = "SELECT value FROM entry WHERE key = ? AND change < ? ORDER BY change DESC"
        with self.opened() as database:
            self._read(database)
            rows = {k: database.execute(earlier, [k, change.id]).fetchone() for k in change.values}
        if keys := self.in_the_way(change):
            raise ConflictError(keys)
        values = {key: row[0] if row else None for key, row in rows.items()}
        seen = {key: self[key].revision for key in values}
        return self.write(who, f"Undid: {change.summary}", values, seen, undoes=change.id)
