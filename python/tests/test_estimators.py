import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from phonara import estimators

ALL = [
    kind
    for kind in vars(estimators).values()
    if isinstance(kind, type) and issubclass(kind, BaseEstimator)
    if kind.__module__ == estimators.__name__
]


def planted():
    x = np.random.default_rng(0).normal(size=(300, 8))
    return x, np.where(x[:, 2] + x[:, 5] > 0, "PD", "control")


def test_every_booster_and_selector_is_there():
    assert len(ALL) == 15


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ALL)
def test_scikit_learns_checks_pass(kind):
    check_estimator(kind())


@pytest.mark.parametrize("kind", ALL)
def test_every_parameter_is_a_setting_of_the_recipe(kind):
    x, y = planted()
    tried = {"k": 2, "information": "mid", "goss": True, "ordered": True, "random_state": 5}
    for name in kind().get_params():
        value = tried.get(name, 0.3 if "float" in str(kind.__dataclass_fields__[name].type) else 5)
        short = {"trees": 5} if hasattr(kind, "trees") else {}
        assert kind(**short | {name: value}).fit(x, y == "PD").n_features_in_ == 8


@pytest.mark.parametrize(
    "selector", [estimators.MRMR(2), estimators.FisherScore(2), estimators.Boruta()]
)
def test_a_search_over_a_pipeline_finds_what_was_planted(selector):
    x, y = planted()
    pipeline = make_pipeline(selector, estimators.XGBoostClassifier())
    search = GridSearchCV(pipeline, {"xgboostclassifier__depth": [1, 3]}, cv=GroupKFold(3))
    best = search.fit(x, y, groups=np.arange(300) // 3).best_estimator_
    assert {2, 5} <= set(best[0].selected_) and len(best[0].selected_) <= 3
    assert search.best_score_ > 0.9
    assert (pickle.loads(pickle.dumps(best)).predict_proba(x) == best.predict_proba(x)).all()


def test_weights_count_and_too_few_rows_warn():
    x, y = planted()
    plain = estimators.LightGBMClassifier(trees=5).fit(x, y)
    heavy = estimators.LightGBMClassifier(trees=5).fit(x, y, weights=np.where(y == "PD", 9.0, 1.0))
    assert heavy.predict_proba(x)[:, 0].mean() > plain.predict_proba(x)[:, 0].mean() + 0.2
    with pytest.warns(UserWarning, match="no split"):
        estimators.LightGBMClassifier().fit(x[:20], y[:20])
