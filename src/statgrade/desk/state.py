"""All that the marking pages of one folder share."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from statgrade.desk.decisions import start_rubric
from statgrade.desk.grouping import Group, groups_for
from statgrade.desk.outputs import OutputSource
from statgrade.desk.submissions import Submissions, Work
from statgrade.errors import StatgradeError
from statgrade.files import write_file
from statgrade.results.change_log import ConflictError

_REUSED = 12


@dataclass
class Desk:
    submissions: Submissions
    outputs: OutputSource
    rubrics: Mapping[str, str]  # the author's text for each written answer
    handout_prompt: Callable[[str, str], str]  # by variant and name, for results that have none
    lock: threading.RLock = field(default_factory=threading.RLock)

    def __post_init__(self) -> None:
        self._groups: dict[str, list[Group]] = {}
        self._loads = 0
        self._timer: threading.Timer | None = None

    def catch_up(self) -> None:
        self.submissions.catch_up()
        if self._loads != self.submissions.loads:
            self._loads, self._groups = self.submissions.loads, {}
            for question, answer in self.submissions.questions.items():
                with suppress(ConflictError):  # another `statgrade mark` has just done it
                    if answer.is_manual:
                        start_rubric(self.submissions, question, self.rubric_text(question))

    def rubric_text(self, question: str) -> str:
        return self.rubrics.get(self.submissions.questions[question].name, "")

    def prompt(self, work: Work, question: str) -> str:
        answer = work.answers[question]
        return answer.prompt or self.handout_prompt(work.result.variant or "", answer.name)

    def groups(self, question: str) -> list[Group]:
        if question not in self._groups:
            self._groups[question] = groups_for(question, self.submissions.with_answer(question))
        return self._groups[question]

    def group_of(self, work: Work, question: str) -> Group | None:
        return next((group for group in self.groups(question) if work in group.works), None)

    def to_mark(self, question: str, after: str) -> list[Work]:
        """Those that wait, going round from the one that follows the alias `after`."""
        waiting = [work for work in self.submissions.works.values() if question in work.waiting]
        return sorted(waiting, key=lambda work: work.alias <= after)

    def comments(self, question: str) -> list[str]:
        """The paragraphs that are most used in comments on this question."""
        given = (work.answers[question].comment for work in self.submissions.with_answer(question))
        counts = Counter(part.strip() for text in given if text for part in text.split("\n\n"))
        return [text for text, _ in counts.most_common(_REUSED) if text]

    def update_grades_soon(self) -> None:
        """Keep grades.csv current, even if the command is killed and cannot write it at its end."""
        self.close()
        self._timer = threading.Timer(2, self._update_grades)
        self._timer.daemon = True
        self._timer.start()

    def _update_grades(self) -> None:
        folder = self.submissions.folder
        # If another command is at work in the folder, that one writes the file.
        with suppress(StatgradeError, OSError), folder.held(0), self.lock:
            self.catch_up()
            write_file(folder.root / "grades.csv", self.submissions.grades_csv())

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
