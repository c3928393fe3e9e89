"""Packs a right answer, for a child that is to use it in the place of the student's own."""

import io
import sys
from functools import cache
from typing import Any

from statgrade.author.questions import AnyQuestion, Question


@cache
def packed_reference(question: AnyQuestion) -> bytes:
    """The function with the helpers and earlier references that it calls, and no other code."""
    import cloudpickle

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, Question):
                return next, (iter([value.reference]),)
            return super().reducer_override(value)

    module, packed = sys.modules[question.reference.__module__], io.BytesIO()
    cloudpickle.register_pickle_by_value(module)  # a child cannot import the grader
    Packer(packed).dump(question.reference)
    return packed.getvalue()
