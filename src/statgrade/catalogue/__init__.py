"""The catalogue of statistical slips, as edits from source text to source text.

Each family of slips is a module of small functions, registered with `finder`. Nothing here runs
the code that it edits.
"""

from statgrade.catalogue import (  # noqa: F401  (importing a family registers its finders)
    arithmetic,
    association,
    branches,
    copying,
    distributions,
    end_points,
    events,
    fields,
    formulas,
    ingredients,
    layout,
    libraries,
    like_reference,
    loops,
    models,
    order,
    parts,
    preparation,
    repeats,
    resampling,
    significance,
    spelling,
    spread,
    summaries,
    tables,
    transforms,
    variables,
)
from statgrade.catalogue.ingredients import typed_numbers
from statgrade.catalogue.like_reference import nearest_first
from statgrade.catalogue.model import OF_STRUCTURE, OF_WRITING, UNPLACED, Edit, Scope, Slip
from statgrade.catalogue.other_lines import other_lines
from statgrade.catalogue.pieces import vague_edits
from statgrade.catalogue.search import edits

__all__ = [
    "OF_STRUCTURE",
    "OF_WRITING",
    "UNPLACED",
    "Edit",
    "Scope",
    "Slip",
    "edits",
    "nearest_first",
    "other_lines",
    "typed_numbers",
    "vague_edits",
]
