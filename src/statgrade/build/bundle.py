"""The zip that a TA uploads to Gradescope: one per activity, for all of its variants."""

from collections.abc import Sequence
from pathlib import Path

from statgrade.build.notebooks import notebook_bytes
from statgrade.build.packaging import framework_files
from statgrade.build.variants import Compiled
from statgrade.build.writing import Outputs
from statgrade.course import Course
from statgrade.environment import bundle_requirements
from statgrade.files import zip_bytes

_PARTS = """__init__.py course.py environment.py errors.py files.py author catalogue collect
    compare gradescope grading inspection key kinds results sandbox student"""
_SCRIPTS = Path(__file__).with_name("scripts")


def gradescope_bundle(
    course: Course, name: str, variants: Sequence[Compiled], derived: Outputs
) -> bytes:
    """Neither `variants` nor the `derived` files need be on disk yet."""
    settings = course.settings.gradescope
    files = framework_files(_PARTS.split())
    files |= {path.name: path.read_bytes().replace(b"\r\n", b"\n") for path in _SCRIPTS.iterdir()}
    seconds = b"%d" % (0.8 * settings.time_limit)
    files["run_autograder"] = files["run_autograder"].replace(b"@SECONDS@", seconds)
    standard = files["requirements.txt"].decode()
    files["requirements.txt"] = bundle_requirements(course.settings, standard).encode()
    files |= {f"course/{path}": content for path, content in course.packed(name).items()}
    for path, content in derived.items():
        inside = f"course/{path.relative_to(course.root).as_posix()}"
        files.pop(inside, None)
        files |= {inside: content} if content is not None else {}
    for compiled in variants:
        for file, content in compiled.files.items():
            files[f"course/assignments/{name}/{compiled.variant}/{file}"] = content
        files[f"course/solved/{compiled.variant}.ipynb"] = notebook_bytes(compiled.solved)
    return zip_bytes(files)
