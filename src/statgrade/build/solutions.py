"""Finds each answer's right value and worked solution, for the variant that a student was given."""

from functools import partial
from pathlib import Path

import pandas as pd

from statgrade.build.exam import without_checks
from statgrade.build.source import fill_in, read_source
from statgrade.collect.notebook import Cell, Notebook
from statgrade.compare.show import quoted, show
from statgrade.course import Course
from statgrade.derive.cells import StrippedCell
from statgrade.errors import StatgradeError
from statgrade.grading.editions import Match, match_edition
from statgrade.grading.handout import built_handouts
from statgrade.grading.key_cache import KeyCache
from statgrade.grading.notebook_run import Variant
from statgrade.grading.own_code import OwnCode
from statgrade.grading.prompts import LABEL, labelled, prompts_in
from statgrade.inspection.plain import normalise
from statgrade.inspection.statements import split_cell
from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.loading import load_activity
from statgrade.results.folder import ResultsFolder
from statgrade.results.model import Result
from statgrade.results.notebook_copies import stored_notebook
from statgrade.results.provenance import digest_of, framework_digest
from statgrade.results.solutions import Solution, Solutions
from statgrade.sandbox.trace import Trace


def course_solutions(course: Course, name: str) -> Solutions:
    cells = [cell for cell in read_source(course.source(name)) if cell.solved]
    shared = SharedKey(load_activity(course.grader(name)), course.settings.seed)
    keys = KeyCache(shared, built_handouts(course, name))
    known: dict[tuple[Path, bool], dict[str, Solution]] = {}

    def of(folder: ResultsFolder, result: Result) -> dict[str, Solution]:
        match = _edition(keys, folder, result)
        label = (match.handout.folder, match.same_data)
        if label not in known:
            variant = keys.variant(match.handout)
            known[label] = _worked(cells, variant, result.variant or "", solutions.left_out)
            for answer in variant.key.questions if match.same_data else ():
                known[label][answer].value = _right_value(variant.key, answer)
        return known[label]

    solutions = Solutions(digest_of([framework_digest(), course.source(name).read_bytes()]), of)
    return solutions


def _edition(keys: KeyCache, folder: ResultsFolder, result: Result) -> Match:
    notebook = stored_notebook(folder, result)
    identity = notebook.identity() if notebook else None
    if not (notebook and identity and identity.variant in keys.handouts):
        raise StatgradeError("its copy in notebooks/ is missing. Grade its submission again.")
    return match_edition(notebook, identity.edition, keys.editions(identity.variant))


def _right_value(key: AnswerKey, name: str) -> str:
    """Empty unless one value is right. A function's results would show the hidden inputs."""
    question = key.questions[name]
    kind = question.kind
    if kind.reads != "value" or kind.is_open or kind.is_drawn or key.graph.rests_on_chance(name):
        return ""
    value = normalise(key.example(question, question.reference, {}))
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_string(max_rows=30, float_format="{:.6g}".format)
    return quoted(value) if isinstance(value, str) else show(value)


def _worked(
    source: list[StrippedCell], variant: Variant, name: str, left_out: set[str]
) -> dict[str, Solution]:
    """The source may have moved on to another question, whose solution is not for this class."""
    key, handout = variant.key, variant.handout
    cells = fill_in(source, key.activity, name, dict(key.given), handout.edition)
    blank = without_checks(cells)[0] if handout.exam else cells
    today = Notebook(tuple(Cell(cell.is_code, cell.blank) for cell in blank if cell.blank))
    trace = Trace()
    for number, cell in enumerate(cells):
        for place, statement in enumerate(split_cell(cell.solved) if cell.is_code else ()):
            trace.record((number, place), statement, None)
    own_code = partial(OwnCode, trace, answers=list(key.questions))
    found = {answer: Solution() for answer in key.activity.items}
    for answer, prompt in prompts_in(today, found).items():
        if prompt.text.split() != handout.prompt(answer).text.split():
            left_out.add(answer)
        elif question := key.questions.get(answer):
            is_plot = question.kind.reads == "figure"
            used = {step.cell for step in own_code(answer, answer in trace.at_check, is_plot).steps}
            solved = (c.solved for n, c in enumerate(cells) if n in used and c.solved != c.blank)
            found[answer].code = "\n\n".join(solved)
        else:
            texts = (c.solved for c in cells if answer in labelled(Cell(False, c.blank)))
            found[answer].model_answer = LABEL.split(next(texts, ""))[-1].strip()
    return found
