"""A written answer reaches the marker whole, however it was typed or pasted."""

import base64
import io
import json
import random

import nbformat
import pytest
from PIL import Image
from support import Notebook, grade, solved

from statgrade.author.questions import WrittenQuestion
from statgrade.collect.notebook import read_notebook
from statgrade.grading.written import MAX_PICTURES, find_written, written_answer
from statgrade.kinds import Written

MODEL = "Errors in opposite directions cancel in an average."
LABEL = "**Your answer** (`why`):\n\n"
FORMULAS = "se = sd / sqrt(n)\n$$\n\\sigma/\\sqrt{n}\n$$\n1. So:\n   - it shrinks"


def picture(kind="PNG", side=4):
    buffer = io.BytesIO()
    pixels = random.Random(0).randbytes(side * side)
    Image.frombytes("L", (side, side), pixels).save(buffer, kind)
    return base64.b64encode(buffer.getvalue()).decode()


def address(kind="PNG", side=4):
    return f"data:image/{kind.lower()};base64,{picture(kind, side)}"


def answering(tiny, source, kind="markdown", **stored):
    notebook = solved(tiny)
    notebook.cells[notebook.find(MODEL)].update(cell_type=kind, source=source, **stored)
    return notebook


def marked(tiny, notebook):
    """What the marker sees, which is the same when read back from the output folder."""
    handout = read_notebook((tiny / "assignments/tiny/A1/tiny.ipynb").read_bytes())
    item = WrittenQuestion("why", 2, "", Written(), "")
    read = read_notebook(notebook.bytes())
    nbformat.validate(read.document())
    again = read_notebook(json.dumps(read.document()).encode())
    assert [(cell, cell.ran) for cell in again.cells] == [(cell, cell.ran) for cell in read.cells]
    answer = written_answer(item, read, handout)
    return answer.text, answer.pasted


@pytest.mark.parametrize(
    ("shown", "name"),
    [
        ("![image.png](attachment:image.png)", "image.png"),
        ("![](attachment:Shot%20(2).png)", "Shot (2).png"),
        ('![a](attachment:Shot (2).png "title")', "Shot (2).png"),
        ('<img src="attachment:a.png" width="300">', "a.png"),
    ],
)
def test_an_attached_picture_reaches_the_marker(tiny, shown, name):
    stored = {name[:-1]: {"image/gif": picture("GIF")}, name: {"image/png": [picture(), "\n"]}}
    notebook = answering(tiny, f"{LABEL}See {shown} (above).", attachments=stored)
    assert marked(tiny, notebook) == ("See [picture 1] (above).", [address()])


@pytest.mark.parametrize("cell", ["markdown", "code", "raw"])
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF"])
def test_an_inline_picture_takes_no_room_from_the_text(tiny, kind, cell):
    notebook = answering(tiny, f"{LABEL}![image.png]({address(kind, 300)})\n{MODEL}", cell)
    assert marked(tiny, notebook) == (f"[picture 1]\n{MODEL}", [address(kind, 300)])


def test_only_real_pictures_are_passed_on_and_only_so_many(tiny):
    script = base64.b64encode(b"<svg onload='alert(1)'/>").decode()
    fakes = [f"data:image/svg+xml;base64,{script}", f"data:image/png;base64,{script}"]
    shown = [*fakes, address()[:60], address(side=3300), *[address()] * 20]
    text, pasted = marked(tiny, answering(tiny, LABEL + "".join(f"![]({a})" for a in shown)))
    assert pasted == [address()] * MAX_PICTURES
    assert (text.count("not a PNG"), text.count("no room")) == (3, 9)


@pytest.mark.parametrize("kind", ["code", "raw"])
@pytest.mark.parametrize("label", [LABEL, ""])
@pytest.mark.parametrize(
    "text", [FORMULAS, "se = sd / n**0.5", "Cancellation", "因为误差相互抵消。"]
)
def test_an_answer_in_a_cell_of_another_type_is_whole(tiny, kind, label, text):
    assert marked(tiny, answering(tiny, label + text, kind)) == (text, [])


def test_a_sentence_that_is_given_a_name_in_a_code_cell_counts(tiny):
    notebook = answering(tiny, LABEL + "*Type your answer here.*").insert(-2, f"why = {MODEL!r}")
    assert MODEL in marked(tiny, notebook)[0]


def test_further_cells_count_unless_they_are_programs(tiny):
    notebook = answering(tiny, LABEL + "*Type your answer here.*")
    notebook.insert(-2, FORMULAS).insert(-2, "scratch = 1 + 1").insert(-2, "# se = sd/10\n# so")
    assert marked(tiny, notebook) == (f"{FORMULAS}\n\nse = sd/10\nso", [])


def test_the_output_folder_keeps_pictures_and_which_cells_ran(tiny, tmp_path):
    stored = {"a.png": {"image/png": picture()}}
    notebook = answering(tiny, LABEL + "![](attachment:a.png)", attachments=stored)
    notebook.cells[1]["execution_count"] = 4
    notebook.cells[2]["outputs"] = [{"output_type": "error", "ename": "NameError"}]
    result = grade(tiny, tmp_path, {"ann": notebook})["ann"]
    assert result["by_name"]["why"]["pasted"] == [address()]
    kept = read_notebook((tmp_path / "out/notebooks/ann.ipynb").read_bytes())
    assert [cell.ran for cell in kept.cells[1:4]] == ["ok", "NameError", None]
    assert kept == read_notebook(notebook.bytes())


def test_a_short_heading_after_the_answer_is_no_part_of_it():
    def notebook(answer):
        text = f"--- text\nWhy does it shrink?\n--- text\n{LABEL}{answer}\n--- text\n## Part 2"
        return read_notebook(Notebook.from_text(text).bytes())

    handout = notebook("*Type your answer here.*")
    assert find_written("why", handout, handout) == ""
    assert find_written("why", notebook(MODEL), handout) == MODEL
