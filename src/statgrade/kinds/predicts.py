"""Any model that predicts held-back rows well enough. Their labels never leave the judge."""

from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from statgrade.compare.forms import FormError
from statgrade.compare.marks import Mark
from statgrade.inspection.answers import Answers
from statgrade.inspection.holds import Hold
from statgrade.inspection.models import final_step, library_of
from statgrade.inspection.plain import MAX_ITEMS, Other, normalise
from statgrade.inspection.predictions import predictions

AS_THEY_ARE = "New rows come with the original columns, so keep any recoding inside the model."
_CONSTANT = "It predicts the same for every row, so it has learnt nothing from the predictors."


@dataclass
class Predicts:
    """What a reference returns to accept any model that does well enough on the rows `X` and `y`.

    `at_least` is an accuracy for classes, and an R² for numbers. `at_most` is a root mean squared
    error. `model` is the author's own, which has to pass, and which later answers work on.
    """

    model: Any
    X: Any
    y: Any
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None

    def __post_init__(self) -> None:
        self.X = pd.DataFrame(self.X) if isinstance(self.X, pd.Series) else self.X
        self.y = np.ravel(np.asarray(self.y))

    def shuffled(self, rng: np.random.Generator) -> "Predicts":
        """The rows without their order and index, either of which may tell their labels."""
        if len(self.X) != len(self.y):
            raise FormError(f"{len(self.X)} held-back rows, but {len(self.y)} labels")
        order = rng.permutation(len(self.y))
        if isinstance(self.X, pd.DataFrame):
            return replace(self, X=self.X.iloc[order].reset_index(drop=True), y=self.y[order])
        return replace(self, X=np.asarray(self.X)[order], y=self.y[order])

    def validate(self) -> None:
        if (self.at_least is None) == (self.at_most is None):
            raise FormError("a `Predicts` that needs either at_least or at_most")
        if pd.isna(self.y).any() or len(set(self.y)) < 2:
            raise FormError("held-back labels that are missing, or all alike")
        for name, column in pd.DataFrame(self.X).items():
            if np.array_equal(column.to_numpy(), self.y):
                raise FormError(f"held-back rows whose column {name!r} is the label. Drop it")
        if isinstance(normalise(self.X), Other):
            raise FormError(f"held-back rows of over {MAX_ITEMS:,} entries. Keep fewer")
        score = self.score(self._own_predictions())
        if not self._is_enough(score):
            raise FormError(
                f"a model whose own {self._measure()} on the held-back rows is {score:.3g}. It has "
                "to reach the target, and do better than a constant"
            )

    def _own_predictions(self) -> Any:
        with suppress(Exception):
            return predictions(self.model, self.X, {})
        try:  # with no notebook's tables to name them, an array's columns go by their order
            return predictions(self.model, np.asarray(self.X), {})
        except Exception as error:
            raise FormError(f"a model that cannot predict the held-back rows: {error}") from error

    @property
    def has_classes(self) -> bool:
        if self.at_most is not None:
            return False
        if self.y.dtype.kind not in "iuf" or len(set(self.y)) == 2:
            return True
        if library_of(self.model) == "sklearn":
            return hasattr(final_step(self.model), "classes_")
        own = self._own_predictions()
        return bool(own.shape[1:] > (1,) or np.isin(own, self.y).all())

    def _measure(self) -> str:
        if self.at_most is not None:
            return "root mean squared error"
        return "accuracy" if self.has_classes else "R²"

    def score(self, predicted: Any) -> float:
        """Raises FormError unless there is one usable prediction for each row."""
        if self.has_classes:
            return max(accuracy(one, self.y) for one in as_labels(predicted, self.y))
        try:
            errors = np.asarray(predicted, float).reshape(self.y.shape) - self.y
        except (TypeError, ValueError) as error:
            raise FormError("predictions that are not one number for each row") from error
        if not np.isfinite(errors).all():
            raise FormError("predictions of which some are missing")
        mean_square = float(np.mean(errors**2))
        if self.at_most is not None:
            return float(np.sqrt(mean_square))
        return float(1 - mean_square / np.var(self.y))

    def _is_enough(self, score: float) -> bool:
        """Whether it reaches the target, and beats the best constant."""
        if self.at_most is not None:
            return bool(score <= self.at_most and score < np.std(self.y))
        constant = pd.Series(self.y).value_counts(normalize=True).max() if self.has_classes else 0
        return bool(score >= (self.at_least or 0) - 1e-12 and score > constant + 1e-12)

    def judge(self, name: str, answers: Answers, seen: str) -> Mark:
        """No message gives the score or an error's text: either could spell out the rows."""
        outcome = answers.predict(name, self.X)
        if outcome.error:
            hold = Hold("predictions")
            message = f"{seen} This answer {hold.reason()}, so staff will look at it. {AS_THEY_ARE}"
            return Mark("held", message, hold=hold)
        try:
            score = self.score(outcome.value)
        except FormError as error:
            return Mark("wrong", f"{seen} On the held-back rows it gives {error}.")
        if self._is_enough(score):
            return Mark("correct", f"{seen} It predicts the held-back rows well enough.", 1.0)
        predicted = as_labels(outcome.value, self.y)[0] if self.has_classes else outcome.value
        if len(set(np.ravel(predicted))) == 1:
            return Mark("mistake", f"{seen} {_CONSTANT}", 0.0, "constant", _CONSTANT)
        return Mark(
            "wrong",
            f"{seen} Its {self._measure()} on the held-back rows misses the target. Judge it on "
            "rows that it was not fitted on, as by cross-validation. " + AS_THEY_ARE,
        )


def accuracy(predicted: Any, labels: Any) -> float:
    return float(np.mean(np.asarray(predicted, object) == np.asarray(labels, object)))


def as_labels(predicted: Any, labels: Any) -> list[Any]:
    """The ways to read predictions as these labels: they may be chances, or numbers for names."""
    classes, predicted = np.unique(labels), np.asarray(predicted)
    if predicted.shape == (len(labels), len(classes)) and predicted.dtype.kind == "f":
        return [classes[predicted.argmax(axis=1)]]
    if predicted.shape not in ((len(labels),), (len(labels), 1)):
        raise FormError("something other than one prediction for each row")
    predicted = predicted.ravel()
    if predicted.dtype.kind not in "biuf" or set(predicted) <= set(classes):
        return [predicted]
    if len(classes) == 2:
        is_second = (predicted > 0.5).astype(int)
        # Which of two names a student codes as 1 is their own affair.
        is_named = classes.dtype.kind not in "biuf"
        return [classes[is_second], classes[1 - is_second]] if is_named else [classes[is_second]]
    if set(predicted) <= set(range(len(classes))):
        return [classes[predicted.astype(int)]]
    return [predicted]
