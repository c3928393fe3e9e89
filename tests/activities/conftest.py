from functools import cache

import pytest
from support import ROOT

from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.loading import compute_given, load_activity, with_provided


@pytest.fixture(scope="module")
def key():
    """key(activity, section): `.given[name]`, `.expected(name)`, `.questions[name](*arguments)`."""

    @cache
    def load(name, section="A1"):
        grader = ROOT / "graders" / f"{name}.py"
        activity = load_activity(grader if grader.exists() else ROOT / "derived" / grader.name)
        handout = ROOT / "assignments" / name / section
        given = with_provided(activity, compute_given(activity, section), handout)
        return AnswerKey(SharedKey(activity, "tests"), given)

    return load
