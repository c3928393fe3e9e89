"""Decides how an answer is to be judged: by the solution's value, as a choice, or by its test."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from statgrade.importing.conditions import about, offered
from statgrade.importing.draft import Cell, Test
from statgrade.importing.staff_code import examples_option, held_back_option, test_option
from statgrade.importing.syntax import NOT_LITERAL, literal, walk

_FREE_CHOICE = re.compile(
    r"\b(any (?!of the (foll|above))|of your (own )?cho|your own|you (like|want|wish)|up to you"
    r"|at (least|most)|add (one|another)|(choose|pick) (a|an|some|two|three)\b|make up|find an? )",
    re.I,
)
_ITEM = re.compile(r"(?m)^[\s>*_-]*\(?([A-Za-z]|\d{1,2})[.):][*_)]*\s")
_ASKS_TO_PICK = re.compile(
    r"\b(which|choose|select|options?|choices?|following|statements?|correspond\w*)\b", re.I
)
_SORTED = re.compile(r"\b(sort(ed)?|(a|de)scending|(in|de)creasing order)\b", re.I)


@dataclass(eq=False)
class Answer:
    name: str  # in `check`
    variable: str  # in the solution and the tests
    end: Cell  # its check follows this cell
    prompt: str = ""
    made_by: ast.stmt | None = None
    earlier: list[ast.stmt] = field(default_factory=list)  # what earlier tests have set up
    tests: list[tuple[Test, float, list[ast.stmt]]] = field(default_factory=list)
    points: float = 0.0
    options: dict[str, str] = field(default_factory=dict)
    staff_code: str = ""
    copy: str = ""  # the line that sets `name`, if it is not `variable`

    @property
    def is_function(self) -> bool:
        is_lambda = isinstance(getattr(self.made_by, "value", None), ast.Lambda)
        return is_lambda or isinstance(self.made_by, ast.FunctionDef)

    @property
    def statements(self) -> list[ast.stmt]:
        return [statement for _, _, statements in self.tests for statement in statements]


def leaves_a_choice(prompt: str) -> bool:
    """Whether the words suggest that students may differ in what they do."""
    return bool(_FREE_CHOICE.search(prompt))


def choose_options(answer: Answer) -> str:
    """Fill in its options. Return what the author should know of the decision, if anything."""
    name, statements = answer.variable, answer.statements
    if answer.made_by and answer.is_function:
        value, answer.staff_code = examples_option(answer.made_by, name, statements, answer.earlier)
        answer.options |= {"examples": value} if value else {}
        if any(map(_expects_error, walk(statements))):
            return f"A test expected `{name}` to raise an error. That is no longer checked."
        return ""
    answer.options, answer.staff_code = held_back_option(name, statements, answer.earlier)
    if answer.options:
        return f"`{name}` is judged by its score on the test's rows. See that the bar is right."
    holds = {hold for _, _, own in answer.tests for _, hold in about(name, own)}
    is_named = isinstance(answer.made_by, ast.Assign) and ast.unparse(answer.made_by.targets[0])
    value = literal(answer.made_by.value) if is_named == name else NOT_LITERAL  # type: ignore[union-attr]
    is_typed, is_free = value is not NOT_LITERAL, leaves_a_choice(answer.prompt)
    if is_typed and _as_choice(answer, value, "exact" in holds):
        return f"`{name}` is now a choice among {answer.options['options']}. Are those all?"
    if "exact" in holds or ("near" in holds and not is_typed) or not holds:
        if _SORTED.search(answer.prompt) and _sorts_rows(answer.made_by):
            answer.options["ordered"] = "True"
        return ""
    is_bounded = holds != {"form"}
    if is_free + is_typed + is_bounded >= 2:  # any one alone is usual with a single right value
        _keep_test(answer)
        return (
            f"Its tests accept many values of `{name}`, so they are kept as `test=`. Delete that "
            "if only the solution's value is right."
        )
    return (
        f"The tests of `{name}` were loose. It now has to agree with the solution, within chance "
        "if it is random. Add `test=` if other values are right too."
    )


def _expects_error(node: ast.AST) -> bool:
    name = getattr(node, "id", "") or getattr(node, "attr", "")
    return isinstance(node, ast.Try) or "raises" in name.lower()


def _sorts_rows(statement: ast.stmt | None) -> bool:
    return bool(statement and re.search(r"\.(sort_values|nlargest)\(", ast.unparse(statement)))


def _keep_test(answer: Answer) -> None:
    tests = []
    for _, points, statements in answer.tests:
        if judging := about(answer.variable, statements):
            counts = any(
                hold != "form" for _, hold in judging
            )  # the right form alone earns nothing
            tests.append((points if counts else 0, statements, [one for one, _ in judging]))
    answer.options["test"], answer.staff_code = test_option(answer.variable, tests, answer.earlier)


def _as_choice(answer: Answer, value: Any, is_exact: bool) -> bool:
    """Make it a choice if the prompt or a public test lists options, and only one pick is right."""
    several = isinstance(value, list | tuple | set)
    picks = list(value) if several else [value]
    if not picks or not all(isinstance(pick, str | int) for pick in picks):
        return False
    lists = [
        (test, found)
        for test, _, statements in answer.tests
        for statement in statements
        if isinstance(statement, ast.Assert) and (found := offered(statement.test, answer.variable))
    ]
    in_prompt = _listed_options(answer.prompt, picks)
    shown = [found for test, found in lists if is_exact or not test.is_hidden]
    widest = max(shown, key=len) if shown else in_prompt
    options = [str(option) for option in dict.fromkeys(widest)]
    if isinstance(value, bool):
        return False  # true or false needs no options
    accepted = min((found for _, found in lists), key=len, default=options)
    is_narrowed = len(accepted) < max(len(options), len(in_prompt)) and not is_exact
    if is_narrowed or len(options) < 2 or not set(map(str, picks)) <= set(options):
        return False
    if several and (len(set(picks)) < len(picks) or picks != sorted(picks, key=str)):
        return False  # it is a ranking, or one pick for each of several parts
    if several and re.search(r"\b(order|rank\w*|respectively)\b", answer.prompt, re.I):
        return False
    answer.options["options"] = repr(options)
    answer.options |= {"several": "True"} if several else {}
    return True


def _listed_options(prompt: str, picks: list[Any]) -> list[str]:
    """The labels of the prompt's last list, in the style of the solution's picks."""
    if not _ASKS_TO_PICK.search(prompt):
        return []
    labels = _ITEM.findall(prompt)
    starts = [place for place, label in enumerate(labels) if label in ("1", "a", "A")]
    if set(labels) == {"1"}:  # Markdown numbers these itself
        starts = [0]
    count = len(labels) - starts[-1] if starts else prompt.rpartition("<ol")[2].count("<li")
    first = str(picks[0])
    if first.isdigit():
        is_numbered = not starts or labels[starts[-1]] == "1"
        return [str(number) for number in range(1, count + 1) if is_numbered]
    origin = ord("A" if first.isupper() else "a")
    return [chr(origin + place) for place in range(min(count, 26))]
