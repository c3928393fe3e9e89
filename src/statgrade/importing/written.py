"""Turns a question that a person marks into a written answer."""

import ast
import re

from statgrade.collect.pictures import ADDRESS
from statgrade.grading.prompts import label
from statgrade.importing.draft import Draft, Question
from statgrade.importing.options import Answer
from statgrade.importing.solutions import solution_of

_TITLE = re.compile(r"(<strong>|<b>|\*\*)?\bSOLUTION\b:?(</strong>|</b>|\*\*)?:?|</?div\b[^>]*>")


def written_answer(question: Question, name: str, draft: Draft) -> Answer:
    """Add the cell in which students write, with the model answer between markers."""
    model = re.sub(r"(?s)<!--.*?-->", "", _TITLE.sub("", question.model_answer)).strip()
    rubric = question.mark_scheme or f"Compare with the model answer: {ADDRESS.sub('', model)}"
    code = "\n".join(ast.unparse(one) for cell in question.code for one in solution_of(cell))
    if not model and code:
        question.end.add("Paste your code below, to be marked by hand.", is_code=False)
        model = "The code is in the solution above."
        rubric = question.mark_scheme or f"Compare with the solution:\n{code}"
        draft.note(
            question.end.number,
            f"The code of {question.name} gives nothing to compare, so students are asked to "
            "paste it as a written answer. Or check a value or plot that it makes.",
        )
    elif not model:
        model = "Answers will vary."
        rubric = question.mark_scheme or "Give the points for a sound answer to the question."
        draft.note(question.end.number, f"`{name}` had no model answer. Write one.")
    if not question.points:
        draft.note(question.end.number, f"The written answer `{name}` has no points.")
    block = f"<!-- BEGIN SOLUTION -->\n{model}\n<!-- END SOLUTION -->"
    question.end.add(f"{label(name)}\n\n{block}", is_code=False)
    options = {"rubric": "\n    ".join(map(repr, rubric.splitlines(keepends=True)))}
    return Answer(name, name, question.end, points=question.points, options=options)
