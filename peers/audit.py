"""Explanations against the shap package, and a whole study against scikit-learn and LightGBM."""

import time
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedGroupKFold
from sklearn.preprocessing import QuantileTransformer
from sklearn.utils.class_weight import compute_sample_weight

from common import UCI, Array, Checks, Learners, Table, original, study, uci

THREADS = 2
PERMUTATIONS = 200


def for_shap(tree: dict[str, Any]) -> dict[str, Array]:
    nodes = tree.get("nodes")
    if nodes is None:
        tests, values, rows = (tree["oblivious"][key] for key in ("tests", "values", "rows"))
        nodes = [{"split": [tests[n.bit_length() - 1], 2 * n - 1]} for n in range(1, len(values))]
        nodes += [{"leaf": leaf} for leaf in zip(values, rows, strict=True)]
    left, columns = np.full(len(nodes), -1), np.full(len(nodes), -2)
    default, thresholds = left.copy(), np.zeros(len(nodes))
    values, weights = np.zeros(len(nodes)), np.zeros(len(nodes))
    for place, node in reversed(list(enumerate(nodes))):
        if "leaf" in node:
            # The package divides by a node's rows, of which an oblivious tree's can have none.
            values[place], weights[place] = node["leaf"][0], max(node["leaf"][1], 1e-30)
            continue
        test, left[place] = node["split"]
        columns[place], thresholds[place] = test["column"], test["threshold"]
        default[place] = left[place] + (not test["missing_left"])
        children = slice(left[place], left[place] + 2)
        weights[place] = weights[children].sum()
        values[place] = np.average(values[children], weights=weights[children])
    return {
        "children_left": left,
        "children_right": np.where(left < 0, -1, left + 1),
        "children_default": default,
        "features": columns,
        "thresholds": thresholds,
        "values": values[:, None],
        "node_sample_weight": weights,
    }


def shapley(checks: Checks) -> None:
    """On Phonara's own trees, for unseen rows with a tenth of their values missing."""
    import shap

    checks.table("Model", "Label", "Largest gap to shap", "Largest gap of the sum to the score")
    table, ours, rng = uci(), Learners(), np.random.default_rng(0)
    x = np.where(rng.random(table.x.shape) < 0.1, np.nan, table.x)[:, :-1]
    train, test = np.arange(len(x)) % 4 > 0, np.arange(len(x)) % 4 == 0
    for recipe in ("gb", "histgb", "xgboost", "lightgbm:min_leaf=3", "catboost:trees=200"):
        for label, y in (("status", table.y), ("PPE", table.x[:, -1])):
            reply = ours.fit(recipe, x[train], y[train], x[test], explained=True)
            fitted, baseline, added = reply["explanation"]
            model, added = fitted["model"]["boosted"], np.array(added).T
            trees = {"trees": [for_shap(tree) for tree in model["trees"]]}
            explainer = shap.TreeExplainer({**trees, "base_offset": model["start"][0]})
            theirs = explainer.shap_values(x[test], check_additivity=False)
            if label == "status":
                # From log odds to the score, in proportion.
                start = np.ravel(explainer.expected_value)[0]
                rise = theirs.sum(1, keepdims=True)
                theirs *= (1 / (1 + np.exp(-start - rise)) - 1 / (1 + np.exp(-start))) / rise
            unexplained = baseline + added.sum(1) - reply["predictions"][-1]
            gaps = [np.abs(added - theirs).max(), np.abs(unexplained).max()]
            checks.row(max(gaps) < 1e-9, f"`{recipe}`", label, *(f"{gap:.0e}" for gap in gaps))


def scores(x: Array, y: Array, test: Array) -> Array:
    """The default recipe."""
    ranks = QuantileTransformer(n_quantiles=len(x), output_distribution="normal").fit(x)
    x, test, weights = (
        ranks.transform(x),
        ranks.transform(test),
        compute_sample_weight("balanced", y),
    )
    settings: dict[str, Any]
    settings = {"n_estimators": 150, "learning_rate": 0.04, "max_depth": 3, "max_bin": 63}
    settings |= {"colsample_bytree": 0.3, "subsample": 0.7, "subsample_freq": 1, "reg_lambda": 1}
    trees = original("lightgbm", 1, min_child_samples=int(np.clip(len(x) // 8, 1, 5)), **settings)
    models = (
        model.fit(x, y, sample_weight=weights) for model in (LogisticRegression(C=0.1), trees)
    )
    both: Array = np.mean([model.predict_proba(test)[:, 1] for model in models], 0)
    return both


def auc(x: Array, y: Array, folds: Any) -> float:
    return float(np.mean([roc_auc_score(y[b], scores(x[a], y[a], x[b])) for a, b in folds]))


def cross_validated(x: Array, y: Array) -> float:
    return auc(x, y, RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0).split(x, y))


def their_study(table: Table, permutations: int = PERMUTATIONS) -> tuple[float, float]:
    """The folds, the permutations and the leaking split, and none of Phonara's other work."""
    from joblib import Parallel, delayed

    people = [table.subjects == subject for subject in np.unique(table.subjects)]
    x = np.array([table.x[person].mean(0) for person in people])
    y = np.array([table.y[person][0] for person in people])
    rng = np.random.default_rng(0)
    jobs = [
        delayed(cross_validated)(x, rng.permutation(y) if n else y) for n in range(permutations + 1)
    ]
    for groups in (table.subjects, np.arange(len(table.y))):
        folds = list(StratifiedGroupKFold(5).split(table.x, table.y, groups))
        jobs.append(delayed(auc)(table.x, table.y, folds))
    observed, *shuffled = Parallel(THREADS)(jobs)[:-2]
    return observed, (1 + np.sum(np.array(shuffled) >= observed)) / (permutations + 1)


def speed(checks: Checks) -> None:
    checks.table("UCI Parkinsons, 200 permutations", "AUC", "p", "Seconds")
    start = time.perf_counter()
    value, p = their_study(uci())
    theirs = time.perf_counter() - start
    checks.show(["scikit-learn and LightGBM", f"{value:.2f}", f"{p:.3f}", f"{theirs:.1f}"])
    results, _ = study(UCI, "--permutations", str(PERMUTATIONS), "--threads", str(THREADS))
    ours = time.perf_counter() - start - theirs
    cells = [f"{results['performance']['auc']['value']:.2f}", f"{results['permutation_p']:.3f}"]
    checks.row(theirs >= 10 * ours, "Phonara", *cells, f"{ours:.2f} ({theirs / ours:.0f}x)")


if __name__ == "__main__":
    Checks().run([shapley, speed])
