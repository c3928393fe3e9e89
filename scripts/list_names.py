"""Prints, as JSON, the public names and keywords of the libraries in this environment.

`record_versions.py` runs it in each environment that it compares.
"""

import importlib
import inspect
import json
import pkgutil
import sys
import warnings
from contextlib import suppress

MODULES = """
    itertools math random statistics
    matplotlib matplotlib.cm matplotlib.colors matplotlib.pyplot matplotlib.ticker
    numpy numpy.lib numpy.linalg numpy.polynomial numpy.random
    pandas pandas.api.types pandas.plotting pandas.testing pandas.util
    scipy scipy.integrate scipy.interpolate scipy.linalg scipy.misc scipy.optimize scipy.signal
    scipy.spatial.distance scipy.special scipy.stats scipy.stats.contingency
    seaborn
    sklearn sklearn.cluster sklearn.compose sklearn.datasets sklearn.decomposition sklearn.ensemble
    sklearn.feature_extraction.text sklearn.impute sklearn.linear_model sklearn.manifold
    sklearn.metrics sklearn.model_selection sklearn.naive_bayes sklearn.neighbors sklearn.pipeline
    sklearn.preprocessing sklearn.svm sklearn.tree sklearn.utils
    statsmodels statsmodels.api statsmodels.formula.api statsmodels.graphics.tsaplots
    statsmodels.stats.api statsmodels.stats.diagnostic statsmodels.stats.multitest
    statsmodels.stats.proportion statsmodels.stats.weightstats statsmodels.tsa.api
    statsmodels.tsa.stattools
"""
# Classes that students meet as results, and that none of those modules offers.
CLASSES = """
    matplotlib.legend:Legend
    pandas.core.groupby:DataFrameGroupBy pandas.core.groupby:SeriesGroupBy
    pandas.core.indexes.accessors:DatetimeProperties pandas.core.resample:Resampler
    pandas.core.strings.accessor:StringMethods pandas.core.window:Rolling
    scipy.stats._distn_infrastructure:rv_frozen
    statsmodels.regression.linear_model:OLSResults
    statsmodels.discrete.discrete_model:LogitResults
"""


def library_of(path):
    return path.split(":")[0].split(".")[0]


def public(owner):
    if owner.__name__ in sys.stdlib_module_names and "__all__" in vars(owner):
        return owner.__all__
    # numpy and scipy served their deprecated names without listing them.
    names = {*dir(owner), *vars(owner), *vars(owner).get("__deprecated_attrs__", ())}
    names.update(module.name for module in pkgutil.iter_modules(vars(owner).get("__path__", [])))
    return sorted(name for name in names if not name.startswith("_"))


def main():
    warnings.simplefilter("ignore")
    owners = {
        "": {"called": "", "names": sorted(n for n in sys.stdlib_module_names if n[0] != "_")}
    }
    functions = {}

    def add_function(path, function):
        with suppress(AttributeError, TypeError, ValueError):  # some built-ins have no signature
            parameters = inspect.signature(function).parameters.values()
            named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
            takes_any = any(p.kind == p.VAR_KEYWORD for p in parameters)
            function = inspect.unwrap(function)
            functions[path] = {
                # One that takes any keyword words its own refusal, and leaves its class out.
                "called": function.__name__ if takes_any else function.__qualname__,
                "names": [p.name for p in parameters if p.kind in named],
            }

    def add_class(path, kind):
        called = f"{library_of(kind.__module__)}:{kind.__name__}"
        owners[path] = {"called": called, "names": public(kind)}
        for name in ("__init__", *owners[path]["names"]):
            with suppress(AttributeError):
                if inspect.isroutine(method := getattr(kind, name)):
                    add_function(f"{path}.{name}", method)

    for path in MODULES.split():
        with suppress(ImportError):
            module = importlib.import_module(path)
            owners[path] = {"called": path, "names": public(module)}
            for name, value in list(vars(module).items()):
                if name.startswith("_"):
                    continue
                if not isinstance(value, type):
                    add_function(f"{path}:{name}", value)
                elif library_of(value.__module__) == library_of(path):
                    add_class(f"{path}:{name}", value)
    for path in CLASSES.split():
        with suppress(ImportError):
            add_class(path, pkgutil.resolve_name(path))
    # numpy still lists the methods that it has removed, and refuses them on use.
    arrays, array = owners["numpy:ndarray"], sys.modules["numpy"].eye(2)
    arrays["names"] = [name for name in arrays["names"] if hasattr(array, name)]
    json.dump({"attributes": owners, "keywords": functions}, sys.stdout)


if __name__ == "__main__":
    main()
