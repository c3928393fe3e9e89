"""Nothing that students get holds a solution, a hidden value or a digest of one."""

import base64
import io
import json
import re
import zipfile

import numpy as np
import pytest
from support import ACTIVITIES, Notebook, grade

from statgrade.build.variants import Compiler
from statgrade.compare.equality import matches
from statgrade.compare.forms import is_text, numbers
from statgrade.course import Course
from statgrade.inspection.plain import to_plain
from statgrade.student.data_files import files_listed
from statgrade.student.files import read_checks

NUMBER = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")


def texts(name, content):
    """A file's text, and that of everything packed inside it."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from texts(member, archive.read(member))
    elif name.endswith(".ipynb"):
        document = json.loads(content)
        assert not any(cell.get("outputs") for cell in document["cells"])
        text = "\n".join("".join(cell["source"]) for cell in document["cells"])
        for packed in re.findall(r'_unpack_statgrade\("(.*)"\)', text):
            text = text.replace(packed, "")
            yield from texts("packed.zip", base64.b64decode(packed))
        yield name, text
    else:
        yield name, content.decode()


def secrets_of(compiled):
    key = compiled.key
    handed_out = "\n".join(cell.blank for cell in compiled.cells)
    code = (line.strip() for cell in compiled.cells for line in cell.solved.split("\n"))
    # Short lines, such as `return total`, turn up anywhere.
    yield from (line for line in code if len(line) > 30 and line not in handed_out)
    yield key.shared.seed
    for item in key.activity.items.values():
        if hasattr(item, "rubric"):
            yield item.rubric
        elif item.is_code:
            yield from (
                json.dumps(to_plain(x), separators=",:") for x in key.inputs(item, "hidden")
            )
        elif item.kind.name == "choice":
            yield from (mistake.hint for mistake in item.mistakes)


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_no_student_file_holds_a_secret(built, activity):
    for compiled in Compiler(Course.find(built), activity).sections():
        folder, key = built / "assignments" / activity / compiled.variant, compiled.key
        paths = [*folder.iterdir(), *built.glob(f"dist/students/{activity}-{compiled.variant}.*")]
        files = {text: name for path in paths for name, text in texts(path.name, path.read_bytes())}
        assert len(paths) == 5 + len(files_listed(folder))
        everything = "\n".join(files)
        assert [secret for secret in secrets_of(compiled) if secret in everything] == []
        # The digits of a float such as 8.333333333333333e-08 are no digest.
        assert re.findall(r"\b(?=\d*[a-f])[0-9a-f]{16,}\b(?![-+]\d)", everything) == [], "a digest"

        values = [q for q in key.questions.values() if q.kind.reads == "value"]
        checks = {check.name: check for check in read_checks(folder).items}
        assert [q.name for q in values if checks[q.name].examples and not q.practice] == []
        public = " ".join(text for text, name in files.items() if name != "data.json")
        # Among thousands of numbers, one with few digits would match by chance.
        long = {
            float(n) for n in NUMBER.findall(public) if len(n.strip("-0.").replace(".", "")) > 5
        }
        for question in values:
            expected = key.expected(question.name)
            if isinstance(expected, float | np.ndarray) and not is_text(expected):
                for value in numbers(expected).ravel()[:20].tolist():
                    near = [n for n in long if abs(n - value) < 1e-6 * abs(value)]
                    assert not any(matches(n, value, question.kind.form) for n in near), (
                        question.name
                    )


def test_feedback_holds_no_expected_value_or_rubric(tiny, tmp_path):
    compiled = Compiler(Course.find(tiny), "tiny").sections()[0]
    wrong = Notebook.read(tiny / "assignments/tiny/A1/tiny.ipynb").answer(
        spread="def spread(x):\n    return x[0]", mean="mean = 1.5", share_high="share_high = 0.9"
    )
    grade(tiny, tmp_path, {"wrong": wrong})
    page = (tmp_path / "out/feedback/wrong.html").read_text("utf-8")
    key = compiled.key
    hidden = [
        ", ".join(f"{v:g}" for v in x[:3]) for (x,) in key.inputs(key.questions["spread"], "hidden")
    ]
    values = [f"{key.expected(name):.4g}" for name in ("mean", "sd", "se", "share_high")]
    assert "but should give" in page
    assert [secret for secret in (*secrets_of(compiled), *hidden, *values) if secret in page] == []
