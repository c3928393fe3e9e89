"""Works out whose each file is, from the way that an LMS names the files of a download.

Each reader returns (student id, details, file) for every file, or None if the download is not in
its layout.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from statgrade.collect.columns import PARTICIPANT
from statgrade.collect.roster import Directory
from statgrade.collect.submissions import HandIn, Submission, encodable
from statgrade.collect.times import parse_time as parse_time
from statgrade.collect.uploads import Upload, is_notebook
from statgrade.errors import StatgradeError, UnreadableError

# Notes and tables beside the submissions, and a handout's own files, are nobody's work.
_NOT_WORK = re.compile(r"readme.*|index\.html|(data|checks)\.json|.*\.(csv|md|ya?ml|xlsx)", re.I)
_CANVAS = re.compile(r"(?=(?:^|_)(anon_[^\W_]+|[1-9]\d*)_(?:([1-9]\d*)_.|(?:text|link)\.html$))")
_CANVAS_QUIZ = re.compile(r"([a-z0-9_-]*?)_?(\d+)_question_\d+_\d+_.")
_MOODLE = re.compile(r"(.*?)(?:_(\d+))?_assignsubmission_[a-z]+")
_BLACKBOARD = re.compile(r"(.+)_attempt_(\d{4}(?:-\d\d){5})(_.|\.txt$)")
# A date in any language, then a clock that has lost its colon, as in `29 March, 2018 1205 PM`.
_STAMP = re.compile(
    r"(.*?\d{4}.*?)[ ,]+(\d\d?)(?:[:_. ]| ?h ?)?(\d\d)(?!\d)(?:\s?([ap])\.?\s?m)?", re.IGNORECASE
)
_BRIGHTSPACE = re.compile(r"(\d+)-\d+ - (.+?) - ((?:(?! - ).)*\d{4}(?:(?! - ).)*)")
_BRIGHTSPACE_FLAT = re.compile(r"(\d+)_(.+?)_([^_]* [^_]*\d{4}[^_]*(?:_\d\d [AP]M)?)(?:_|$)")
ANONYMOUS = (
    "Canvas hides whose work this is while grading is anonymous, so it fits no roster or "
    "gradebook. Turn off Anonymous Grading for the assignment, and download it again."
)
_MAX_METADATA = 512 * 2**20
NBGRADER = "nbgrader's submitted/ folder"

Found = list[tuple[str, HandIn, Upload]]
Reader = Callable[[list[Upload], Directory], Found | None]


def _top_name(upload: Upload) -> str:
    return upload.name.parts[0]


def _if_majority(found: Found, uploads: list[Upload]) -> Found | None:
    """Accept a layout only if it explains most of a download. Other files are read as plain."""
    work = {_top_name(upload) for upload in uploads if not _NOT_WORK.fullmatch(str(upload.name))}
    claimed = {_top_name(upload) for _, _, upload in found}
    if 2 * len(claimed & work) <= len(work):
        return None
    return found + plain([upload for upload in uploads if _top_name(upload) not in claimed])


def canvas(uploads: list[Upload], directory: Directory) -> Found | None:
    """Read Canvas's file names, which have the form `name_[LATE_]user_attachment_file`.

    Digits in the student's name or the file's name can allow several readings:

        doejane_LATE_4821_99310_hw.ipynb    user 4821, marked late
        doejane_4821_99310_2_hw.ipynb       user 4821 and attachment 99310, or 99310 and 2

    The reading that follows LATE is preferred, then one whose user is on the roster, then one whose
    numbers are as long as those in the download's unambiguous names.
    """
    # Digits in a name or a file's name allow several readings. A site's ids are alike in size.
    readings = {u: list(_CANVAS.finditer(_top_name(u))) for u in uploads if len(u.name.parts) == 1}
    sizes = Counter((len(m[0][1]), len(m[0][2] or "")) for m in readings.values() if len(m) == 1)
    found: Found = []
    for upload, options in readings.items():
        # Where names are hidden, the id comes first.
        options = [
            m
            for m in options
            if m.start() or m[1].startswith("anon") or directory.by_id([m[1]], exactly=True)
        ]
        if not options:
            continue
        best = max(
            options,
            key=lambda m: (
                _top_name(upload)[: m.start()].endswith("LATE"),
                bool(directory.by_id([m[1]])),
                sizes[len(m[1]), len(m[2] or "")],
                len(m[1]) > 2,
            ),
        )
        before = _top_name(upload)[: best.start()]
        name = before.removesuffix("LATE").removesuffix("_")
        if name == name.lower():
            hand_in = HandIn(name, marked_late=before.endswith("LATE"))
            if best[1].startswith("anon"):
                hand_in.flags.append(ANONYMOUS)
            found.append((best[1], hand_in, upload))
    # In Canvas an id has one name. Otherwise these numbers are something else, such as dates.
    names = {(student, hand_in.name) for student, hand_in, _ in found}
    notebooks = sum(is_notebook(upload.name) for _, _, upload in found)
    if len(names) > len(dict(names)) or (len(names) == 1 and notebooks > 3):
        return None
    return _if_majority(found, uploads)


def canvas_quiz(uploads: list[Upload], directory: Directory) -> Found | None:
    """Read the files of a Canvas quiz, where nothing separates the name from the id after it."""
    found: Found = []
    for upload in uploads:
        if len(upload.name.parts) == 1 and (match := _CANVAS_QUIZ.match(_top_name(upload))):
            digits = match[2]
            known = (
                digits[cut:]
                for cut in range(len(digits))
                for student in directory.by_id([digits[cut:]], exactly=True)
                if digits[:cut] in student.name  # a name may end in a digit
            )
            student = next(known, None)
            # The name has lost every letter outside ASCII, so the roster's is the better.
            name = "" if student else match[1].replace("_", " ")
            found.append((student or digits, HandIn(name), upload))
    return _if_majority(found, uploads)


def moodle(uploads: list[Upload], directory: Directory) -> Found | None:
    """Read names such as `Jane Doe_4821_assignsubmission_file`."""
    matches = [(m, upload) for upload in uploads if (m := _MOODLE.match(_top_name(upload)))]
    # Anonymous marking gives everyone one name: the site's word for "Participant".
    alike = len({m[1] for m, _ in matches}) == 1 and len({m[2] for m, _ in matches}) > 1
    found: Found = []
    for match, upload in matches:
        hidden = alike or re.fullmatch(PARTICIPANT, match[1].replace("_", " ").strip())
        found.append(
            (match[2] or match[1], HandIn("" if hidden else match[1], lms="Moodle"), upload)
        )
    return _if_majority(found, uploads)


def blackboard(uploads: list[Upload], directory: Directory) -> Found | None:
    """Read names such as `Homework 1_jdoe_attempt_2024-03-29-12-05-00_hw.ipynb`."""
    matches = [(m, upload) for upload in uploads if (m := _BLACKBOARD.match(_top_name(upload)))]
    # Each name starts with the assignment's title, and both it and a username may hold a _.
    words = zip(*(m[1].split("_")[:-1] for m, _ in matches), strict=False)
    title = "_".join(same[0] for same in takewhile(lambda same: len(set(same)) == 1, words))
    found: Found = []
    for match, upload in matches:
        endings = [match[1][gap.end() :] for gap in re.finditer("_", match[1])]
        # The common start may reach into a username, but never stops short of the title's end.
        rest = match[1][len(title) :].lstrip("_")
        student = next((e for e in endings if len(e) >= len(rest) and directory.by_id([e])), rest)
        time = parse_time(re.sub(r"-(\d\d)-(\d\d)-(\d\d)$", r" \1:\2:\3", match[2]))
        found.append((student, HandIn(time=time), upload))
    return _if_majority(found, uploads)


def _brightspace_time(text: str) -> datetime | None:
    if not (stamp := _STAMP.match(text)):
        return None
    date, hour, minute, half = stamp.groups()
    return parse_time(f"{date} {hour}:{minute} {half}m" if half else f"{date} {hour}:{minute}")


def brightspace(uploads: list[Upload], directory: Directory) -> Found | None:
    """Read names such as `4821-993 - Jane Doe - 29 March, 2024 1205 PM`."""
    found: Found = []
    for upload in uploads:
        if match := _BRIGHTSPACE.match(_top_name(upload)) or _BRIGHTSPACE_FLAT.match(
            _top_name(upload)
        ):
            hand_in = HandIn(match[2], time=_brightspace_time(match[3]), lms="Brightspace")
            if not hand_in.time:
                if match.re is _BRIGHTSPACE_FLAT:
                    continue  # without a time, such a name could be anything
                hand_in.flags.append(f"The download's time, {encodable(match[3])}, is not clear.")
            found.append((match[1], hand_in, upload))
    return _if_majority(found, uploads)


def gradescope(uploads: list[Upload], directory: Directory) -> Found | None:
    """Read an export whose submission_metadata.yml says who handed in each folder."""
    metadata = next((u for u in uploads if u.name.name == "submission_metadata.yml"), None)
    if metadata is None or len(metadata.name.parts) > 2:
        return None
    depth = len(metadata.name.parts) - 1
    folders: dict[str, list[Upload]] = defaultdict(list)
    for upload in uploads:
        if len(upload.name.parts) > depth:
            folders[upload.name.parts[depth]].append(upload)
    found: Found = []
    for folder, record in _gradescope_records(metadata).items():
        people = [person for person in record.get(":submitters") or [] if isinstance(person, dict)]
        ids = [
            [str(p[key]) for key in (":sid", ":email", ":name") if p.get(key)] or [folder]
            for p in people
        ]
        time = parse_time(str(record.get(":created_at", "")))
        absent = Upload(PurePosixPath(folder), metadata.path, refusal="is not in the export")
        files = folders.pop(folder, [absent]) if people else []
        for person, own in zip(people, ids, strict=True):
            hand_in = HandIn(str(person.get(":name", "")), own[:-1] or own, time=time)
            if len(people) > 1:
                hand_in.group, hand_in.lead = folder, ids[0][0]
            found += [(own[0], hand_in, upload) for upload in files]
    unlisted = [u for files in folders.values() for u in files]
    return found + plain([replace(u, name=PurePosixPath(*u.name.parts[depth:])) for u in unlisted])


def _gradescope_records(metadata: Upload) -> dict[str, Any]:
    import yaml

    try:
        # Real exports have end-of-document lines between records. All is read as text, ids too.
        text = re.sub(rb"(?m)^(\.\.\.|---)\s*$", b"", metadata.read(_MAX_METADATA))
        records = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {str(name): dict(record) for name, record in records.items()}
    except (yaml.YAMLError, UnreadableError, AttributeError, TypeError, ValueError) as error:
        raise StatgradeError(f"{metadata.name} cannot be read: {error}") from error


def nbgrader(uploads: list[Upload], assignment: str) -> Found | None:
    """Read `submitted/<student>/<assignment>/`, leaving out the course's other assignments."""
    inside = [upload for upload in uploads if len(upload.name.parts) > 2]
    stamps = {u.name.parts[:2]: u for u in inside if u.name.parts[2:] == ("timestamp.txt",)}
    named = {u.name.parts[1] for u in inside if assignment in (u.name.parts[1], u.name.stem)}
    in_place = any(
        upload.path.parts[-len(upload.name.parts) - 1 :][0] == "submitted" for upload in inside
    )
    if not stamps and not in_place:
        return None
    wanted = {assignment} & named or named or {upload.name.parts[1] for upload in inside}
    times = {key: read_stamp(upload) for key, upload in stamps.items() if key[1] in wanted}
    kept = [u for u in inside if u.name.parts[1] in wanted]
    found = [
        (_top_name(u), HandIn(time=times.get(u.name.parts[:2]) if len(wanted) == 1 else None), u)
        for u in kept
    ]
    covered = set(map(_top_name, inside))
    return found + plain([upload for upload in uploads if _top_name(upload) not in covered])


