"""Runs notebooks in real Jupyter kernels."""

import json
import sys

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient


def execute(notebook, folder, scratch, python=sys.executable, environment=None, stop=False):
    """Run every cell with `folder` as the working folder, and return the executed cells.

    With `stop`, it raises where Run All would stop.
    """
    spec = scratch / "kernels/under-test"
    spec.mkdir(parents=True, exist_ok=True)
    command = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel = {"argv": command, "language": "python", "display_name": "", "env": environment or {}}
    (spec / "kernel.json").write_text(json.dumps(kernel))
    specs = KernelSpecManager(kernel_dirs=[str(spec.parent)])
    manager = AsyncKernelManager(kernel_name=spec.name, kernel_spec_manager=specs)
    document = nbformat.from_dict(notebook.document())
    client = NotebookClient(document, km=manager, timeout=120, allow_errors=not stop)
    return client.execute(cwd=str(folder), cleanup_kc=True).cells


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def problems(cells):
    """Errors and warnings."""
    found = [f"{o.ename}: {o.evalue}" for o in outputs(cells) if o.output_type == "error"]
    warned = [o.text for o in outputs(cells) if o.get("name") == "stderr"]
    return found + [text for text in warned if "building the font cache" not in text]


def shown(cells, kind="text/plain"):
    """What the checks displayed."""
    checks = [cell for cell in cells if cell.source.startswith("check")]
    return "\n".join(output["data"][kind] for output in outputs(checks) if "data" in output)
