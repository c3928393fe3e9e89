"""Takes a source notebook to the text of a grader module."""

import ast
import builtins
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from statgrade.author.activity import Activity
from statgrade.course import Course
from statgrade.derive.data_folder import fill_working_folder, sort_files
from statgrade.derive.facts import Facts, Line, Task
from statgrade.derive.functions import FunctionWriter
from statgrade.derive.options import CODE_OPTIONS
from statgrade.derive.questions import Derived, QuestionWriter
from statgrade.derive.references import Writer
from statgrade.derive.rewriting import reads_file
from statgrade.derive.slices import Slicer
from statgrade.derive.source_lines import Source
from statgrade.errors import GraderError, StatgradeError
from statgrade.grading.handout import short_digest
from statgrade.grading.provided_code import provided_code
from statgrade.key.answer_key import AnswerKey

_SECONDS = 1800


@dataclass
class Derivation:
    text: str = ""  # of the module; empty if the author's own does everything
    questions: list[Derived] = field(default_factory=list)
    handed_out: dict[str, Path] = field(default_factory=dict)  # by the name that the code uses
    staff_only: dict[str, Path] = field(default_factory=dict)

    @contextmanager
    def blaming_cells(self, module: Path) -> Iterator[None]:
        """An error at a line of the derived module is told at the cell that it came from."""
        try:
            yield
        except GraderError as error:
            at = re.match(rf"{re.escape(str(module))}:(\d+): ", str(error))
            before = "".join(self.text.splitlines(keepends=True)[: int(at[1])]) if at else ""
            begun = [one for one in self.questions if self.text.index(one.text) < len(before)]
            if not (at and begun):
                raise
            raise GraderError(f"{begun[-1].place}: {str(error)[at.end() :]}") from error

    def described(self, key: AnswerKey) -> Iterator[str]:
        for one in self.questions:
            plot = key.expected(one.name) if one.what == "a plot" else None
            uses = f"; from {', '.join(one.uses)}" if one.uses else ""
            yield f"{one.name}: {f'a plot with {plot.describe()}' if plot else one.what}{uses}"
        if self.handed_out:
            yield f"Students get {', '.join(self.handed_out)}."
        if self.staff_only:
            yield f"Only the grader gets {', '.join(self.staff_only)}."


def derive(course: Course, name: str, source: Source, own: Activity | None) -> Derivation:
    """`own` is the activity in the author's grader module, if there is one."""
    declared = own.items.keys() - own.placeholders if own else set()
    for answer in declared & source.declared.keys():
        raise StatgradeError(
            f"{source.declared[answer]}: graders/{name}.py has `{answer}` too. Give its options "
            "there, and none here"
        )
    wanted = [answer for answer in source.checked if answer not in declared]
    written = [answer for answer in source.written if answer not in declared]
    if own and not (wanted or written or reads_files(source) or source.is_exam):
        return Derivation()
    facts = _observe(course, name, source, own)
    for line in (line for line in facts.lines if line.error and wanted):
        raise StatgradeError(f"{line.place}: `{line.source.splitlines()[0]}` failed: {line.error}")
    found = Derivation("", [], *sort_files(course, facts.lines, source.handout))
    settings = {setting for section in own.sections.values() for setting in section} if own else ()
    code_facts = Facts(
        facts.lines, {n: c for n, c in facts.checked.items() if n not in source.written}
    )
    writer = Writer(
        code_facts, Slicer(code_facts, sorted({*settings, *(own.givens if own else ())}))
    )
    for answer in filter(wanted.__contains__, writer.slicer.order):
        checked = facts.checked[answer]
        kind = FunctionWriter if checked.sort == "function" else QuestionWriter
        code = _code_options(answer, facts.lines)
        found.questions.append(kind(writer, checked, code, source.prompt(answer)).write())
    found.questions += (_written(answer, source, facts) for answer in written)
    if found.questions or found.handed_out or source.is_exam:
        found.text = "\n\n\n".join(_module(name, source, own, writer, found)) + "\n"
    return found


def reads_files(source: Source) -> bool:
    trees = (ast.parse(line.source) for line in source.lines)
    return any(reads_file(node) for tree in trees for node in ast.walk(tree))


