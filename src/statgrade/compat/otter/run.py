"""Runs one notebook in the sandbox, with each Otter test where the notebook checks it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from statgrade.compat.holding import RunLog, hold_of_test
from statgrade.compat.notebooks import Cells, nested_dict
from statgrade.inspection.holds import Hold
from statgrade.results.model import tidy
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.budget import Budget
from statgrade.sandbox.engine import Engine
from statgrade.sandbox.runner import Runner, run_notebook
from statgrade.sandbox.trace import Fault

if TYPE_CHECKING:
    from statgrade.compat.otter.tests import OtterTest


@dataclass
class OtterOutcome:
    """Holds the latest result of each test's cases, and what went wrong in the cells."""

    cases: dict[str, dict[int, Fault | None]] = field(default_factory=dict)
    faults: list[Fault | None] = field(default_factory=list)
    log: RunLog = field(default_factory=RunLog)


def run_otter_notebook(
    engine: Engine,
    config: dict[str, Any],
    tests: dict[str, "OtterTest"],
    cells: Cells,
    files: dict[str, bytes],
    *,
    supplied: list[str],
    given: set[str],
    budget: Budget,
    hidden: bool,
) -> OtterOutcome:
    """Run the cells, then each test that they never checked. `hidden` includes hidden cases.

    `given` has the text of the staff's cells, and `supplied` names the files that stand in for
    downloads.
    """
    seed, variable = config.get("seed"), config.get("seed_variable")
    if seed is None:
        seeding = ""
    elif variable:
        seeding = f"{variable} = {seed}"
    else:
        seeding = f"__import__('numpy').random.seed({seed}), __import__('random').seed({seed});"

    def work(runner: Runner) -> OtterOutcome:
        done = OtterOutcome()

        def check(key: str) -> bool:
            if test := tests.get(key):
                done.cases[key] = _run_test(runner, test, hidden, done.log)
            return key in tests

        runner.on_check = check
        for cell in cells:
            metadata, own = cell["metadata"], nested_dict(cell["metadata"], "otter")
            if "otter_ignore" in str(metadata.get("tags")) or own.get("ignore"):
                continue
            listed = own["tests"] if isinstance(own.get("tests"), list) else []
            checks = "\n".join(
                f"__import__('otter').Notebook().check({str(key)!r})" for key in listed
            )
            code = cell["source"] if cell["cell_type"] == "code" else ""
            for source, ran in ((code, cell["ran"]), (checks, None)):
                if not source:
                    continue
                if seeding and not source.startswith("%%"):
                    runner.run_cell(seeding, counted=False)
                fault = runner.run_cell(source, ran).fault
                done.faults.append(fault)
                done.log.note(fault, source in given or metadata.get("editable") is False)
        for key in tests:
            if key not in done.cases:
                check(key)
        return done

    start = wire.Start(False, "statgrade.compat.otter.cases", supplied=supplied)
    return run_notebook(engine, files, budget, start, work)


def _run_test(
    runner: Runner, test: "OtterTest", hidden: bool, log: RunLog
) -> dict[int, Fault | None]:
    faults: dict[int, Fault | None] = {}
    hold: Hold | None = None
    for place, case in enumerate(test.cases):
        if hidden or not case.hidden:
            faults[place] = fault = runner.run_case(test.request(place), place)
            log.note(fault, is_staffs=True)
            if fault and not hold:
                hold = hold_of_test(runner, test.code(place), fault)
    score = test.score([not faults.get(place) for place in range(len(test.cases))])
    log.record_test(test.name, tidy(score) < tidy(test.points), hold)
    return faults
