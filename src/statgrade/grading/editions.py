"""Finds the edition of a handout that a notebook was written on.

A build that changes a variant's data or questions makes a new edition, and moves the old handout
to editions/. The set-up cell names the edition as `<data>_<questions>`, with a digest of each. Say
`aaa_qqq` was handed out, and a rebuild with other data made `bbb_qqq`:

    the notebook says    it is graded on
    aaa_qqq              the archived handout, with the data that the student had
    ccc_qqq              the current handout, with `same_data` false: no such data is on record
    aaa_rrr              nothing: no such questions are on record, so it needs attention
    aaa                  the handout with that data whose questions best fit the notebook's text

The last form is that of version 0.1.0, which named only the data.
"""

import re
from dataclasses import dataclass

from statgrade.collect.notebook import Cell, Notebook
from statgrade.errors import UnreadableError
from statgrade.grading.asked import asked_by, signature
from statgrade.grading.handout import Handout
from statgrade.grading.prompts import labelled

_CHECK = re.compile(r"^check\((.*)\)", re.MULTILINE)


@dataclass(frozen=True)
class Match:
    """The handout on which to grade a notebook, and how sure that choice is."""

    handout: Handout
    same_data: bool = True  # False if the notebook may have been written on other data
    doubt: str = ""  # for staff


def restoring(handout: Handout) -> str:
    """Tell staff how to put back an edition that is not on record."""
    return (
        "Copy the files that were handed out with it into a new folder in "
        f"editions/{handout.activity}/{handout.folder.name}/, and grade again"
    )


def match_edition(notebook: Notebook, named: str, editions: list[Handout]) -> Match:
    """Choose the handout for a notebook whose set-up cell names the edition `named`.

    `editions` are those of its variant, the current one first. Raises UnreadableError if none
    fits.
    """
    data, _, questions = named.partition("_")
    alike = [handout for handout in editions if handout.edition.endswith(questions)]
    if not alike:
        raise UnreadableError(
            f"is from the edition {named}, which is not on record. {restoring(editions[0])}"
        )
    same = [handout for handout in alike if handout.edition.startswith(data)]
    same_data = len({handout.edition.partition("_")[0] for handout in same}) == 1
    pool = same or alike
    if questions or (not named and len(pool) == 1):
        return Match(pool[0], same_data)

    # Its name does not say what it asks, so its text has to.
    text = "\n".join(cell.source for cell in notebook.cells)
    checked = {n for call in _CHECK.findall(text) for n in re.findall(r"""['"](\w+)['"]""", call)}
    checked.update(labelled(Cell(False, text)))
    words = checked.union(re.findall(r"\w+", "\n".join(notebook.code)))
    asks = {handout.folder: asked_by(handout) for handout in pool}

    def differences(handout: Handout) -> tuple[list[str], list[str]]:
        asked = asks[handout.folder].keys()
        return sorted(checked - asked), sorted(asked - words)

    def distance(handout: Handout) -> tuple[int, bool, int]:
        unlike = (
            a.parameters != signature(a.name, notebook.code) for a in asks[handout.folder].values()
        )
        return sum(map(len, differences(handout))), handout.edition != named, sum(unlike)

    best = min(pool, key=distance)
    extra, absent = differences(best)
    if not named or not (extra or absent):
        return Match(best, same_data)
    if extra and absent:
        raise UnreadableError(
            f"has `{extra[0]}` where the handout on record has `{absent[0]}`, so it seems to be "
            f"from another edition. {restoring(editions[0])}"
        )
    doubt = f"checks `{extra[0]}`, which is no question" if extra else f"never names `{absent[0]}`"
    return Match(best, same_data, f"It {doubt}, so its handout may have had other questions.")