def _observe(course: Course, name: str, source: Source, own: Activity | None) -> Facts:
    supplied = course.supplied(name)
    grader = str(own.path) if own else ""
    task = Task(source.lines, source.checked, grader, [path.name for path in supplied])
    with tempfile.TemporaryDirectory() as temporary:
        folder, told, found = (Path(temporary, part) for part in ("work", "task", "facts"))
        fill_working_folder(course, folder, supplied)
        told.write_bytes(msgspec.json.encode(task))
        command = [sys.executable, "-m", "statgrade.derive.observer", str(told), str(found)]
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | {"PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise StatgradeError(f"{course.source(name)} runs for over half an hour") from None
        if done.returncode or not found.exists():
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise StatgradeError(f"{course.source(name)} could not be run to its end: {last}")
        return msgspec.json.decode(found.read_bytes(), type=Facts)


def _code_options(answer: str, lines: Sequence[Line]) -> dict[str, ast.expr]:
    calls: list[Any] = [ast.parse(line.source).body[0] for line in lines if answer in line.checks]
    keywords = (k for call in calls for k in getattr(getattr(call, "value", None), "keywords", ()))
    return {k.arg: k.value for k in keywords if k.arg in CODE_OPTIONS}


def _written(name: str, source: Source, facts: Facts) -> Derived:
    options = dict(facts.checked[name].options if name in facts.checked else {})
    is_bonus = options.pop("bonus", False)
    if unfit := sorted(options.keys() - {"points", "rubric", "completion", "min_words"}):
        place = source.declared[name]
        raise StatgradeError(f"{place}: `{name}` is a written answer, and takes no `{unfit[0]}`")
    what = "a written answer" if "rubric" in options else "a written answer, by your model answer"
    options = {"points": 1, "rubric": f"The model answer: {source.written[name]}"} | options
    keywords = ", ".join(f"{key}={value!r}" for key, value in options.items())
    bonus = f"\nactivity.bonus({name!r})" if is_bonus else ""
    return Derived(
        name, f"activity.written({name!r}, {keywords}){bonus}", what, source.declared.get(name, "")
    )


def _module(
    name: str, source: Source, own: Activity | None, writer: Writer, found: Derivation
) -> Iterator[str]:
    lines = writer.facts.lines
    stars = {number for number, line in enumerate(lines) if "*" in line.binds}
    shared = sorted(writer.shared | stars)
    imports = dict.fromkeys(writer.statement(n) for n in shared if lines[n].is_import)
    yield "\n".join(
        [
            f'"""Derived from solutions/{name}.ipynb by `statgrade build`, which rewrites it."""\n',
            *imports,
            "import statgrade.author.for_derived as sg",
            "\nprint = display = lambda *values, **options: None",
        ]
    )
    activity = f"sg.refining({name!r}, __course__)" if own else f"sg.Activity({source.title!r})"
    yield f"activity = {activity}" + ("\nactivity.exam = True" if source.is_exam else "")
    if own:  # later references call these
        functions = [n for n in writer.slicer.functions if n in own.items.keys() - own.placeholders]
        yield from (f"{function} = activity.items[{function!r}]" for function in sorted(functions))
    yield from (writer.statement(n) for n in shared if not lines[n].is_import)
    yield from (
        f"@sg.provided(activity)\n{text}\n\n\ndel {n}" for n, text in writer.provided.items()
    )
    for question in found.questions:
        hides = hasattr(builtins, question.name) and not question.ending
        yield question.text + (f"\n\n\nglobals().pop({question.name!r}, None)" if hides else "")
    order = list(dict.fromkeys([*writer.slicer.order, *source.written]))
    shown = [answer for answer in source.answers if answer in order]
    used = sorted({name for n in writer.used for name in (*lines[n].binds, *lines[n].changes)})
    yield f"sg.arrange(activity, {order!r}, {shown!r})\nactivity.rests_on = {used!r}"
    digest = short_digest(repr(provided_code(source.code)).encode())
    yield f"activity.code_digest = {digest!r}"
    acting = (lines[n] for n in sorted(writer.used) if lines[n].changes or lines[n].draws)
    yield f"activity.must_run = {[line.source for line in acting if line.role == 'provided']!r}"
    yield from filter(None, ["\n".join(q.ending for q in found.questions if q.ending)])
