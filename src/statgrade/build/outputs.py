"""Every file that building one activity produces."""

from itertools import islice
from pathlib import Path

from statgrade.build.archive import archive_edition, ungradable
from statgrade.build.bundle import gradescope_bundle
from statgrade.build.notebooks import notebook_bytes
from statgrade.build.packaging import single_file, student_zip
from statgrade.build.points import worth
from statgrade.build.variants import Compiled, Compiler
from statgrade.build.verify import faults
from statgrade.build.writing import Outputs
from statgrade.compare.show import count
from statgrade.course import Course
from statgrade.errors import StatgradeError
from statgrade.sandbox.engine import Engine
from statgrade.student.data_files import files_listed
from statgrade.student.given import ARRAYS


def build_activity(course: Course, name: str, engine: Engine) -> tuple[str, Outputs]:
    """Compile and verify an activity. Returns a message for the user, and the files to write."""
    compiler = Compiler(course, name)
    students, staff = course.root / "dist" / "students", course.root / "dist" / "staff"
    files = compiler.derived_files()
    variants = compiler.sections()
    remarks, archived = list(compiler.derivation.described(variants[0].key)), []
    for compiled in variants:
        if found := faults(compiled, engine):
            raise StatgradeError(f"{course.source(name)}, section {compiled.variant}: {found[0]}")
    for compiled in variants:
        stem = f"{name}-{compiled.variant}"
        folder = course.root / "assignments" / name / compiled.variant
        # Copied at once, which replaces nothing, so that the bundle finds it.
        if replaced := archive_edition(course, compiled, folder):
            archived.append(replaced)
        files |= handout_outputs(compiled, folder)
        files[students / f"{stem}.zip"] = student_zip(compiled.files)
        files[students / f"{stem}.ipynb"] = single_file(compiled.blank, compiled.files)
        if files[students / f"{stem}.ipynb"] is None:
            remarks.append(f"The data of {stem} is too large for a single file: hand out the zip.")
        files[staff / f"{stem}.ipynb"] = notebook_bytes(compiled.solved)
    files[staff / f"{name}-gradescope.zip"] = gradescope_bundle(
        course, name, variants, compiler.derived_files()
    )
    items = compiler.activity.items.values()
    sections = ", ".join(compiler.activity.sections)
    if archived:
        remarks.append(f"The handouts that this replaces are kept in editions/{name}/.")
        remarks += islice(ungradable(compiler.shared, variants[0], archived), 1)
    line = f"{name}: {count(len(items), 'answer')}, {worth(items)}, built for {sections}"
    return "\n  ".join([line, *remarks]), files


def handout_outputs(compiled: Compiled, folder: Path) -> Outputs:
    stale: Outputs = {folder / name: None for name in (ARRAYS, *files_listed(folder))}
    return stale | {folder / n: content for n, content in compiled.files.items()}
