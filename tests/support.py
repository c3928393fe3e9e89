"""Helpers for driving the real command on notebooks made for a test."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
ACTIVITIES = sorted(path.stem for path in (ROOT / "solutions").glob("*.ipynb"))
COMMAND = [sys.executable, "-m", "statgrade"]
# The same command, run as on macOS and Windows.
WITHOUT_FORK = [
    sys.executable,
    "-c",
    "import os, statgrade.cli as c; vars(os).pop('fork', 0); c.main()",
]


def statgrade(*arguments, cwd, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def refusal(*arguments, cwd, **options):
    """The one line with which a command fails."""
    (line,) = statgrade(*arguments, cwd=cwd, status=1, **options).stderr.strip().split("\n")
    return line


def cell(kind, source):
    extra = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": source, **extra}


class Notebook:
    """A notebook to edit as a student would. Each edit returns it, so that edits can be chained."""

    def __init__(self, cells):
        self.cells = [cell(c["cell_type"], "".join(c["source"])) for c in cells]

    @classmethod
    def read(cls, path):
        return cls(json.loads(Path(path).read_bytes())["cells"])

    @classmethod
    def from_text(cls, text):
        """Cells separated by lines that read `--- code` or `--- text`."""
        parts = re.split(r"^--- (code|text)\n", text, flags=re.MULTILINE)[1:]
        kinds = ["code" if kind == "code" else "markdown" for kind in parts[::2]]
        return cls(map(cell, kinds, (source.rstrip() for source in parts[1::2])))

    def find(self, text):
        places = [i for i, c in enumerate(self.cells) if text in c["source"]]
        assert places, f"no cell holds {text!r}"
        return places[0]

    def place_of(self, name):
        """The first code cell that defines `name`."""
        defines = re.compile(rf"^(def {name}\(|(\w+, )*{name}(, \w+)* = )", re.MULTILINE)
        code = [i for i, c in enumerate(self.cells) if c["cell_type"] == "code"]
        places = [i for i in code if defines.search(self.cells[i]["source"])]
        assert places, f"no cell defines {name}"
        return places[0]

    def answer(self, **sources):
        """Retype the whole cell of each named answer."""
        places = {name: self.place_of(name) for name in sources}
        for name, source in sources.items():
            self.cells[places[name]]["source"] = source
        return self

    def replace(self, old, new):
        place = self.find(old)
        self.cells[place]["source"] = self.cells[place]["source"].replace(old, new)
        return self

    def insert(self, place, source, kind="code"):
        self.cells.insert(place, cell(kind, source))
        return self

    def before(self, name, source):
        return self.insert(self.place_of(name), source)

    def append(self, source, kind="code"):
        return self.insert(len(self.cells), source, kind)

    def delete(self, text):
        del self.cells[self.find(text)]
        return self

    def document(self):
        kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
        metadata = {"kernelspec": kernel}
        return {"cells": self.cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}

    def bytes(self):
        return json.dumps(self.document(), indent=1, ensure_ascii=False).encode()

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.bytes())
        return path


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tiny_course(folder):
    """An unbuilt course that holds the one small activity."""
    shutil.copytree(ROOT / "tests/tiny/graders", folder / "graders")
    source = Notebook.from_text((ROOT / "tests/tiny/tiny.txt").read_text("utf-8"))
    source.write(folder / "solutions/tiny.ipynb")
    (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "a-private-seed-for-tests"\n')
    return folder


def solved(course, activity="tiny", section="A1"):
    return Notebook.read(course / f"dist/staff/{activity}-{section}.ipynb")


def unzipped_handout(course, activity, folder, section="A1"):
    """Unzip the students' zip in `folder`, and return the folder that this makes."""
    shutil.unpack_archive(course / f"dist/students/{activity}-{section}.zip", folder)
    return folder / f"{activity}-{section}"


def read_results(out):
    results = [json.loads(path.read_bytes()) for path in (out / "results").glob("*.json")]
    for result in results:
        result["by_name"] = {answer["name"]: answer for answer in result["answers"]}
    return {result["student"]: result for result in results}


def grade(course, folder, submissions, *options, activity="tiny"):
    """Grade {student: Notebook} or {file name: bytes} with the real command."""
    for name, content in submissions.items():
        if isinstance(content, Notebook):
            content.write(folder / "in" / f"{name}.ipynb")
        else:
            (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "in" / name).write_bytes(content)
    statgrade("grade", activity, folder / "in", "--out", folder / "out", *options, cwd=course)
    return read_results(folder / "out")


def lost(result):
    """The verdict of each autograded answer that did not get full marks."""
    assert result["status"] == "graded", result["cause"]
    automatic = [answer for answer in result["answers"] if answer["verdict"] != "manual"]
    return {a["name"]: a["verdict"] for a in automatic if a["score"] < a["max"]}


def table(path, key):
    """A CSV file's rows, by one of its columns."""
    with path.open(newline="", encoding="utf-8") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
