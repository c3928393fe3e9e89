"""Chooses what the warm parent imports ahead, so that each child need not."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

from statgrade.collect.notebook import read_notebook
from statgrade.collect.submissions import Submission
from statgrade.collect.uploads import contents
from statgrade.errors import UnreadableError
from statgrade.grading.handout import imported_modules

# Students' code only chooses among these. The parent is not confined, and all children inherit
# from it, so it imports no module that runs a program or changes how another one behaves.
_STANDARD = """
    matplotlib.pyplot numpy pandas seaborn tqdm tqdm.auto tqdm.notebook
    scipy.integrate scipy.interpolate scipy.linalg scipy.optimize scipy.signal scipy.special
    scipy.stats
    sklearn sklearn.cluster sklearn.decomposition sklearn.ensemble sklearn.linear_model
    sklearn.metrics sklearn.model_selection sklearn.naive_bayes sklearn.neighbors sklearn.pipeline
    sklearn.preprocessing sklearn.svm sklearn.tree
    statsmodels.api statsmodels.formula.api statsmodels.stats.api statsmodels.stats.multitest
    statsmodels.stats.proportion statsmodels.stats.weightstats statsmodels.tsa.stattools
"""
# In a larger class, a module that so large a sample misses costs little beside the whole run.
_SAMPLE = 100
_SEVERAL = re.compile(r"^[ \t]*import .*,.*", re.MULTILINE)


def worth_warming(submissions: Sequence[Submission], declared: Collection[str]) -> set[str]:
    """The standard and `declared` modules that two submissions import, or the only one does."""
    sample = submissions[:: max(1, len(submissions) // _SAMPLE)]
    allowed = {*_STANDARD.split(), *declared}
    users = Counter(module for one in sample for module in _imports(one) & allowed)
    return {module for module, count in users.items() if count >= min(2, len(sample))}


def _imports(submission: Submission) -> set[str]:
    """The modules that its notebooks import, and the packages that hold those."""
    code: list[str] = []
    with suppress(UnreadableError):  # grading it will say why
        for _, content in contents(submission.uploads):
            code += read_notebook(content).code if isinstance(content, bytes) else []
    one_a_line = [_SEVERAL.sub(lambda line: line[0].replace(",", "\nimport "), c) for c in code]
    paths = (module.split(".", 3) for module in imported_modules(one_a_line))
    return {".".join(parts[:depth]) for parts in paths for depth in (1, 2, 3)}
