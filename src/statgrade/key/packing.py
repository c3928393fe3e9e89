"""Packs a right answer, for a child that is to use it in the place of the student's own."""

import io
import sys
from typing import Any

from statgrade.author.questions import Question
from statgrade.key.answer_key import AnswerKey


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
            return super().reducer_override(value)

    question, packed = key.questions[name], io.BytesIO()
    code = question.reference
    cloudpickle.register_pickle_by_value(sys.modules[code.__module__])  # a child cannot import it
    Packer(packed).dump(code if question.is_code else key.example(question, code, {}))
    return packed.getvalue()
