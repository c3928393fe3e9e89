"""The packages that a course declares, which `grade` and the Gradescope bundle both provide."""

import os
import shlex
import subprocess
import sys
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from statgrade.course import Settings
from statgrade.errors import StatgradeError


def require_packages(settings: Settings) -> None:
    """Stops unless each declared package is installed, at a version that the course allows."""
    unmet, faults = [], []
    for requirement in _declared(settings)[0]:
        if not _applies(requirement):
            continue
        version = _installed(requirement)
        if version is None or not _allows(requirement, version):
            unmet.append(str(requirement))
            found = f"{version} is installed" if version else "it is not installed"
            faults.append(f"{requirement}, but {found}")
    if unmet:
        command = [sys.executable, "-m", "pip", "install", *unmet]
        quoted = subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)
        raise StatgradeError(f"the course declares {'; and '.join(faults)}. Run: {quoted}")


def bundle_requirements(settings: Settings, standard: str) -> str:
    """The text of a requirements file: the `standard` pins, and the course's packages pinned."""
    require_packages(settings)
    lines = [line for line in standard.splitlines() if not line.startswith("#")]
    pins = {canonicalize_name(name): version for name, version in (s.split("==") for s in lines)}
    requirements, added = _declared(settings)
    for requirement in requirements:
        name = canonicalize_name(requirement.name)
        # A standard pin stays if it can, since it is known to suit Gradescope's Python.
        if name in pins and (requirement.url or not _allows(requirement, pins[name])):
            del pins[name]
        version = pins.get(name) or _installed(requirement)
        if version and _applies(requirement) and not requirement.url:
            requirement.specifier &= f"=={version.split('+')[0]}"  # no index has a local build
        added.append(str(requirement))
    return "".join(f"{line}\n" for line in (*map("==".join, pins.items()), *added))


def declared_modules(settings: Settings) -> set[str]:
    """The names by which the declared packages are imported, such as `yaml` for PyYAML."""
    declared = {canonicalize_name(requirement.name) for requirement in _declared(settings)[0]}
    modules = set()
    for package in declared:
        for distribution in metadata.distributions(name=package):
            modules |= {path.parts[0].split(".")[0] for path in distribution.files or []}
    return {module for module in modules if module.isidentifier() and module[0] != "_"}


def _declared(settings: Settings) -> tuple[list[Requirement], list[str]]:
    """The requirements, and any other lines for pip that only the bundle gets."""
    requirements, others = [], []
    for line in dict.fromkeys((*settings.packages, *settings.gradescope.packages)):
        try:
            requirements.append(Requirement(line))
        except InvalidRequirement:
            if line in settings.packages:
                raise StatgradeError(
                    f"`packages` in pyproject.toml holds {line!r}. Write a package as pip names "
                    'it, such as "polars" or "polars==1.9.0".'
                ) from None
            others.append(line)
    return requirements, others


def _applies(requirement: Requirement) -> bool:
    return requirement.marker is None or requirement.marker.evaluate()


def _allows(requirement: Requirement, version: str) -> bool:
    return requirement.specifier.contains(version, prereleases=True)


def _installed(requirement: Requirement) -> str | None:
    try:
        return metadata.version(requirement.name)
    except metadata.PackageNotFoundError:
        return None
