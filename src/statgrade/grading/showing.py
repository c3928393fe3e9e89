"""Runs an activity's notebook only to see what each cell prints and draws."""

from statgrade.collect.saved_outputs import Shown, shown_in
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.runner import Runner, run_notebook
from statgrade.sandbox.session import UNSEEN_CHECK, Job


def outputs_of(engine: Engine, job: Job, budget: Budget) -> list[tuple[Shown, ...]]:
    """The outputs of each of the student's code cells."""

    def work(runner: Runner) -> list[tuple[Shown, ...]]:
        begin = wire.Begin(job.answers, job.plots, job.few, False, job.provided, job.given)
        runner.ask(begin, type(None), None)
        runner.run_cell(job.setup, counted=False)
        own = (source for source, _ in job.cells if not source.startswith(UNSEEN_CHECK))
        return [shown_in(list(map(_as_saved, runner.run_cell(cell).outputs))) for cell in own]

    start = wire.Start(keep_outputs=True, whole_cells=False, supplied=job.supplied)
    return run_notebook(engine, job.files, budget, start, work)


def _as_saved(output: wire.Output) -> dict[str, object]:
    data = output.data
    error = {"ename": data.get("name"), "evalue": data.get("value")}
    return {"output_type": output.kind, "data": data, "text": data.get("text"), **error}
