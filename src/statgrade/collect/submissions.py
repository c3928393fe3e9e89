"""Describes one student's files, and what the download says about them."""

import hashlib
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

from statgrade.collect.unpacking import all_files
from statgrade.collect.uploads import Upload, contents
from statgrade.errors import UnreadableError


class HandIn(Struct, omit_defaults=True):
    """Says who handed in, and when. None of it changes how the answers are judged."""

    name: str = ""
    ids: list[str] = []  # every id known for the student
    roster_id: str = ""
    section: str = ""  # in the roster's wording
    time: datetime | None = None
    marked_late: bool = False  # by an LMS that gives no time
    lms: str = ""  # "Moodle" or "Brightspace", whose folders' numbers need not be a student's id
    group: str = ""
    lead: str = ""  # the id under which a group's shared marks are stored
    flags: list[str] = []  # what staff should look at


@dataclass
class Submission:
    student: str
    uploads: list[Upload] = field(default_factory=list)
    hand_in: HandIn = field(default_factory=HandIn)
    doubt: str = ""  # why it cannot be graded as this student's

    def digest(self, every_file: bool = False) -> str:
        """Hash the submission's notebooks or, with `every_file`, all of its files."""
        digest = hashlib.sha256()
        try:
            for name, content in (
                all_files(self.uploads).items() if every_file else contents(self.uploads)
            ):
                data = content if isinstance(content, bytes) else str(content).encode()
                digest.update(f"{name!a} {len(data)}".encode())
                digest.update(data)
        except UnreadableError as error:
            digest.update(str(error).encode())
        return digest.hexdigest()[:32]


def encodable(name: str) -> str:
    """Make a file's name safe to store as text, replacing bytes that are not valid Unicode."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())
