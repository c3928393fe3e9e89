"""The numbers that a question's reference and its alternatives pass through."""

import ast
from contextlib import suppress
from copy import deepcopy
from warnings import catch_warnings, simplefilter

import numpy as np

from statgrade.author.questions import AnyQuestion, Code
from statgrade.compare.forms import Floats
from statgrade.inspection.working import DIGEST, PLACE, Notes
from statgrade.key.answer_key import AnswerKey
from statgrade.key.edited_references import definitions_behind

_RUNS = 4


def right_working(key: AnswerKey, question: AnyQuestion) -> Floats:
    """Their digests, one in each row. A function is called on its last hidden input."""
    if question.name not in key.workings:
        tries = range(1, 1 + (_RUNS if question.kind.is_random else 1))
        codes = (question.reference, *question.alternatives)
        # Of a simulation's numbers only the constants tell, and those come up in every run.
        runs = ([_digests(key, question, code, run) for run in tries] for code in codes)
        found = set().union(*(set.intersection(*each) for each in runs))
        # Any code comes to 0, 1 or 2 somewhere.
        telling = sorted(one for one in found if one[0] > 1 or one[1] not in (0, 1, 2))
        key.workings[question.name] = np.reshape(telling, (-1, DIGEST))
    digests: Floats = key.workings[question.name]
    return digests


def _digests(key: AnswerKey, question: AnyQuestion, code: Code, run: int) -> set[tuple[float, ...]]:
    notes, names, definitions = Notes(), dict(code.__globals__), definitions_behind(code)
    with suppress(Exception), catch_warnings():  # what it has noted so far still holds
        simplefilter("ignore")
        notes.run(names, list(map(ast.unparse, definitions)))
        if question.is_code:
            inputs = key.inputs(question, "hidden")
            rng = [np.random.default_rng(run)] * question.kind.is_random
            arguments = [*deepcopy(inputs[-run % len(inputs)]), *rng]
        else:
            arguments = key.arguments(code, {})
        names[definitions[0].name](*arguments)
    return set(map(tuple, notes.rows()[:, PLACE:]))
