"""Writes src/statgrade/inspection/versions.json: names that only other releases of a library have.

Run it in statgrade's own environment whenever pyproject.toml moves a library to another series:

    python scripts/record_versions.py PYTHON_3_10 PYTHON_3_13
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from list_names import library_of

HERE = Path(__file__).parent
TABLE = HERE.parent / "src/statgrade/inspection/versions.json"
UV = [sys.executable, "-m", "uv", "--system-certs", "--quiet"]
OLDER = [
    "numpy==1.21.6 pandas==1.3.5 scipy==1.7.3 matplotlib==3.5.0 seaborn==0.11.2 "
    "statsmodels==0.13.1 scikit-learn==1.0.2",
    "numpy==1.23.5 pandas==1.5.3 scipy==1.10.1 matplotlib==3.5.3 seaborn==0.11.2 "
    "statsmodels==0.13.5 scikit-learn==1.1.3",
    "numpy==1.26.4 pandas==2.0.3 scipy==1.13.1 matplotlib==3.8.4 seaborn==0.12.2 "
    "statsmodels==0.14.1 scikit-learn==1.4.2",
]
NEWEST = "numpy pandas scipy matplotlib seaborn statsmodels scikit-learn"


def names_in(python):
    command = [python, HERE / "list_names.py"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def names_with(python, packages):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*UV, "venv", "--python", python, folder], check=True)
        python = Path(folder) / "bin/python"
        install = ["pip", "install", "--only-binary", ":all:", "--python", python]
        subprocess.run([*UV, *install, *packages.split()], check=True)
        return names_in(python)


def title(path):
    library = library_of(path)
    if not library or library in sys.stdlib_module_names:
        return "Python"
    return "scikit-learn" if library == "sklearn" else library


def main(oldest_python, newest_python):
    ours = names_in(sys.executable)
    older = [names_with(oldest_python, packages) for packages in OLDER]
    newest = names_with(newest_python, NEWEST)
    table = {part: defaultdict(lambda: defaultdict(set)) for part in ours}
    for age, theirs in (*(("an older", names) for names in older), ("a newer", newest)):
        for part, entries in theirs.items():
            for path, entry in entries.items():
                # Grading may run on any supported Python, so each end is held against the other.
                other_python = newest if age == "an older" else older[0]
                base = (other_python if title(path) == "Python" else ours)[part].get(path)
                if base and (lacking := set(entry["names"]) - set(base["names"])):
                    table[part][base["called"]][f"{age} {title(path)}"] |= lacking
    compact = {
        part: {
            called: {version: " ".join(sorted(names)) for version, names in versions.items()}
            for called, versions in entries.items()
        }
        for part, entries in table.items()
    }
    TABLE.write_text(json.dumps(compact, indent=0, sort_keys=True) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
