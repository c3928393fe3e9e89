"""Reads an nbgrader course's layout and rules, through nbgrader's own classes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from nbformat import from_dict
from nbgrader import api, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import (
    ClearHiddenTests,
    ClearMarkScheme,
    ClearSolutions,
    Execute,
    IgnorePattern,
    IncludeHeaderFooter,
)
from sqlalchemy.exc import SQLAlchemyError
from traitlets import Dict
from traitlets.config import Configurable
from traitlets.config.loader import Config, PyFileConfigLoader

from statgrade.compat.nbgrader.recording import open_gradebook, sqlite_url
from statgrade.errors import StatgradeError


class Autograde(Configurable):
    """Reads one setting of nbgrader's class of this name, whether it was assigned or updated."""

    exclude_overwriting = Dict().tag(config=True)


class NbgraderCourse:
    """Gives access to a course as its nbgrader_config.py describes it."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise StatgradeError(f"{root} is not a folder")
        self.root, before = root.resolve(), Path.cwd()
        os.chdir(self.root)  # the configuration is Python, written to be run from there
        try:
            file = self.root / "nbgrader_config.py"
            self.config = PyFileConfigLoader(str(file)).load_config() if file.exists() else Config()
            self.layout = CourseDirectory(config=self.config)
            self.layout.root = str(Path(self.layout.root).resolve())
            self.skip_tag = str(Execute(config=self._config_of("Autograde")).skip_cells_with_tag)
            self._ignored = CourseDirectory(config=self._config_of("Autograde")).ignore
            self.hidden_tests = self._regions(ClearHiddenTests, "test")
            self.mark_schemes = self._regions(ClearMarkScheme, "mark_scheme")
            self.solutions = self._regions(ClearSolutions, "solution")
            self.url = re.sub(
                r"^sqlite:///(.+)", lambda m: sqlite_url(Path(m[1])), self.layout.db_url
            )
        except Exception as error:
            raise StatgradeError(f"{file}: {error}") from error
        finally:
            os.chdir(before)

    def _config_of(self, command: str) -> Config:
        """Merge the general settings with one command's, such as `c.Autograde.Execute.timeout`."""
        config = Config()
        config.merge(deepcopy(self.config))
        config.merge(deepcopy(self.config.get(command, Config())))
        return config

    def _regions(self, preprocessor: type, what: str) -> re.Pattern[str]:
        """Match what lies between the course's delimiters or nbgrader's own, with their lines."""
        regions = []
        for config in (self._config_of("GenerateAssignment"), Config()):
            settings = preprocessor(config=config)
            begin, end = (
                re.escape(getattr(settings, f"{edge}_{what}_delimeter"))
                for edge in ("begin", "end")
            )
            regions.append(rf"^[^\n]*{begin}[^\n]*(.*?)(?:^[^\n]*{end}[^\n]*\n?|\Z)")
        return re.compile("|".join(regions), re.M | re.S)

    def without_hidden(self, source: str) -> str:
        """Remove hidden tests and mark schemes from a cell's text."""
        return self.mark_schemes.sub("", self.hidden_tests.sub("", source)).rstrip("\n")

    def folder(self, step: str, student: str, assignment: str) -> Path:
        return Path(
            self.layout.format_path(getattr(self.layout, f"{step}_directory"), student, assignment)
        )

    def settings(self) -> str:
        """Describe the settings that can change a grade."""
        return repr(
            [self.config.get(name) for name in ("Autograde", "IgnorePattern")]
            + [self.skip_tag, self._ignored]
        )

    def sqlite_file(self) -> Path | None:
        return (
            Path(self.url.removeprefix("sqlite:///")) if self.url.startswith("sqlite:///") else None
        )

    def excluded_students(self) -> list[str]:
        return list(self.layout.student_id_exclude.split(","))

    def not_overwritten(self, assignment: str) -> set[str]:
        """Name the files that students hand in. The source's copies of them hold solutions."""
        setting = self.config.get("Autograde", {}).get("exclude_overwriting", {})
        config = Config(Autograde={"exclude_overwriting": setting})
        listed = Autograde(config=config).exclude_overwriting.get(assignment, [])
        return {str(PurePosixPath(name)) for name in listed}

    def is_copied(self, name: str) -> bool:
        """Tell whether `nbgrader autograde` would put this file beside the notebooks."""
        globs = [*self._ignored, "*.ipynb"]
        return not any(fnmatch(part, glob) for part in PurePosixPath(name).parts for glob in globs)

    def headers(self) -> list[Path]:
        """List the notebooks that `generate_assignment` may have added as header or footer."""
        included = IncludeHeaderFooter(config=self._config_of("GenerateAssignment"))
        paths = [self.root / name for name in (included.header, included.footer) if name]
        # They can also be named on the command line, which leaves no record.
        for folder in (self.root, self.root / self.layout.source_directory):
            paths += sorted(folder.glob("*.ipynb"))
        return [path for path in paths if path.is_file()]

    @contextmanager
    def gradebook(self) -> Iterator[Any]:
        try:
            with open_gradebook(self.url, self.layout.course_id or "default_course") as book:
                yield book
        except SQLAlchemyError as error:
            reason = getattr(error, "orig", error)
            raise StatgradeError(
                f"the gradebook cannot be used ({reason}). If it is old, run `nbgrader db upgrade`."
            ) from error

    def generated_cells(self, assignment: str, notebook: str) -> list[dict[str, Any]]:
        """Return the cells that `generate_assignment` stored in the gradebook, if it was run."""
        if (file := self.sqlite_file()) and not file.exists():
            return []
        with self.gradebook() as book, suppress(api.MissingEntry):
            stored = book.find_notebook(notebook, assignment)
            grades, tasks = (
                {cell.name: cell.max_score for cell in cells}
                for cells in (stored.grade_cells, stored.task_cells)
            )
            answers = {cell.name for cell in stored.solution_cells}
            return [
                {
                    "id": c.name,
                    "cell_type": c.cell_type,
                    "source": c.source or "",
                    "locked": c.locked,
                }
                | {
                    "grade": c.name in grades,
                    "solution": c.name in answers,
                    "task": c.name in tasks,
                }
                | {"points": (grades | tasks).get(c.name, 0.0)}
                for c in stored.source_cells
            ]
        return []

    def blank(self, cell_type: str, source: str) -> str:
        """Remove the solution from an answer cell, giving the text that students get."""
        metadata = {"nbgrader": {"solution": True}}
        cell = from_dict({"cell_type": cell_type, "source": source, "metadata": metadata})
        try:
            return str(
                ClearSolutions(config=self.config)
                .preprocess_cell(cell, {"language": "python"}, 0)[0]
                .source
            )
        except RuntimeError as error:
            raise StatgradeError(
                f"an answer cell of the source cannot be cleared: {error}"
            ) from error

    def checksum(self, cell: dict[str, Any]) -> str:
        return str(utils.compute_checksum(from_dict(cell)))

    def score(self, cell: dict[str, Any]) -> float:
        """Score a test cell from its outputs, by nbgrader's own rule."""
        node = from_dict(cell)
        ignore = IgnorePattern(config=self.config)
        if ignore.enabled:
            ignore.preprocess_cell(node, {}, 0)
        for output in (output for output in node.outputs if output.output_type == "execute_result"):
            # nbgrader cannot read numpy 2's np.float64(0.5), and would give full marks for it.
            text = output.data["text/plain"] or "nothing"
            number = re.fullmatch(r"np\.\w+\((\d+(\.\d*)?(e[-+]\d+)?)\)", text)
            # A larger number is no partial credit, only the last value that the test looked at.
            is_credit = number and float(number[1]) <= node.metadata.nbgrader.points
            output.data["text/plain"] = number[1] if number and is_credit else text
        return float(utils.determine_grade(node)[0])
