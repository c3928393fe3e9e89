"""The guard around the import in a handout's set-up cell.

If that import fails, none of our code is there to say why, so the cell has to. A notebook is read
without the guard: one that was handed out with it then has the same set-up cell as one without.
"""

import re

SETUP_MARK = "from statgrade.student import start"
# IPython shows a UsageError as one line, with no traceback.
_BEFORE = f'''\
try:
    {SETUP_MARK}
except ModuleNotFoundError:
    from IPython.core.error import UsageError

    raise UsageError(
        "'''
_AFTER = '"\n    ) from None'
_GUARD = re.compile(f'{re.escape(_BEFORE)}[^"\n]*{re.escape(_AFTER)}')
_IMPORT = re.compile(rf"^{re.escape(SETUP_MARK)}(?= *(#|$))", re.MULTILINE)


def with_guard(source: str, advice: str) -> str:
    """The cell, made to give this advice where the handout's files cannot be found."""
    return _IMPORT.sub(_BEFORE + advice + _AFTER, without_guard(source))


def without_guard(source: str) -> str:
    return _GUARD.sub(SETUP_MARK, source)
