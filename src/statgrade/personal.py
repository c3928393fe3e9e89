"""`statgrade build --roster`: a notebook for each student, with data of their own."""

import hashlib
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import msgspec

from statgrade.audit.findings import AuditFindings
from statgrade.audit.questions import audit_answer
from statgrade.build.archive import archive_edition
from statgrade.build.bundle import gradescope_bundle
from statgrade.build.outputs import handout_outputs
from statgrade.build.packaging import single_file, student_zip
from statgrade.build.variants import Compiled, Compiler
from statgrade.build.verify import faults
from statgrade.build.writing import write_outputs
from statgrade.collect.roster import Student, section_among
from statgrade.compare.closeness import NOISE
from statgrade.course import Course, Personal
from statgrade.errors import GraderError, StatgradeError
from statgrade.files import file_stem, write_file
from statgrade.grading.pool import in_parallel, usable_jobs
from statgrade.report.console import progress
from statgrade.sandbox.engine import Engine

_DRAWS = 25


def _audited(compiled: Compiled, engine: Engine) -> list[str]:
    """List this variant's faults.

    Functions and simulations are alike in all variants, so their section's audit covers them.
    """
    found = AuditFindings("")
    for question in compiled.key.questions.values():
        if not question.is_code:
            audit_answer(compiled.key, question, compiled.variant, found)
    return found.failures or faults(compiled, engine)


def _section(student: Student, sections: list[str]) -> str:
    section = section_among(student.section, sections)
    if section is None and student.section and len(sections) > 1:
        raise StatgradeError(
            f"the roster puts {student.id} in {student.section!r}, which names none, or several, "
            "of "
            f"the sections {', '.join(sections)}"
        )
    return section or sections[0]


def build_personal(
    course: Course,
    name: str,
    roster: list[Student],
    term: str,
    engine: Engine,
    say: Callable[[str], None],
) -> None:
    compiler = Compiler(course, name)
    if not compiler.activity.variations:
        raise StatgradeError(
            f"{course.own_grader(name)} has no `activity.vary(...)`, so all data would be alike"
        )
    shared = compiler.sections()
    sections = {
        student.id: _section(student, list(compiler.activity.sections)) for student in roster
    }
    handouts = course.root / "dist" / "personal" / name

    def make(student: Student) -> tuple[str, Personal]:
        problem = ""
        for draw in range(_DRAWS):  # data on which a question is unfair is drawn again
            seed_text = repr((course.settings.seed, name, term, student.id, draw))
            variant = (
                f"{sections[student.id]}-{hashlib.sha256(seed_text.encode()).hexdigest()[:10]}"
            )
            try:
                compiled = compiler.compile(variant)
                problem = next(iter(_audited(compiled, engine)), "")
            except GraderError as error:
                problem = str(error)
            if not problem:
                break
        else:
            raise StatgradeError(
                f"none of {_DRAWS} draws of data for {student.id} is fair: {problem}"
            )
        # Every edition that was handed out is kept, so writing early loses nothing.
        folder, stem = course.personal_folder(name) / variant, file_stem(student.id)
        archive_edition(course, compiled, folder)
        outputs = handout_outputs(compiled, folder)
        notebook = outputs[handouts / f"{stem}.ipynb"] = single_file(compiled.blank, compiled.files)
        outputs[handouts / f"{stem}.zip"] = None if notebook else student_zip(compiled.files)
        write_outputs(outputs)
        return variant, Personal(student.ids, term, compiled.key.numbers())

    made: dict[str, Personal] = {}
    with (
        in_parallel(make, roster, usable_jobs(None)) as done,
        progress("Building", len(roster)) as advance,
    ):
        for variant, personal in done:
            made[variant] = personal
            advance()
    index = dict(sorted((course.personal(name) | made).items()))
    write_file(course.personal_folder(name) / "index.json", msgspec.json.encode(index))
    write_file(
        course.root / "dist/staff" / f"{name}-gradescope.zip",
        gradescope_bundle(course, name, shared, compiler.derived_files()),
    )
    say(f"{name}: {len(made)} audited notebooks for {term}, in {Path(*handouts.parts[-3:])}")
    if alike := _copyable([personal.values for personal in made.values()]):
        say(f"  A friend's number would often do for: {', '.join(alike)}")


def _copyable(values: list[dict[str, float]]) -> list[str]:
    """The answers on which more than one pair of students in ten agree."""
    pairs = list(combinations(values[:200], 2))
    return [
        name
        for name in values[0]
        if sum(abs(a[name] - b[name]) <= NOISE * abs(a[name]) for a, b in pairs) > len(pairs) / 10
    ]
