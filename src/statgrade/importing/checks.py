"""Finds the answers that each question's tests look at, and writes a `check` for each."""

import ast
import re

from statgrade.importing.conditions import statements_of
from statgrade.importing.draft import Cell, Draft, Question, Test
from statgrade.importing.options import Answer, choose_options, leaves_a_choice
from statgrade.importing.solutions import hidden, solution_of, solved
from statgrade.importing.syntax import fresh_name, literal, loads, parse, random_draws, sets, walk
from statgrade.importing.written import written_answer

_RESERVED = {"rng", "check", "given", "activity", "data_files", "sg"}
_DRAWS = re.compile(
    r"\b(plt|sns)\.(?!show|figure|subplots|close|rc|style|set|load_)\w+\("
    r"|\.(plot(\.\w+)?|hist|scatter|barh?|boxplot|imshow|matshow|errorbar|qqplot)\("
)
_LOOKS_AT_PLOT = re.compile(r"\bplt\.(gc[af]|get_fignums)\(")
_MAKES_FIGURE = re.compile(r"\b(subplots?|figure|gca|gcf|add_subplot)\(")
_OF_DATASCIENCE = ("num_rows", "num_columns", "labels", "column", "row")


def add_checks(draft: Draft) -> list[Answer]:
    finder = _Finder(draft)
    has_points = any(question.tests or question.points for question in draft.questions)
    for question in sorted(draft.questions, key=lambda question: question.end.number):
        finder.read(question, has_points)
    for answer in finder.answers:
        if answer.tests and answer.made_by and (remark := choose_options(answer)):
            draft.note(answer.end.number, remark)
        if answer.staff_code:
            answer.end.add(answer.staff_code, is_staffs=True)
    _round_points(finder.answers)
    for end in dict.fromkeys(answer.end for answer in finder.answers):
        own = [answer for answer in finder.answers if answer.end is end]
        copies = [answer.copy for answer in own if answer.copy]
        end.add("\n".join([*copies, *map(_call, own)]))
    return finder.answers


def _call(answer: Answer) -> str:
    options = {"points": f"{answer.points:g}"} | answer.options
    parts = [f'"{answer.name}"', *(f"{key}={value}" for key, value in options.items())]
    line = f"check({', '.join(parts)})"
    return (
        line
        if len(line) <= 100 and "\n" not in line
        else "check(\n" + "".join(f"    {p},\n" for p in parts) + ")"
    )


def _round_points(answers: list[Answer]) -> None:
    """Round to hundredths, and keep the total."""
    exact = given = 0.0
    for answer in answers:
        exact += answer.points
        answer.points = abs(round(exact - given, 2))
        given += answer.points


def _is_drawing(statement: ast.stmt) -> bool:
    is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
    return not is_definition and bool(_DRAWS.search(ast.unparse(statement)))


def _gives_result(statement: ast.stmt) -> bool:
    """False for a class, and for a function that only prints or draws."""
    if isinstance(statement, ast.FunctionDef):
        returns = any(isinstance(node, ast.Return) and node.value for node in ast.walk(statement))
        return returns and not _DRAWS.search(ast.unparse(statement))
    return not isinstance(statement, ast.ClassDef | ast.Import | ast.ImportFrom)


