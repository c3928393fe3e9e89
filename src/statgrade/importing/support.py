"""Brings along what lies beside the notebook: data files, pictures and helper modules."""

import ast
import base64
import mimetypes
import re
import sys
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from statgrade.catalogue.syntax import called
from statgrade.errors import StatgradeError
from statgrade.importing.draft import Cell, Draft
from statgrade.importing.syntax import literal, loads, needed_by, parse, sets, walk, with_lines

_PICTURE = re.compile(
    r"""(!\[[^\]]*\]\(|<img\b[^>]*?\bsrc=["']?)((?!\w+:)[^"')>\n]+?)(?=["')>]|\s["\w])"""
)
_LARGEST_PICTURE = 2 * 2**20
_NOT_DATA = (".py", ".pyc", ".ipynb")
_GRADES = re.compile(r"test|solution|answer|grad(e|ing)|check", re.I)


def embed_pictures(draft: Draft, folder: Path) -> None:
    """A handout is one file, so its pictures go inside it."""

    def embed(found: re.Match[str], number: int) -> str:
        path = folder / unquote(found[2])
        kind = mimetypes.guess_type(path.name)[0] or ""
        if not (kind.startswith("image/") and _is_file(path)):
            draft.note(number, f"The picture {found[2]} was not found.")
        elif path.stat().st_size > _LARGEST_PICTURE:
            draft.note(number, f"The picture {found[2]} is over 2 MB. Paste in a smaller one.")
        else:
            return f"{found[1]}data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
        return found[0]

    for cell in (cell for cell in draft.all_cells() if not cell.is_code):
        cell.text = _PICTURE.sub(lambda found, at=cell.number: embed(found, at), cell.text)  # type: ignore[misc]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):  # a long string in the code is no path
        return False


def inline_helpers(draft: Draft, folder: Path) -> None:
    """Put the definitions that the notebook uses from a module beside it in place of the import."""
    cells = [cell for cell in draft.cells if cell.is_code]
    for cell in cells:
        edits = []
        for statement in parse(cell.text):
            match statement:
                case ast.Import([ast.alias(module)]) | ast.ImportFrom(str(module)):
                    path = folder / f"{module.replace('.', '/')}.py"
                    is_staffs = f"{module}.py" in set(draft.staff_files) - set(draft.listed_files)
                    if path.is_file() and not is_staffs and not _GRADES.search(module):
                        edits.append((statement, path))
        for statement, path in reversed(edits):
            if code := _definitions(statement, path, draft):
                cell.text = with_lines(cell.text, [(statement, code)])
                draft.note(
                    cell.number,
                    f"What the notebook uses of {path.name} now stands in this cell. See that it "
                    "gives nothing away.",
                )


def _definitions(statement: ast.stmt, path: Path, draft: Draft) -> str:
    source = path.read_text("utf-8-sig", errors="replace")
    module, aliases = parse(source), statement.names  # type: ignore[attr-defined]
    own = [one for cell in draft.cells if cell.is_code for one in parse(cell.text)]
    everything = "\n".join(cell.text for cell in draft.cells)
    prefix = re.compile(
        rf"(?<![\w.]){re.escape(aliases[0].asname or aliases[0].name)}\.(?!py\b)(\w+)"
    )
    if isinstance(statement, ast.Import):
        wanted = set(prefix.findall(everything))
    elif aliases[0].name == "*":
        wanted = set(re.findall(r"\w+", everything))
    else:
        wanted = {alias.name for alias in aliases}
    kept: list[ast.stmt] = []
    while len(more := needed_by(wanted, module)) > len(kept):  # a function may use a later one
        kept = more
        wanted.update(name for one in kept for name in loads(one))
    defined, theirs = (
        {n for one in code if not isinstance(one, ast.Import | ast.ImportFrom) for n in sets(one)}
        for code in (kept, own)
    )
    if not module or defined & theirs:
        return ""
    if isinstance(statement, ast.Import):
        for cell in draft.cells:
            cell.text = prefix.sub(r"\1", cell.text)
        for test in (test for question in draft.questions for test in question.tests):
            test.source = prefix.sub(r"\1", test.source)
    renamed = [f"{a.asname} = {a.name}" for a in aliases if a.asname and a.name in defined]
    return "\n".join([f"# From {path.name}", *map(ast.unparse, kept), *renamed])


def note_imports(draft: Draft, folder: Path) -> None:
    for cell in (cell for cell in draft.all_cells() if cell.is_code):
        for node in walk(parse(cell.text)):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            for name in {name.partition(".")[0] for name in names} - {"", *sys.stdlib_module_names}:
                if (folder / f"{name}.py").is_file() or any((folder / name).glob("*.py")):
                    advice = "is a module of your own. Paste in what students may see of it."
                elif name == "datascience" or not find_spec(name):
                    advice = "has to be installed, and listed under `packages` in pyproject.toml."
                else:
                    continue
                draft.note(cell.number, f"`{name}` {advice}")


