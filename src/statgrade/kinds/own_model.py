"""A student's model, for a later reference to read in the place of the right one."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.model_terms import paired_terms
from statgrade.inspection.answers import Answers
from statgrade.inspection.fits import Fit
from statgrade.inspection.formula_copies import design_for
from statgrade.inspection.models import final_step, formula_of, library_of
from statgrade.kinds.predicts import accuracy, as_labels

_LINE = {"slope": ("params", 1), "intercept": ("params", 0), "pvalue": ("pvalues", 1)}
_LINE |= {"stderr": ("bse", 1), "intercept_stderr": ("bse", 0)}


class OwnModel:
    """It has the student's numbers, under the names and in the order of the reference's model.

    What it cannot give raises an exception or is NaN, and then nothing is carried in this way.
    """

    def __init__(self, name: str, answers: Answers, fit: Fit, model: Any, right: Any) -> None:
        self._name, self._answers, self._fit = name, answers, fit
        self._model, self._right = model, right.parts
        self._predicted: list[tuple[pd.DataFrame, bool, Any]] = []

    def __deepcopy__(self, memo: Any) -> "OwnModel":
        return self

    def _by_term(self, values: Any, absent: float = np.nan) -> Any:
        pairs = paired_terms(self._right, self._fit.parts)
        places = range(len(self._right.names))
        ordered = np.array([values[pairs[at]] if at in pairs else absent for at in places])
        is_named = isinstance(getattr(self._model, "params", None), pd.Series)
        return pd.Series(ordered, self._right.names) if is_named else ordered

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in _LINE:
            of_each, place = _LINE[name]
            return np.asarray(getattr(self, of_each))[place]
        if name not in self._fit.statistics:
            raise AttributeError(name)
        value = self._fit.statistics[name]
        return self._by_term(value) if np.ndim(value) else np.float64(value)

    @property
    def params(self) -> Any:
        return self._by_term(self._fit.parts.coefficients)

    @property
    def coef_(self) -> Any:
        shape = np.shape(self._model.coef_)
        return self.params[-np.prod(shape) :].reshape(shape)

    @property
    def intercept_(self) -> Any:
        return np.reshape(self.params[0], np.shape(self._model.intercept_))[()]

    @property
    def rvalue(self) -> Any:
        return np.sign(self.slope) * np.sqrt(self.rsquared)

    @property
    def nobs(self) -> float:
        return float(self._fit.rows)

    @property
    def fittedvalues(self) -> Any:
        if self._fit.parts.family != "linear" or len(self._fit.parts.fitted) != self._fit.rows:
            raise AttributeError("fittedvalues")
        return pd.Series(self._fit.parts.fitted)

    @property
    def resid(self) -> Any:
        return self._fit.parts.response - self.fittedvalues

    def conf_int(self, alpha: float = 0.05) -> Any:
        from scipy import stats

        law = stats.norm() if self.is_normal else stats.t(self.df_resid)
        reach = law.isf(alpha / 2) * self.bse
        ends = np.column_stack([self.params - reach, self.params + reach])
        return pd.DataFrame(ends, self._right.names) if isinstance(reach, pd.Series) else ends

    def predict(self, rows: Any) -> Any:
        predicted = self._predictions(rows, False)
        if hasattr(last := final_step(self._model), "classes_"):
            if predicted.dtype.kind == "f" and len(last.classes_) == 2:
                return last.classes_[(predicted > 0.5).astype(int)]
            return predicted
        is_labelled = library_of(self._model) == "statsmodels" and not isinstance(rows, list)
        if is_labelled and not isinstance(rows, np.ndarray):
            return pd.Series(predicted, pd.DataFrame(rows).index if len(predicted) > 1 else None)
        return predicted

    def predict_proba(self, rows: Any) -> Any:
        chances = self._predictions(rows, True)
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])

    def score(self, rows: Any, y: Any) -> float:
        y, predicted = np.ravel(y), self._predictions(rows, False)
        if hasattr(final_step(self._model), "classes_"):
            return accuracy(as_labels(predicted, y)[0], y)
        return float(1 - np.mean((y - predicted.ravel()) ** 2) / np.var(y))

    def _predictions(self, rows: Any, chances: bool) -> Any:
        """From the student's coefficients if the reference has all their terms; else they are
        asked of the model itself.
        """
        theirs = self._fit.parts
        is_bare = (
            self._right.takes_design and theirs.takes_design and theirs.coefficients is not None
        )
        if is_bare and len(paired_terms(self._right, theirs)) == len(theirs.names):
            linear = self._design(rows) @ np.asarray(self._by_term(theirs.coefficients, 0.0))
            if theirs.family in _INVERSE_LINKS:
                return _INVERSE_LINKS[theirs.family](linear)
        table = _as_table(rows, getattr(self._model, "feature_names_in_", None))
        for asked, were_chances, predicted in self._predicted:
            if were_chances == chances and asked.equals(table):
                return predicted
        is_named = isinstance(table.columns[0], str)
        outcome = self._answers.predict(self._name, table if is_named else table.values, chances)
        if outcome.error:
            raise ValueError("the model cannot predict these rows")
        self._predicted.append((table, chances, np.asarray(outcome.value)))
        return self._predicted[-1][2]

    def _design(self, rows: Any) -> Any:
        if formula := formula_of(self._model):
            return design_for(formula, _as_table(rows, None))
        design = np.atleast_2d(np.asarray(rows, float))
        has_all = design.shape[1] == len(self._right.names)
        return design if has_all else np.column_stack([np.ones(len(design)), design])


_INVERSE_LINKS: dict[str, Callable[[Any], Any]] = {
    "linear": lambda linear: linear,
    "logistic": lambda linear: 1 / (1 + np.exp(-linear)),
    "Poisson": np.exp,
}


def _as_table(rows: Any, names: Any) -> pd.DataFrame:
    if isinstance(rows, dict):
        return pd.DataFrame({name: np.atleast_1d(column) for name, column in rows.items()})
    return rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, columns=names)
