"""A course folder: its settings, and where each activity's files lie."""

import keyword
import re
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import tomli

from statgrade.errors import StatgradeError

_PREVIEW = b"statgrade.preview"  # a notebook without it is no source notebook
Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]


class GradescopeSettings(msgspec.Struct, forbid_unknown_fields=True):
    hints: Visibility = "visible"
    choices: Visibility = "after_published"  # or resubmitting would be a way to guess
    attempts: Annotated[int, msgspec.Meta(ge=0)] = 0  # 0 means no limit
    time_limit: Annotated[int, msgspec.Meta(ge=30)] = 600  # as set on Gradescope, in seconds
    cell_seconds: Annotated[float, msgspec.Meta(gt=0)] = 60.0
    packages: list[str] = []


Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Policy(msgspec.Struct, forbid_unknown_fields=True):
    """The table [tool.statgrade.activities.<name>]."""

    waive: list[str] = []
    due: datetime | None = None
    due_by_section: dict[str, datetime] = {}
    grace_minutes: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    late_per_day: Share = 0.0
    late_max: Share = 1.0
    extensions: dict[str, datetime] = {}  # by any of a student's ids
    submitted: dict[str, datetime] = {}  # for a download that gives no times
    show_solutions: bool = False  # in feedback pages, once the last deadline has passed


Weight = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Missing = Literal["zero", "excused", "pending"]


class Category(msgspec.Struct, forbid_unknown_fields=True):
    """Activities that together have one weight in the term's total."""

    activities: list[str]
    weight: Weight
    drop_lowest: Annotated[int, msgspec.Meta(ge=0)] = 0


class GradebookSettings(msgspec.Struct, forbid_unknown_fields=True):
    """The table [tool.statgrade.gradebook]."""

    weights: dict[str, Weight] = {}  # 1 for any other activity
    drop_lowest: Annotated[int, msgspec.Meta(ge=0)] = 0
    never_drop: list[str] = []
    missing: Missing = "zero"
    excused: dict[str, list[str]] = {}  # activities, by any of a student's ids
    categories: dict[str, Category] = {}


class Personal(msgspec.Struct):
    """One student's own variant."""

    ids: list[str]
    term: str
    values: dict[str, float]  # its numeric answers, to recognise them in a friend's notebook


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    """The table [tool.statgrade] of the course's pyproject.toml."""

    seed: str
    timezone: str = ""
    packages: list[str] = []  # beyond a plain install, for `grade` and the bundle alike
    activities: dict[str, Policy] = {}
    gradescope: GradescopeSettings = msgspec.field(default_factory=GradescopeSettings)
    gradebook: GradebookSettings = msgspec.field(default_factory=GradebookSettings)
    demo: list[str] = []  # the activities that `statgrade demo` grades; bundled course only


