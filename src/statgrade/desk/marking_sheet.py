"""Makes the notebook that formgrader shows for a student, with all their text escaped."""

import base64
import re
from collections.abc import Mapping
from html import escape
from typing import Any

from statgrade.collect.notebook import Notebook
from statgrade.collect.notebook_json import cell_json, notebook_json
from statgrade.report.pages import VERDICTS
from statgrade.results.gradebook_sql import cell_id
from statgrade.results.model import Answer, Result, show_points
from statgrade.results.provenance import digest_of


def escaped(text: str) -> str:
    """Write punctuation as character references, which neither Markdown nor HTML acts on."""
    return re.sub(r"[^\w ,.]|_", lambda match: f"&#{ord(match[0])};", text)


def _block(text: str, style: str = "") -> str:
    return f'<div class="tex2jax_ignore" style="white-space:pre-wrap;{style}">{escaped(text)}</div>'


def _image(name: str, address: str) -> str:
    style = "display:inline-block;border:0;max-width:100%"
    return f'<img alt="{escaped(name)}" style="{style}" src="{escape(address)}">'


def _cell(source: str, answer: Answer | None = None) -> dict[str, Any]:
    """Make a Markdown cell. With an answer, formgrader shows boxes for its score and comment."""
    if answer is None:
        return cell_json("markdown", source)
    nbgrader = {
        "grade": True,
        "solution": True,
        "locked": False,
        "task": False,
        "schema_version": 3,
        "grade_id": cell_id(answer.name),
        "points": answer.max,
    }
    return cell_json("markdown", source, {"nbgrader": nbgrader})


def _written(answer: Answer, prompt: str, rubric: str) -> list[dict[str, Any]]:
    said = _block(answer.text or "(No text was found.)", "font-size:1.1em")
    said += "".join(_image(answer.name, address) for address in answer.pasted)
    guide = _block(f"Rubric: {rubric}", "margin-top:1em;padding:0.6em;background:#f4f4ec")
    body = f"<h4>{escaped(answer.label)}</h4>{said}{guide if rubric else ''}"
    return [_cell(prompt), _cell(body, answer=answer)]


def _automatic(answer: Answer) -> dict[str, Any]:
    points = show_points(answer.auto_score) or "give a score out"
    verdict = f"{VERDICTS[answer.verdict]}: {points} of {answer.max:g}"
    head = f"<b>{escaped(answer.label)}</b> &nbsp; {escaped(verdict)}"
    return _cell(f"<div>{head}</div>{_block(answer.message.replace('`', ''))}", answer=answer)


def marking_sheet(
    result: Result,
    notebook: Notebook | None,
    guides: Mapping[str, tuple[str, str]],
    pictures: Mapping[str, bytes],
) -> dict[str, Any]:
    """Lay out the plots, the written answers, the other answers and then the code.

    `guides` gives each written answer's prompt and rubric.
    """
    images = "".join(
        _image(name, f"data:image/png;base64,{base64.b64encode(picture).decode()}")
        for name, picture in pictures.items()
    )
    cells = []
    if result.staff_flags:
        cells.append(_cell(_block("\n".join(result.staff_flags).replace("`", ""), "color:#a94442")))
    if images:
        cells.append(_cell(f"<div>{images}</div>"))
    written = [a for a in result.answers if a.name in guides or a.is_manual or a.text]
    for answer in written:
        # A prompt in a result may have been read from the student's own notebook.
        cells += _written(answer, *guides.get(answer.name, (_block(answer.prompt), "")))
    cells.append(_cell("## Autograded answers\n\nType a score to override one."))
    cells += [_automatic(answer) for answer in result.answers if answer not in written]
    if notebook:
        code = "\n\n".join(
            source[:5000] for source in notebook.code[:300] if not source.startswith("check")
        )
        cells += [
            _cell("## The student's code"),
            _cell(f'<pre class="tex2jax_ignore">{escaped(code)}</pre>'),
        ]
    elif result.variant:
        cells.append(_cell("The code and plots are not in `notebooks/`. Grade this work again."))
    metadata = {
        "language_info": {"name": "python"},
        "statgrade": sheet_stamp(result, bool(notebook)),
    }
    return notebook_json(cells, metadata)


def sheet_stamp(result: Result, with_code: bool) -> str:
    """Return text that changes whenever the sheet would. Its second word names the submission."""
    shown = [
        repr((a.label, a.verdict, a.auto_score, a.max, a.message, a.text, a.prompt, a.pasted))
        for a in result.answers
    ]
    digest = digest_of([*shown, *result.staff_flags, str(with_code)])
    return f"{result.grader} {result.submission} {digest}"