class _Finder:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.answers = draft, list[Answer]()
        self.code = [(cell, solved(cell)) for cell in draft.cells if cell.is_code]
        self.every = [statement for _, statements in self.code for statement in statements]
        self.taken = {name for one in self.every for name in (*sets(one), *loads(one))} | _RESERVED
        self.made: dict[str, tuple[ast.stmt, Question]] = {}  # what students' work has set so far
        self.checked: dict[ast.stmt, dict[str, Answer]] = {}  # by the statement that made each
        self.set_up: list[tuple[int, ast.stmt]] = []  # by the tests so far, with its cell

    def read(self, question: Question, has_points: bool) -> None:
        self._hide_unmarked(question)
        own = self._follow(question)
        if question.tests:
            self._tested(question, own)
        if question.is_manual and (
            question.model_answer.strip() or (not own and not _plot(question))
        ):
            if question.points or question.model_answer.strip():
                self._written(question)
        elif question.is_manual and not question.tests:
            self._untested(question, own, question.points, "was marked by hand")
        elif not question.tests and not has_points:
            self._untested(question, own, 1, "had no tests or points")
        elif not question.tests:
            self.draft.note(question.number, "This solution had no tests, so it has no check.")
        if question.model_answer.strip() and not question.is_manual:
            question.end.add(question.model_answer.strip(), is_code=False, is_staffs=True)

    def _hide_unmarked(self, question: Question) -> None:
        """Code that passes the tests as it is handed out is a solution that nobody marked."""
        if any(map(solution_of, question.code)):
            return
        tested = {n for test in question.tests for one in statements_of(test) for n in loads(one)}
        for cell in question.code:
            statements = solved(cell)
            if any(getattr(node, "value", None) is ... for node in walk(statements)):
                self.draft.note(cell.number, "This has blanks and no solution. Write and mark one.")
            elif any(_gives_result(one) and tested & set(sets(one)) for one in statements):
                cell.text = hidden(cell.text)
                self.draft.note(cell.number, "No solution was marked, so the whole cell is hidden.")

    def _follow(self, question: Question) -> dict[str, ast.stmt]:
        """Each name that the question's solution sets, or that given code works out from one."""
        own: dict[str, ast.stmt] = {}
        first = min((cell.number for cell in question.code), default=question.end.number + 1)
        for cell, statements in self.code:
            if cell.is_staffs or not first <= cell.number <= question.end.number:
                continue
            written = set(map(ast.dump, solution_of(cell)))
            for statement in statements:
                is_import = isinstance(statement, ast.Import | ast.ImportFrom)
                if not is_import and (
                    ast.dump(statement) in written or own.keys() & loads(statement)
                ):
                    own |= dict.fromkeys(sets(statement), statement)
                else:
                    own = {n: s for n, s in own.items() if n not in sets(statement)}
        self.made |= {name: (statement, question) for name, statement in own.items()}
        return own

    def _tested(self, question: Question, own: dict[str, ast.stmt]) -> None:
        spare, found = 0.0, list[Answer]()
        has_hidden = any(test.is_hidden for test in question.tests)
        for test in question.tests:
            statements = statements_of(test)
            free, bound = set[str](), set[str]()
            for statement in statements:
                free |= loads(statement) - bound
                bound.update(sets(statement))
            names = [n for n in own if n in free] or self._earlier_work(free)
            answers = [self._answer(n, question) for n in names if self._is_comparable(n)]
            is_visual = _LOOKS_AT_PLOT.search(test.source) or any(map(self._is_figure, free))
            if is_visual and (cell := _plot(question)):
                answers.append(self._plot_answer(question, cell))
            # Beside hidden tests, a public one only shows that an answer is plausible.
            weight = test.points if test.is_hidden or not has_hidden else 0
            for answer in answers:
                answer.points += test.points / len(answers)
                answer.tests.append((test, weight, statements))
            spare += 0 if answers else test.points
            found += answers
            self.set_up += ((test.number, s) for s in statements if not isinstance(s, ast.Assert))
        for answer in dict.fromkeys(found):
            answer.points += spare / len(set(found))
        if not found and spare:
            why = "has tests that look at nothing which can be compared"
            self._untested(question, own, spare, why)
        elif not found:
            self.draft.note(question.end.number, "A test without points or answers was removed.")

    def _earlier_work(self, names: set[str]) -> list[str]:
        """Those of the names that the latest question to set any of them has set."""
        askers = {name: self.made[name][1].end.number for name in self.made if name in names}
        return [name for name in askers if askers[name] == max(askers.values())]

    def _is_figure(self, name: str) -> bool:
        statement = self.made[name][0] if name in self.made else None
        makers = (one for one in self.every if _MAKES_FIGURE.search(ast.unparse(one)))
        named = (isinstance(one, ast.Assign) and name in sets(one) for one in makers)
        match statement:
            case ast.Assign(value=ast.Subscript(ast.Name(whole))):
                name = whole  # it may be one of several axes
        return (isinstance(statement, ast.Assign) and _is_drawing(statement)) or any(named)

    def _is_comparable(self, name: str) -> bool:
        return _gives_result(self.made[name][0]) and not self._is_figure(name)

    def _answer(self, variable: str, question: Question) -> Answer:
        statement, asker = self.made[variable]
        if variable not in self.checked.get(statement, ()):
            self._add_answer(variable, statement, asker.prompt, question.end, question.tests)
        return self.checked[statement][variable]

    def _add_answer(
        self, variable: str, statement: ast.stmt, prompt: str, end: Cell, tests: list[Test]
    ) -> None:
        answer = Answer(variable, variable, end, prompt, statement, self._still_set_up(end))
        nodes = walk(node for test in tests for node in parse(test.source))
        used = {n.attr for n in nodes if isinstance(n, ast.Attribute) and variable in loads(n)}
        is_table = "datascience" in map(_module, self.every) and used & {*_OF_DATASCIENCE}
        if is_table and not answer.is_function:
            answer.name, why = self._fresh(f"{variable}_table"), "tables are compared in pandas"
            answer.copy = f"{answer.name} = {variable}.to_df()"
        elif variable in _RESERVED or any(other.name == variable for other in self.answers):
            answer.name, why = self._fresh(variable), "its name is in use"
            answer.copy = f"{answer.name} = {variable}"
        if answer.copy:
            self.draft.note(end.number, f"`{variable}` is checked as `{answer.name}`, since {why}.")
        self.checked.setdefault(statement, {})[variable] = answer
        self.answers.append(answer)

    def _still_set_up(self, end: Cell) -> list[ast.stmt]:
        """What earlier tests have defined, unless the notebook has since used the name."""
        last = {
            n: c.number
            for c, own in self.code
            if c.number <= end.number
            for s in own
            for n in sets(s)
        }
        return [s for at, s in self.set_up if all(last.get(name, 0) < at for name in sets(s))]

    def _fresh(self, wish: str) -> str:
        self.taken.add(name := fresh_name(wish, self.taken))
        return name

    def _plot_answer(self, question: Question, cell: Cell) -> Answer:
        for answer in (a for a in self.answers if a.end is cell and not a.variable):
            return answer
        self._check_draws(question, cell)
        self.answers.append(Answer(self._fresh(f"{question.name}_plot"), "", cell))
        return self.answers[-1]

    def _check_draws(self, question: Question, cell: Cell) -> None:
        """A plot of random numbers is judged by the student's own, so they must be answers too."""
        origin = {
            statement: other
            for other, statements in self.code
            for statement in statements
            if other.number <= cell.number and not other.is_staffs
        }
        plotted = {name for one in solution_of(cell) if _is_drawing(one) for name in loads(one)}
        for statement, name in random_draws(plotted, list(origin)):
            if name not in self.checked.get(statement, ()):
                self._add_answer(name, statement, question.prompt, origin[statement], [])
                self.draft.note(
                    origin[statement].number,
                    f"A plot rests on the random `{name}`, which is now checked for 0 points. See "
                    "that the prompt names it.",
                )

    def _untested(
        self, question: Question, own: dict[str, ast.stmt], points: float, why: str
    ) -> None:
        """Check the plot that the solution draws, or else its final results."""
        if question.is_manual and leaves_a_choice(question.prompt):
            answers = []
        elif cell := _plot(question):
            answers = [self._plot_answer(question, cell)]
        else:
            final = [
                name
                for name, made in own.items()
                if not any(name in loads(other) for other in own.values() if other is not made)
            ]
            answers = [self._answer(n, question) for n in final if self._stands_alone(n)]
        if not answers:
            if question.is_manual or question.tests:
                question.points = points
                self._written(question)
            return
        for answer in answers:
            answer.points += points / len(answers)
        names = ", ".join(f"`{answer.name}`" for answer in answers)
        self.draft.note(
            question.end.number,
            f"{question.name} {why}. It now checks {names} against the solution. See that the "
            "prompt asks for just that.",
        )
        if question.mark_scheme:
            question.end.add(question.mark_scheme, is_code=False, is_staffs=True)

    def _stands_alone(self, name: str) -> bool:
        """Whether it can be checked with no test to show how, and is no prose or loop variable."""
        statement, question = self.made[name]
        if isinstance(statement, ast.FunctionDef):
            calls = (node.func for node in walk(self.every) if isinstance(node, ast.Call))
            return _gives_result(statement) and any(getattr(f, "id", "") == name for f in calls)
        text = literal(getattr(statement, "value", None))
        is_prose = isinstance(text, str) and len(text.split()) > 3
        is_named = isinstance(statement, ast.Assign) or f"`{name}`" in question.prompt
        return is_named and not is_prose and self._is_comparable(name)

    def _written(self, question: Question) -> None:
        self.answers.append(written_answer(question, self._fresh(question.name), self.draft))


def _module(statement: ast.stmt) -> str:
    if isinstance(statement, ast.Import):
        return statement.names[0].name
    return getattr(statement, "module", "") or ""


def _plot(question: Question) -> Cell | None:
    """The question's last cell in which students draw."""
    drawing = [cell for cell in question.code if any(map(_is_drawing, solution_of(cell)))]
    return drawing[-1] if drawing else None
