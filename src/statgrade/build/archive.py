"""Archives a handout that a build is about to replace, since students may still hand it in."""

from collections.abc import Iterator
from pathlib import Path

from statgrade.build.variants import Compiled
from statgrade.course import Course
from statgrade.errors import StatgradeError, UnreadableError
from statgrade.files import write_file
from statgrade.grading.handout import Handout
from statgrade.grading.key_cache import KeyCache
from statgrade.key.answer_key import SharedKey


def archive_edition(course: Course, compiled: Compiled, folder: Path) -> Handout | None:
    """Copy the handout in `folder` to editions/, if `compiled` is another edition."""
    old = Handout(compiled.key.activity.name, folder)
    try:
        if old.edition == compiled.edition:
            return None
        names = [*old.files, old.notebook_path.name]
    except (FileNotFoundError, StatgradeError):
        return None  # nothing could be graded on it, and building again is how it is mended
    archived = course.editions(old.activity) / compiled.variant / old.edition
    if (derived := course.derived(old.activity)).exists():  # it is about to be replaced too
        write_file(archived / derived.name, derived.read_bytes())
    for name in names:  # the notebook goes last, since it marks a copy as whole
        write_file(archived / name, (folder / name).read_bytes())
    return Handout(old.activity, archived)


def ungradable(shared: SharedKey, current: Compiled, archived: list[Handout]) -> Iterator[str]:
    """Yield a warning for each archived handout that the grader can no longer judge."""
    keys = KeyCache(shared, {}, current.asked)
    for handout in (one for one in archived if not any(one.folder.glob("*.py"))):
        try:
            keys.key(handout)
        except UnreadableError as error:
            yield f"A notebook that was handed out earlier will need attention: it {error}."