def gather_data(draft: Draft, folder: Path, data: Path, activity: str) -> dict[Path, Path]:
    """Map each file to write in `data` to its original, and mend the paths in the cells."""
    cells = draft.all_cells()
    listed = [path for name in draft.listed_files for path in _files_at(folder / name)]
    named: dict[Path, dict[str, list[Cell]]] = {path.resolve(): {} for path in listed}
    withheld = {p.resolve() for name in draft.staff_files for p in _files_at(folder / name)}
    withheld -= named.keys()
    tests = [Cell(t.number, True, t.source, True) for one in draft.questions for t in one.tests]
    for cell in (cell for cell in (*cells, *tests) if cell.is_code):
        for text, path in _files_named(cell, folder, draft):
            named.setdefault(path.resolve(), {}).setdefault(text, []).append(cell)
    copies: dict[Path, Path] = {}
    for path, mentions in named.items():
        if path.suffix in _NOT_DATA or (not mentions and path.name == "requirements.txt"):
            continue
        readers = [cell for own in mentions.values() for cell in own]
        seen = [cell for cell in readers if cell in draft.cells and not cell.is_staffs]
        is_staffs = path in withheld or bool(readers and not seen)
        is_inside = path.is_relative_to(folder.resolve())
        old = PurePosixPath(
            path.relative_to(folder.resolve()).as_posix() if is_inside else path.name
        )
        usual = PurePosixPath(*old.parts[old.parts[0] == "data" and len(old.parts) > 1 :])
        new = PurePosixPath("staff", usual) if is_staffs else usual
        if _differs(copies.get(data / new, data / new), path):
            new = new.with_name(f"{activity}_{new.name}")
            if _differs(copies.get(data / new, data / new), path):
                raise StatgradeError(f"{data / new} already exists, and differs from {path}")
            draft.note(0, f"data/ has another {usual.name}, so this one is now {new.name}.")
        copies[data / new] = path
        for text in mentions:
            is_whole = (folder / text).resolve() == path
            if is_whole and (new != usual or not is_inside):
                _rename(text, str(new), readers if is_staffs else cells)
            elif new != usual:
                _rename(path.name, new.name, readers if is_staffs else cells)
        if not mentions:
            draft.note(0, f"No code names {old}. Students get it only if the solution reads it.")
    return copies


def _files_at(path: Path) -> list[Path]:
    return sorted(p for p in (path, *path.rglob("[!.]*")) if p.is_file())


def _files_named(cell: Cell, folder: Path, draft: Draft) -> list[tuple[str, Path]]:
    """The files that a string in the cell names: whole, or below a folder that another names."""
    nodes = walk(parse(cell.text))
    written = [n for n in nodes if re.match(r"to_|save", called(n)) and isinstance(n, ast.Call)]
    targets = walk(argument for call in written for argument in call.args)
    texts = _texts([node for node in nodes if node not in targets])
    others = _texts(walk(one for c in draft.cells if c.is_code for one in parse(c.text)))
    folders = ["", *(text for text in others if re.fullmatch(r"[\w./-]{1,99}", text))]
    found = []
    for text in (text for text in texts if re.search(r"\w\.\w+$", text)):
        paths = (folder / above / text.lstrip("/") if above else folder / text for above in folders)
        found += [(text, path) for path in paths if _is_file(path)][:1]
    for node in (n for n in nodes if isinstance(n, ast.Call) and n.args):
        is_reader = called(node).startswith(("read_", "load")) and called(node) != "loads"
        text = literal(node.args[0])
        if is_reader and isinstance(text, str) and text not in dict(found) and not cell.is_staffs:
            what = (
                "is on the web" if "://" in text or called(node) == "load_dataset" else "is missing"
            )
            draft.note(cell.number, f"{text[:200]} {what}. Put a copy in data/, and read that.")
    return found


def _texts(nodes: list[ast.AST]) -> list[str]:
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    return list(dict.fromkeys(value for value in values if isinstance(value, str)))


def _differs(there: Path, path: Path) -> bool:
    return there.exists() and (not there.is_file() or there.read_bytes() != path.read_bytes())


def _rename(old: str, new: str, cells: list[Cell]) -> None:
    for cell in dict.fromkeys(cells):
        cell.text = re.sub(rf"(?<![\w.-]){re.escape(old)}(?!\w)", lambda _: new, cell.text)
