"""Simulated submissions: right in different ways, mistaken, blank and messy."""

import random
from collections.abc import Iterator

from statgrade.author.questions import AnyQuestion, Code
from statgrade.build.notebooks import notebook_bytes
from statgrade.build.variants import Compiled
from statgrade.demo.pasting import as_answer
from statgrade.inspection.statements import split_cell

Cells = list[tuple[bool, str]]
_MESS = (
    "from google.colab import drive\ndrive.mount('/content/drive')",
    "%pip install seaborn\n%matplotlib inline",
    "name = input('Your name: ')",
    "notes = open('C:/Users/me/Desktop/notes.txt').read()",
    "print('trying something out'",
)


def _retype(cells: Cells, compiled: Compiled, question: AnyQuestion, code: Code) -> None:
    for place, (is_code, text) in enumerate(cells):
        statements = split_cell(text) if is_code else []
        if any(question.name in statement.binds for statement in statements):
            kept = [s.source for s in statements if s.binds != [question.name]]
            answer = as_answer(compiled.key, question, code)
            cells[place] = True, "\n".join([*kept, answer])
            return


def solve(compiled: Compiled, rng: random.Random, mistakes: int = 0) -> Cells:
    """The solved notebook, with other correct solutions and so many known mistakes put in."""
    key, cells = compiled.key, compiled.solved
    typed = [q for q in key.questions.values() if q.kind.reads != "figure"]
    # As in a real class, a question's first-listed mistakes are its commonest.
    slips = [(q, m.code, q.points / rank**2) for q in typed for rank, m in enumerate(q.mistakes, 1)]
    slips = [
        s
        for s in slips
        if s[0].kind.is_computed or key.run(s[0], s[1], {}) != key.expected(s[0].name)
    ]
    chosen = {q: rng.choice(q.alternatives) for q in typed if q.alternatives and rng.random() < 0.6}
    if mistakes and slips:
        picks = rng.choices(slips, [weight for _, _, weight in slips], k=mistakes)
        chosen |= {question: code for question, code, _ in picks}
    for question, code in chosen.items():
        _retype(cells, compiled, question, code)
    return cells


def _messy(cells: Cells, rng: random.Random) -> Cells:
    for text in rng.sample(_MESS, 2):
        cells.insert(rng.randrange(2, len(cells)), (True, text))
    copied = rng.randrange(2, len(cells))
    return [*cells[:copied], cells[copied], *cells[copied:]]


def labelled(cells: Cells, student: str) -> bytes:
    note = f"*Simulated submission {student}: made by a program, and no student's work.*"
    return notebook_bytes([cells[0], (False, note), *cells[1:]])


def simulate_class(variants: list[Compiled], size: int) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file."""
    rng = random.Random(0)
    kinds = ["mistaken", "right", "mistaken", "messy", "mistaken", "right", "unfinished"] * size
    for number, kind in enumerate([*kinds[: size - 2], "blank", "damaged"], 1):
        student, compiled = f"simulated-{number:02}-{kind}", variants[number % len(variants)]
        cells = solve(compiled, rng, rng.randint(2, 4) if kind == "mistaken" else 0)
        if kind == "messy":
            cells = _messy(cells, rng)
        elif kind in ("unfinished", "blank"):
            share = rng.uniform(0.5, 0.8)
            reached = int(len(cells) * share) if kind == "unfinished" else 0
            cells = cells[:reached] + compiled.blank[reached:]
        content = labelled(cells, student)
        yield f"{student}.ipynb", content[: len(content) // 2] if kind == "damaged" else content
