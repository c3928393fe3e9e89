"""Which answers depend on which, read from the references themselves."""

import dis
import inspect
from collections.abc import Collection
from functools import cache

from statgrade.author.activity import Activity
from statgrade.author.questions import AnyQuestion, Code, Question, parameters, where
from statgrade.errors import GraderError
from statgrade.inspection.functions import globals_used


@cache
def _called(code: Code) -> frozenset[str]:
    """The questions that `code` calls, directly or through its module's helpers."""
    return frozenset(v.name for v in globals_used(code).values() if isinstance(v, Question))


@cache
def reads_rng(code: Code) -> bool:
    """Whether it draws random numbers itself, and does not just build on earlier answers."""
    used = (one.argval for one in dis.get_instructions(inspect.unwrap(code)))
    return any(name == "rng" or (isinstance(name, tuple) and "rng" in name) for name in used)


def _with_steps(activity: Activity) -> dict[str, AnyQuestion]:
    """The questions that are asked, and the others that their references compute on the way."""
    every = {
        n: q for n, q in (activity.items | activity.unasked).items() if isinstance(q, Question)
    }
    pending, wanted = list(activity.questions), set()
    while pending:
        if (name := pending.pop()) in every and name not in wanted:
            wanted.add(name)
            for code in every[name].all_code:
                pending += [*_called(code), *(() if every[name].is_code else parameters(code))]
    return {name: every[name] for name in activity.order if name in wanted}


class Graph:
    def __init__(self, activity: Activity, given: Collection[str]) -> None:
        self.asked = activity.questions
        self.questions = _with_steps(activity)
        self._needs: dict[str, list[str]] = {}
        for name, question in self.questions.items():
            versions = (question.reference, *question.accepted, *question.alternatives)
            for code in question.all_code:
                self._validate(question, code, given)
            needed = {need for code in versions for need in self.needs_of(question, code)}
            self._needs[name] = [other for other in self.questions if other in needed]

    def needs(self, name: str) -> list[str]:
        """Every earlier answer that some correct solution of this one builds on."""
        return [need for need in self._needs[name] if need in self.asked]

    def drawn_behind(self, name: str) -> list[str]:
        """The earlier random values that it builds on, whether they are asked for or not."""
        return [need for need in self._needs[name] if self.questions[need].kind.is_drawn]

    def rests_on_chance(self, name: str) -> bool:
        question = self.questions[name]
        draws = not question.is_code and "rng" in parameters(question.reference)
        return draws or question.kind.is_drawn or bool(self.drawn_behind(name))

    def consults(self, name: str) -> set[str]:
        """Every answer that can bear on this one's mark or hint, through its mistakes too."""
        question = self.questions[name]
        used = {other for code in question.all_code for other in self.needs_of(question, code)}
        return used & self.asked.keys()

    def uses(self, question: AnyQuestion, code: Code) -> set[str]:
        named = () if question.is_code else parameters(code)
        used = _called(code) | (self.questions.keys() & set(named))
        return set(used - {question.name})

    def needs_of(self, question: AnyQuestion, code: Code) -> set[str]:
        used = self.uses(question, code) & self._needs.keys()
        return used.union(*(self._needs[name] for name in used))

    def routes(self, question: AnyQuestion) -> list[Code]:
        """The correct solutions that differ in their result or in what they build on."""
        routes = [question.reference, *question.accepted]
        seen = [self.uses(question, question.reference)]
        for code in question.alternatives:
            if self.uses(question, code) not in [set(), *seen]:
                seen.append(self.uses(question, code))
                routes.append(code)
        return routes

    def _validate(self, question: AnyQuestion, code: Code, given: Collection[str]) -> None:
        for name in () if question.is_code else parameters(code):
            if name == "rng" and (question.kind.is_drawn or question.kind.reads == "figure"):
                continue
            if name not in given and name not in self._needs:
                raise GraderError(
                    f"{where(code)}: {code.__name__} takes {name!r}, which is neither given nor "
                    "an earlier answer (after adding a given, run `statgrade build`)"
                )