def read_stamp(upload: Upload) -> datetime | None:
    """Read the time in nbgrader's timestamp.txt."""
    try:
        return parse_time(upload.read(2**20).decode(errors="replace").strip())
    except UnreadableError:
        return None


def plain(uploads: Iterable[Upload]) -> Found:
    """Take each subfolder's name, or each loose file's stem, as a student's id."""
    uploads = list(uploads)
    # One student's handout folder has the checker in it.
    checker = "statgrade" if any(str(upload.name) == "checks.json" for upload in uploads) else None
    work = (u for u in uploads if not _NOT_WORK.fullmatch(_top_name(u)) or len(u.name.parts) > 1)
    return [
        (_stem(upload.name), HandIn(), upload) for upload in work if _top_name(upload) != checker
    ]


def _stem(name: PurePosixPath) -> str:
    if len(name.parts) > 1:
        folders = [part for part in name.parts[:-1] if part != ".."]
        return folders[0] if folders else f"../{_stem(PurePosixPath(name.name))}"
    return re.sub(r"\.ipynb\b.*|\.\w{1,5}$", "", name.name, flags=re.IGNORECASE) or name.name


def sort_uploads(
    uploads: list[Upload], assignment: str, directory: Directory
) -> tuple[str, list[Submission]]:
    """Recognise a download's layout. Return its name, and one submission for each student."""
    readers: dict[str, Reader] = {
        "a Gradescope export": gradescope,
        "a Moodle download": moodle,
        "a Blackboard download": blackboard,
        "a Brightspace download": brightspace,
        "a Canvas quiz download": canvas_quiz,
        "a Canvas download": canvas,
        NBGRADER: lambda uploads, _: nbgrader(uploads, assignment),
    }
    attempts = ((name, reader(uploads, directory)) for name, reader in readers.items())
    layout, found = next(((name, found) for name, found in attempts if found), ("", plain(uploads)))
    students: dict[str, Found] = defaultdict(list)
    for entry in found:
        students[encodable(entry[0])].append(entry)
    return layout, [_latest(student, students[student]) for student in sorted(students)]


def _latest(student: str, entries: Found) -> Submission:
    """Make a student's submission from the last of their attempts in the download."""
    times = {hand_in.time for _, hand_in, _ in entries if hand_in.time}
    last = max(times, key=datetime.timestamp, default=None)
    kept = [entry for entry in entries if entry[1].time in (last, None)]
    hand_in = max((hand_in for _, hand_in, _ in kept), key=lambda h: (bool(h.time), h.marked_late))
    hand_in.name, hand_in.ids = encodable(hand_in.name), hand_in.ids or [student]
    if len(times) > 1:
        hand_in.flags.append(f"The last of {len(times)} attempts was graded.")
    names = sorted({h.name for _, h, _ in entries if h.name})
    doubt = ""
    if len(names) > 1:
        doubt = f"The download uses this id for {' and '.join(names)}."
    return Submission(student, [upload for _, _, upload in kept], hand_in, encodable(doubt))
