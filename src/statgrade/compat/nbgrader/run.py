"""Runs an nbgrader assignment's notebooks one after another, in one folder, and scores them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from statgrade.compat.holding import RunLog, hold_of_test
from statgrade.compat.nbgrader.cells import NbgraderCell
from statgrade.compat.nbgrader.output import stored_output
from statgrade.compat.nbgrader.restoring import RestoredCell
from statgrade.compat.nbgrader.source import SourceAssignment
from statgrade.compat.options import CompatOptions
from statgrade.errors import GraderError
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.runner import CellRun, Runner, run_notebook

_MAX_OUTPUTS = 40 * 2**20
_ENVIRONMENT = "__import__('os').environ['NBGRADER_EXECUTION'] = 'autograde'"


@dataclass
class NbgraderOutcome:
    """Holds what one run through all of a submission's notebooks produced."""

    runs: dict[str, list[CellRun]] = field(default_factory=dict)  # by notebook
    scores: dict[str, float] = field(default_factory=dict)  # by the test's label
    log: RunLog = field(default_factory=RunLog)


@dataclass
class SubmissionRun:
    """Runs one submission's restored notebooks, with or without the hidden tests."""

    source: SourceAssignment
    engine: Engine
    options: CompatOptions
    notebooks: dict[str, list[RestoredCell]]
    files: Mapping[str, bytes]
    prelude: str = _ENVIRONMENT
    _budgets: dict[str, Budget] = field(default_factory=dict)

    def is_run(self, one: RestoredCell) -> bool:
        return one.cell["cell_type"] == "code" and self.source.course.skip_tag not in one.tags

    @property
    def hides_code(self) -> bool:
        return any(
            self.is_run(one) and one.public.rstrip("\n") != one.cell["source"].rstrip("\n")
            for restored in self.notebooks.values()
            for one in restored
        )

    def run(self, hidden: bool) -> NbgraderOutcome:
        """Run every notebook in order, starting from the files as they were handed in."""
        done, files = NbgraderOutcome(), self.files
        for name in self.notebooks:
            files = self._run_notebook(name, files, hidden, done)
        return done

    def _run_notebook(
        self, name: str, files: Mapping[str, bytes], hidden: bool, done: NbgraderOutcome
    ) -> Mapping[str, bytes]:
        """Add one notebook's outcome to `done`, and return the files that it leaves behind."""
        earlier = done.log
        is_last = name == list(self.notebooks)[-1]

        def work(runner: Runner) -> Mapping[str, bytes]:
            done.log = earlier.copy()  # this starts again after each hang or crash
            runner.run_cell(self.prelude, counted=False)
            runs, room = [], _MAX_OUTPUTS
            for one in self.notebooks[name]:
                run = self._run_cell(runner, name, one, hidden, done)
                room -= sum(len(text) for output in run.outputs for text in output.data.values())
                if room < 0:
                    run.outputs = list(map(_shortened, run.outputs))
                runs.append(run)
            done.runs[name] = runs
            return {} if is_last else runner.files()

        budget = self._budgets.setdefault(name, Budget(self.options.timeout))
        start = wire.Start(True, supplied=list(self.options.supplied))
        return run_notebook(self.engine, files, budget, start, work)

    def _run_cell(
        self, runner: Runner, notebook: str, one: RestoredCell, hidden: bool, done: NbgraderOutcome
    ) -> CellRun:
        code = one.cell["source"] if hidden else one.public
        run = runner.run_cell(code, one.ran) if self.is_run(one) else CellRun()
        known = one.known
        # An answer cell may come with lines that are already written.
        is_staffs = not (known and known.solution) or bool(
            known and run.fault and run.fault.line and run.fault.line in known.released
        )
        done.log.note(run.fault, is_staffs and (bool(known) or code.strip() in self.source.given))
        if known and known.is_test:
            label = self.source.label(notebook, known.id)
            # Only the hidden pass is scored: half a test can end in any value.
            score = self._score(known, run) if hidden else 0.0
            lost = score < known.points
            done.scores[label] = score
            done.log.record_test(
                label, lost, hold_of_test(runner, code, run.fault) if lost else None
            )
        return run

    def _score(self, test: NbgraderCell, run: CellRun) -> float:
        if run.fault:
            return 0.0
        cell = {
            "cell_type": "code",
            "source": "",
            "metadata": test.metadata(),
            "outputs": [stored_output(output, 0) for output in run.outputs],
        }
        try:
            return self.source.course.score(cell)
        except ValueError as error:
            raise GraderError(f"the test {test.id}: {error}") from error


def _shortened(output: wire.Output) -> wire.Output:
    plain = {k: v[:200] for k, v in output.data.items() if "/" not in k or k == "text/plain"}
    return wire.Output(output.kind, plain)
