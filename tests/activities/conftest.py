from functools import cache

import pytest
from support import ROOT

from statgrade.key.answer_key import AnswerKey, SharedKey
from statgrade.key.loading import compute_given, load_activity


@pytest.fixture(scope="module")
def key():
    """key(activity, section): `.given[name]`, `.expected(name)`, `.questions[name](*arguments)`."""

    @cache
    def load(name, section="A1"):
        grader = ROOT / "graders" / f"{name}.py"
        activity = load_activity(grader)
        return AnswerKey(SharedKey(activity, "tests"), compute_given(activity, section))

    return load
