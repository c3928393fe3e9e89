"""The catalogue of statistical slips, as edits from source text to source text.

Each family of slips is a module of small functions, registered with `finder`. Nothing here runs
the code that it edits.
"""

from statgrade.catalogue import (  # noqa: F401  (importing a family registers its finders)
    arithmetic,
    association,
    branches,
    distributions,
    end_points,
    events,
    formulas,
    ingredients,
    libraries,
    like_reference,
    loops,
    models,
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
from statgrade.catalogue.model import Edit, Scope, Slip
from statgrade.catalogue.pieces import vague_edits
from statgrade.catalogue.search import edits

__all__ = ["Edit", "Scope", "Slip", "edits", "typed_numbers", "vague_edits"]
