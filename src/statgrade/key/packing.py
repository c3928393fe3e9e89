"""Packs a right answer, for a child that is to use it in the place of the student's own."""

import io
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from statgrade.author.questions import Question
from statgrade.inspection import streams
from statgrade.key.answer_key import AnswerKey

_FOR_FUNCTIONS = ("drawing_from", "next_seed", "RandomState")


def packed_answer(key: AnswerKey, name: str) -> bytes:
    """A function comes with the helpers and earlier references that it calls, and no other code."""
    if name not in key.packed:
        key.packed[name] = _pack(key, name)
    return key.packed[name]


def _pack(key: AnswerKey, name: str) -> bytes:
    import cloudpickle

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, Question):
                return next, (iter([value.reference]),)
            if isinstance(value, ModuleType) and value.__name__ == "statgrade.author.for_derived":
                return SimpleNamespace, (), {name: getattr(value, name) for name in _FOR_FUNCTIONS}
            return super().reducer_override(value)

    question, packed = key.questions[name], io.BytesIO()
    code = question.reference
    for module in (sys.modules[code.__module__], streams):  # a child cannot import these
        cloudpickle.register_pickle_by_value(module)
    Packer(packed).dump(code if question.is_code else key.example(question, code, {}))
    return packed.getvalue()
