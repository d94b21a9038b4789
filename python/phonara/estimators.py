"""Phonara's boosters and selectors as scikit-learn estimators.

Parameters are the settings of the recipe of that name, and None is the setting's default. These
know nothing of subjects: give `groups` to scikit-learn's splitters, or use `phonara.study`.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from ._estimator import Classifier, Common, Regressor, Selector


@dataclass(kw_only=True, repr=False, eq=False)
class _Trees(Common):
    trees: int | None = None
    rate: float | None = None
    depth: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class _Gradients(_Trees):
    subsample: float | None = None
    colsample: float | None = None
    patience: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class _Leaves(_Gradients):
    leaves: int | None = None
    min_leaf: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class _Bins(_Gradients):
    bins: int | None = None
    l2: float | None = None
    min_child_weight: float | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class _Penalties(_Bins):
    l1: float | None = None
    min_gain: float | None = None


class _GradientBoosting(_Leaves):
    _name = "gb"


@dataclass(kw_only=True, repr=False, eq=False)
class _HistGradientBoosting(_Leaves, _Bins):
    _name = "histgb"


class _XGBoost(_Penalties):
    _name = "xgboost"


@dataclass(kw_only=True, repr=False, eq=False)
class _LightGBM(_Leaves, _Penalties):
    _name = "lightgbm"
    goss: bool = False
    top: float | None = None
    other: float | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class _CatBoost(_Gradients):
    _name = "catboost"
    bins: int | None = None
    l2: float | None = None
    randomness: float | None = None
    ordered: bool = False


class _AdaBoost(_Trees):
    _name = "adaboost"


class GradientBoostingClassifier(_GradientBoosting, Classifier):
    """The recipe `gb`, for classes."""


class GradientBoostingRegressor(_GradientBoosting, Regressor):
    """The recipe `gb`, for a number."""


class HistGradientBoostingClassifier(_HistGradientBoosting, Classifier):
    """The recipe `histgb`, for classes."""


class HistGradientBoostingRegressor(_HistGradientBoosting, Regressor):
    """The recipe `histgb`, for a number."""


class XGBoostClassifier(_XGBoost, Classifier):
    """The recipe `xgboost`, for classes."""


class XGBoostRegressor(_XGBoost, Regressor):
    """The recipe `xgboost`, for a number."""


class LightGBMClassifier(_LightGBM, Classifier):
    """The recipe `lightgbm`, for classes."""


class LightGBMRegressor(_LightGBM, Regressor):
    """The recipe `lightgbm`, for a number."""


class CatBoostClassifier(_CatBoost, Classifier):
    """The recipe `catboost`, for classes."""


class CatBoostRegressor(_CatBoost, Regressor):
    """The recipe `catboost`, for a number."""


class AdaBoostClassifier(_AdaBoost, Classifier):
    """The recipe `adaboost`, for classes."""


class AdaBoostRegressor(_AdaBoost, Regressor):
    """The recipe `adaboost`, for a number."""


@dataclass(repr=False, eq=False)
class MRMR(Selector):
    """Keeps up to `k` columns that say much of the label and little of each other.

    `information` goes by mutual information, as a difference or a quotient, and not by F.
    """

    _name = "mrmr"
    k: int = 10
    _: KW_ONLY
    information: Literal["mid", "miq"] | None = None


@dataclass(repr=False, eq=False)
class FisherScore(Selector):
    """Keeps up to `k` columns, with the highest Fisher scores."""

    _name = "fisher"
    k: int = 10


@dataclass(kw_only=True, repr=False, eq=False)
class Boruta(Selector):
    """Keeps the columns that beat their shuffled copies in a random forest."""

    _name = "boruta"
    rounds: int | None = None
    trees: int | None = None
    depth: int | None = None
    alpha: float | None = None