@dataclass(frozen=True)
class Course:
    root: Path
    settings: Settings

    @classmethod
    def find(cls, start: Path | None = None) -> "Course":
        """The course whose folder holds `start`, by default the working folder."""
        start = (start or Path.cwd()).resolve()
        if course := cls.around(start):
            return course
        raise StatgradeError(
            f"{start} is not in a course (no pyproject.toml with [tool.statgrade]). "
            "Change to the course's folder, or start one with `statgrade init DIR`."
        )

    @classmethod
    def around(cls, start: Path) -> "Course | None":
        for folder in (start, *start.parents):
            path = folder / "pyproject.toml"
            if not path.is_file():
                continue
            try:
                table = tomli.loads(path.read_text("utf-8-sig")).get("tool", {}).get("statgrade")
                if table is not None:
                    return cls(folder, msgspec.convert(table, Settings))._checked()
            except (ValueError, msgspec.ValidationError) as error:
                raise StatgradeError(f"{path}: {error}") from error
        return None

    def _checked(self) -> "Course":
        for name in self.settings.activities:
            if not (self.grader(name).exists() or self.source(name).exists()):
                raise ValueError(f"[tool.statgrade.activities.{name}] names no activity")
        return self

    def activities(self, only: str | None = None) -> list[str]:
        """All activities, or just the one named. Files that start with _ are helpers or drafts."""
        modules = (p for folder in ("graders", "derived") for p in self._listed(folder, "py"))
        notebooks = (p for p in self._listed("solutions", "ipynb") if _PREVIEW in p.read_bytes())
        names = sorted({path.stem for path in (*modules, *notebooks)})
        if only is not None and only not in names:
            raise StatgradeError(f"no activity is called {only!r}. There are: {', '.join(names)}")
        if not names:
            raise StatgradeError(f"{self.root} holds no activity. Run `statgrade new NAME`.")
        return names if only is None else [only]

    def _listed(self, folder: str, suffix: str) -> list[Path]:
        return sorted((self.root / folder).glob(f"[!_.]*.{suffix}"))

    def own_grader(self, activity: str) -> Path:
        """The author's grader module. There need not be one."""
        return self.root / "graders" / f"{activity}.py"

    def derived(self, activity: str) -> Path:
        """The module that a build writes for whatever the author's leaves to the notebook."""
        return self.root / "derived" / f"{activity}.py"

    def staff_files(self, activity: str) -> Path:
        """The folder in which a build puts the data files that only the checks read."""
        return self.root / "derived" / activity

    def grader(self, activity: str) -> Path:
        derived = self.derived(activity)
        return derived if derived.exists() else self.own_grader(activity)

    def grader_files(self, activity: str) -> list[Path]:
        modules = [self.own_grader(activity), self.derived(activity)]
        helpers = sorted((self.root / "graders").glob("_*.py"))
        return [*filter(Path.exists, modules), *helpers, *files_below(self.staff_files(activity))]

    def check_new_name(self, name: str) -> None:
        """Refuse a name that a new activity cannot have."""
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,60}", name) or keyword.iskeyword(name):
            raise StatgradeError(
                f"{name!r} cannot name an activity. Use a-z, 0-9 and _, as in bus_waits."
            )
        for path in (self.own_grader(name), self.source(name)):
            if path.exists():
                raise StatgradeError(f"{path} already exists")

    def source(self, activity: str) -> Path:
        return self.root / "solutions" / f"{activity}.ipynb"

    def variants(self, activity: str) -> dict[str, Path]:
        """The folder of each handout that has been built."""
        roots = (self.root / "assignments" / activity, self.personal_folder(activity))
        notebooks = (path for root in roots for path in sorted(root.glob(f"*/{activity}.ipynb")))
        return {path.parent.name: path.parent for path in notebooks}

    def graded_on(self, activity: str) -> list[Path]:
        """The grader, its helpers and every edition of the handouts.

        Grades depend on these files, and otherwise only on the settings and the `supplied` files.
        """
        folders = self.variants(activity).values()
        built = (path for folder in folders for path in files_below(folder))
        return [*self.grader_files(activity), *built, *files_below(self.editions(activity))]

    def editions(self, activity: str) -> Path:
        """The folder with <variant>/<edition>/ for each handout that a later build has replaced."""
        return self.root / "editions" / activity

    def supplied(self, activity: str) -> list[Path]:
        """Copies of files that students' notebooks read from their own disks or the web."""
        return sorted(p for p in (self.root / "files" / activity).glob("[!.]*") if p.is_file())

    def personal_folder(self, activity: str) -> Path:
        return self.root / "variants" / activity

    def personal(self, activity: str) -> dict[str, Personal]:
        index = self.personal_folder(activity) / "index.json"
        return (
            msgspec.json.decode(index.read_bytes(), type=dict[str, Personal])
            if index.exists()
            else {}
        )

    def packed(self, activity: str) -> dict[str, bytes]:
        """All that grading the activity needs on another machine, and nothing about its students'
        deadlines. Every edition that was ever built is in it, since any may be handed in.
        """
        waivers = {activity: Policy(waive=self.settings.activities.get(activity, Policy()).waive)}
        settings = msgspec.structs.replace(
            self.settings, timezone="", activities=waivers, gradebook=GradebookSettings(), demo=[]
        )
        paths = [*self.graded_on(activity), *self.personal_folder(activity).glob("index.json")]
        paths += self.supplied(activity)
        files = {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}
        return files | {"settings.json": msgspec.json.encode(settings)}

    @classmethod
    def unpacked(cls, root: Path) -> "Course":
        return cls(root, msgspec.json.decode((root / "settings.json").read_bytes(), type=Settings))

    def private_folders(self) -> list[Path]:
        """The folders that student code must not read, even if they are on Python's path."""
        return [
            self.root,
            *(
                self.root / name
                for name in (
                    "graders",
                    "derived",
                    "solutions",
                    "data",
                    "variants",
                    "editions",
                    "dist",
                )
            ),
        ]


def files_below(folder: Path) -> list[Path]:
    """At any depth, but for hidden ones such as Jupyter's checkpoints."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [p for p in paths if not any(part[0] == "." for part in p.relative_to(folder).parts)]


def bundled_course() -> Path:
    """The activities that come with statgrade: inside the wheel, or the checkout itself."""
    packaged = Path(__file__).parent / "bundled"
    return packaged if packaged.is_dir() else Path(__file__).parents[2]


def create_course(folder: Path, seed: str) -> Course:
    if folder.exists() and (not folder.is_dir() or any(p.name[0] != "." for p in folder.iterdir())):
        raise StatgradeError(f"{folder} is not empty. Name a new folder.")
    clutter = shutil.ignore_patterns("__pycache__", ".*", "ruff.toml")
    for part in ("data", "graders", "solutions"):
        shutil.copytree(bundled_course() / part, folder / part, ignore=clutter)
    settings = (
        "[tool.statgrade]\n"
        "# Hidden inputs are drawn from this seed. Keep it and the graders from students.\n"
        f'seed = "{seed}"\n'
    )
    (folder / "pyproject.toml").write_text(settings, "utf-8")
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n/dist/\n__pycache__/\n.ipynb_checkpoints/\n")
    return Course.find(folder)
