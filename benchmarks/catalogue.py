"""Measures how many mistakes the catalogue of slips explains, and after how many edits.

    python benchmarks/catalogue.py [--simulations] [--verbose] [ACTIVITY...]

It counts three things: the graders' known mistakes that an edit mends; those that an edit of the
reference reproduces; and the wrong entries of tests/classes that an edit mends. Choices and plots
are left out, and so are simulations, which are slow, unless they are asked for.
"""

import argparse
import ast
import io
import re
import resource
import signal
import warnings
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median, quantiles
from types import FunctionType, SimpleNamespace

import numpy as np
import pandas as pd
import tomli

from statgrade.author.questions import Question, bare_definition
from statgrade.build.variants import Compiler
from statgrade.catalogue import Scope, edits
from statgrade.course import Course
from statgrade.inspection.namespace import LocalAnswers

ROOT = Path(__file__).resolve().parents[1]
TRIES = 400
KINDS = {
    "number": (int, float, np.number),
    "array": (np.ndarray, list, tuple, pd.Series),
    "table": pd.DataFrame,
    "function": (FunctionType, Question),
    "other": object,
}


class TooSlow(KeyboardInterrupt):
    """An edit made the code run on. Calls to students' functions let only this kind through."""


def too_slow(*_):
    raise TooSlow


def scope_of(namespace):
    variables = {
        name: next(kind for kind, types in KINDS.items() if isinstance(value, types))
        for name, value in namespace.items()
        if not name.startswith("_")
    }
    tables = [value for value in namespace.values() if isinstance(value, pd.DataFrame)]
    return Scope(variables, list(dict.fromkeys(str(c) for table in tables for c in table)))


def agrees(sources, namespace, question, cases, results):
    """Which of these results the statements give."""
    namespace = dict(namespace)
    signal.setitimer(signal.ITIMER_PROF, 3 if question.kind.is_random else 0.3)
    try:
        exec("\n".join(sources), namespace)
        found = question.kind.observe(question.name, LocalAnswers(namespace), cases)
        return [n for n, result in results.items() if question.kind.accepts(found, result, cases)]
    except (Exception, TooSlow):
        return []
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def first_edits(sources, scope, judge, wanted, only_made=False):
    """For each wanted result, the rank of the first edit that gives it, and that edit."""
    found = {}
    candidates = (edit for edit in edits(sources, scope) if edit.makes or not only_made)
    for rank, edit in enumerate(islice(candidates, TRIES), 1):
        edited = [edit.source if i == edit.statement else s for i, s in enumerate(sources)]
        for name in judge(edited, results={n: r for n, r in wanted.items() if n not in found}):
            found[name] = rank, edit
        if len(found) == len(wanted):
            break
    return found


def as_statements(question, code):
    """An author's function as a student would type it: a value's steps are at the top level."""
    node = bare_definition(code)
    node.name = question.name
    if ast.get_docstring(node):
        del node.body[0]
    if question.is_code:
        return [ast.unparse(node)]
    *steps, last = map(ast.unparse, node.body)
    return [*steps, last.replace("return", f"{question.name} =", 1)]


def known_mistakes(key, question):
    """Rows for the two directions: a table's name, the mistake, its code, and what was found."""
    cases, names = key.cases(question, {}), list(key.questions)
    notebook = deepcopy(dict(key.given))
    for name in names[: names.index(question.name)]:
        earlier = key.questions[name]
        if earlier.kind.reads != "figure":
            notebook[name] = earlier if earlier.is_code else deepcopy(key.expected(name))
    namespace = question.reference.__globals__ | notebook
    for name, hidden in key.graph.questions.items():
        if name not in key.questions and not hidden.is_code:
            namespace[name] = key.run(hidden, hidden.reference, {})
    judge = partial(agrees, namespace=namespace, question=question, cases=cases)
    scope, right = scope_of(notebook), {"right": cases.right}
    results = {m.name: key.run(question, m.code, {}) for m in question.mistakes}
    made = first_edits(as_statements(question, question.reference), scope, judge, results, True)
    for mistake in question.mistakes:
        sources = as_statements(question, mistake.code)
        mended = first_edits(sources, scope, judge, right).get("right")
        yield "known, mended", mistake.name, sources, mended
        yield "known, reproduced", mistake.name, sources, made.get(mistake.name)


def statements_of(cell):
    with suppress(SyntaxError):
        return [ast.get_source_segment(cell, node) for node in ast.parse(cell).body]
    return []


def namespaces(compiled):
    """The solved notebook's variables, just before each answer."""
    namespace, before = {"given": SimpleNamespace(**deepcopy(dict(compiled.key.given)))}, {}
    for text in (text for is_code, text in compiled.solved if is_code):
        earlier = dict(namespace)
        for source in statements_of(text):
            if not re.search(r"\b(check|statgrade|ax|axes|fig)\b|plt\.", source):
                with suppress(Exception):
                    exec(source, namespace)
        before |= dict.fromkeys(namespace.keys() - earlier.keys(), earlier)
    return before


def class_mistakes(compiled, questions):
    before, key = namespaces(compiled), compiled.key
    for path in sorted((ROOT / "tests/classes").glob(f"{key.activity.name}*.toml")):
        for entry in tomli.loads(path.read_text("utf-8"))["wrong"]:
            name = next((n for n in entry["loses"] if n in entry["cells"] and n in questions), None)
            if name and "base" not in entry and entry.get("section", "A1") == compiled.variant:
                question, sources = questions[name], statements_of(entry["cells"][name])
                cases = key.cases(question, {})
                judge = partial(agrees, namespace=before[name], question=question, cases=cases)
                found = first_edits(sources, scope_of(before[name]), judge, {"": cases.right})
                yield "classes, mended", entry["name"], sources, found.get("")


def rows_of(activity, simulations):
    for place, compiled in enumerate(Compiler(Course.find(ROOT), activity).sections()):
        questions = {
            name: q
            for name, q in compiled.key.questions.items()
            if (q.is_code or q.is_calculated) and (simulations or not q.kind.is_random)
        }
        for question in questions.values() if place == 0 else ():
            yield from known_mistakes(compiled.key, question)
        yield from class_mistakes(compiled, questions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("activities", nargs="*")
    parser.add_argument("--simulations", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="list each mistake and its edit")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, too_slow)
    resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
    ranks = defaultdict(list)
    for activity in options.activities or sorted(p.stem for p in ROOT.glob("graders/[a-z]*.py")):
        with redirect_stdout(io.StringIO()):
            rows = list(rows_of(activity, options.simulations))
        for table, name, sources, found in rows:
            ranks[table].append(found[0] if found else None)
            if options.verbose and found:
                rank, edit = found
                slip = edit.makes if "reproduced" in table else edit.mends
                print(f"{table}: {name}: {slip.name} ({rank}) {edit.label}", flush=True)
            elif options.verbose:
                print(f"{table}: {name}: NONE {' '.join('; '.join(sources).split())}", flush=True)
    for table, every in ranks.items():
        found = [rank for rank in every if rank]
        print(
            f"{table}: {len(found)} of {len(every)} ({len(found) / len(every):.0%}); rank of the "
            f"edit: median {median(found):.0f}, 90th percentile {quantiles(found, n=10)[-1]:.0f}"
        )


if __name__ == "__main__":
    main()
