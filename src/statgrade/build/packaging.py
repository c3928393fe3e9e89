"""Puts a handout together with the checker: as a zip, or inside the notebook itself."""

import base64
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import statgrade
from statgrade.build.notebooks import notebook_bytes
from statgrade.collect.notebook import MAX_SOURCE
from statgrade.collect.setup_cell import with_guard
from statgrade.files import zip_bytes
from statgrade.grading.handout import imported_modules
from statgrade.inspection.statements import UNPACKER
from statgrade.student.opening import CHECKS

_STUDENT_PARTS = ("__init__.py", "catalogue", "compare", "inspection", "kinds", "student")
_MOST_PACKED = MAX_SOURCE - 2**20
_SKIPPED = "Run the folded cell above this one first, and then run this cell again."
_LOADER = """\
# @title Run this cell first: it unpacks {contents}
def {unpacker}(packed):
    import base64, io, sys, tempfile, zipfile
    from IPython import get_ipython

    folder = tempfile.mkdtemp(prefix="handout-")
    zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(folder)
    sys.path.insert(0, folder)
    from statgrade.student import await_start

    await_start(get_ipython())


{unpacker}("{packed}")"""


def framework_files(parts: Iterable[str]) -> dict[str, bytes]:
    """These modules and folders of statgrade, under their paths in the package."""
    root = Path(statgrade.__file__).parent
    paths = [path for part in parts for path in (root / part, *(root / part).rglob("*"))]
    return {
        path.relative_to(root.parent).as_posix(): path.read_bytes()
        for path in paths
        if path.suffix in (".py", ".html", ".json")
    }


def student_zip(handout: Mapping[str, bytes]) -> bytes:
    """Everything lies in one folder, so that handouts unzipped side by side stay apart."""
    folder = "{activity}-{variant}".format_map(json.loads(handout[CHECKS]))
    return zip_bytes({f"{folder}/{name}": file for name, file in _with_code(handout).items()})


def _with_code(handout: Mapping[str, bytes]) -> dict[str, bytes]:
    code = framework_files(_STUDENT_PARTS)
    return {**handout, **(_for_data(code) if _is_exam(handout) else code)}


def _is_exam(handout: Mapping[str, bytes]) -> bool:
    return "exam" in json.loads(handout[CHECKS])


def _for_data(code: Mapping[str, bytes]) -> dict[str, bytes]:
    """Only the modules that the set-up cell needs to load the data."""
    needed: dict[str, bytes] = {}
    pending = ["statgrade/student"]
    while pending:
        module = pending.pop()
        for path in {f"{module}.py", f"{module}/__init__.py"} & code.keys() - needed.keys():
            needed[path] = code[path]
            # This one imports the checker too, but not in an exam.
            top_level = module == "statgrade/student/opening"
            imported = imported_modules([code[path].decode()], top_level)
            pending += [module.rpartition("/")[0], *(name.replace(".", "/") for name in imported)]
    return dict(sorted(needed.items()))


def single_file(cells: list[tuple[bool, str]], handout: Mapping[str, bytes]) -> bytes | None:
    """The notebook with everything else packed into a folded cell before its set-up.

    None if that would leave too little room for answers in a notebook that can be graded.
    """
    if sum(map(len, handout.values())) > 8 * _MOST_PACKED:
        return None
    beside = {name: content for name, content in handout.items() if not name.endswith(".ipynb")}
    packed = base64.b64encode(zip_bytes(_with_code(beside))).decode()
    if len(packed) > _MOST_PACKED:
        return None
    contents = "the data" if _is_exam(handout) else "the data and the checker"
    loader = _LOADER.format(contents=contents, unpacker=UNPACKER, packed=packed)
    setup = next(place for place, (is_code, _) in enumerate(cells) if is_code)
    opening = [(True, loader), (True, with_guard(cells[setup][1], _SKIPPED))]
    return notebook_bytes([*cells[:setup], *opening, *cells[setup + 1 :]], hidden=loader)
