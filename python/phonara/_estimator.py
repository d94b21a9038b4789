"""What makes a recipe a scikit-learn estimator."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._progress import Running

Array = NDArray[Any]
_NUMBERS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


@dataclass(frozen=True)
class Rows:
    x: Array
    y: Array
    classes: int | None
    weights: Array | None
    validation: Array | None
    seed: int


@dataclass(kw_only=True, repr=False, eq=False)
class Common:
    """`n_jobs` is the number of threads; None or a negative number is one for each core."""

    _name: ClassVar[str]
    random_state: Any = 0
    n_jobs: int | None = None


class _Estimator(Common, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _running(self) -> Running:
        return Running(self.n_jobs if self.n_jobs and self.n_jobs > 0 else None)

    def _recipe(self, **changed: object) -> str:
        parts = [self._name]
        for name, value in (self.get_params() | changed).items():
            if name in ("random_state", "n_jobs") or value is None or value is False:
                continue
            is_word = isinstance(value, str)
            parts.append(value if is_word else name if value is True else f"{name}={value}")
        return ":".join(parts)

    def _rows(
        self, x: Array, y: Array, has_classes: bool, weights: Any = None, validation: Any = None
    ) -> Rows:
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        classes, places = np.unique(y, return_inverse=True) if has_classes else (None, y)
        return Rows(
            x,
            np.asarray(places, np.float64),
            None if classes is None else len(classes),
            None if weights is None else np.asarray(weights, np.float64),
            None if validation is None else np.asarray(validation, np.bool_),
            int(seed),
        )


class _Booster(_Estimator):
    def _fit(self, rows: Rows, constant: Any) -> None:
        self.model_: Any
        try:
            self.model_ = _core.fit(self._recipe(), rows, self._running())
        except _core.CannotSplit as error:
            # Searches and ensembles expect a model even then, as the originals give.
            warnings.warn(str(error), stacklevel=3)
            self.model_ = constant.fit(rows.x, rows.y, sample_weight=rows.weights)

    def _predictions(self, X: ArrayLike, of_constant: str) -> Array:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, **_NUMBERS)
        if isinstance(self.model_, _core.Fitted):
            return self.model_.predict(x, self._running())
        return np.reshape(getattr(self.model_, of_constant)(x), (len(x), -1))


class Classifier(ClassifierMixin, _Booster):
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        validation: ArrayLike | None = None,
    ) -> Self:
        """`weights` scale each row's loss. `validation` marks the rows that `patience` watches."""
        x, labels = validate_data(self, X, y, ensure_min_samples=2, **_NUMBERS)
        check_classification_targets(labels)
        self.classes_: Array = np.unique(labels)
        if len(self.classes_) == 1:
            raise _core.Error("y has only one class, and two are needed")
        self._fit(self._rows(x, labels, True, weights, validation), DummyClassifier())
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        return self._predictions(X, "predict_proba")

    def predict(self, X: ArrayLike) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class Regressor(RegressorMixin, _Booster):
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        validation: ArrayLike | None = None,
    ) -> Self:
        """`weights` scale each row's loss. `validation` marks the rows that `patience` watches."""
        x, numbers = validate_data(self, X, y, ensure_min_samples=2, y_numeric=True, **_NUMBERS)
        self._fit(self._rows(x, numbers, False, weights, validation), DummyRegressor())
        return self

    def predict(self, X: ArrayLike) -> Array:
        return self._predictions(X, "predict")[:, 0]


class Selector(SelectorMixin, _Estimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Leaves the columns that are kept in `selected_`, best first. Floats in y are a number."""
        x, labels = validate_data(self, X, y, ensure_min_samples=2, **_NUMBERS)
        kind = type_of_target(labels, "y", raise_unknown=True)
        has_classes = kind == "binary" or labels.dtype.kind != "f"
        most = {"k": min(self.k, x.shape[1])} if hasattr(self, "k") else {}
        kept = _core.select(
            self._recipe(**most), self._rows(x, labels, has_classes), self._running()
        )
        self.selected_: Array = np.array(kept, np.intp)
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)
