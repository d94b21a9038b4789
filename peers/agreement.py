"""Compares Phonara's outputs with scikit-learn, XGBoost, LightGBM, CatBoost, mRMR and Boruta.

Usage: agreement.py [PART...]
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics as sk
from sklearn.datasets import make_classification, make_friedman1
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from common import BOOSTERS, UCI, Array, Checks, Learners, Table, original, sakar, study, uci

Split = tuple[Array, Array, Array, Array]


def splits(table: Table, count: int) -> Iterator[Split]:
    """The paper's 60% of rows for training, and the rest held out."""
    for seed in range(count):
        parts = train_test_split(
            table.x, table.y, train_size=0.6, stratify=table.y, random_state=seed
        )
        yield parts[0], parts[1], parts[2], parts[3]


def simulated(kind: str, seed: int = 0) -> Split:
    if kind == "numbers":
        x, y = make_friedman1(1500, 12, noise=1.0, random_state=seed)
    else:
        classes = 4 if kind == "4 classes" else 2
        x, y = make_classification(1500, 12, n_informative=6, n_classes=classes, random_state=seed)
    if kind == "missing":
        x[np.random.default_rng(seed).random(x.shape) < 0.1 + 0.1 * y[:, None]] = np.nan
    return x[:1000], x[1000:], y[:1000], y[1000:]


def ranked(table: Table) -> Table:
    """scikit-learn's trees take values within 1e-7 as equal, which blanks Sakar's tiniest columns.
    One different stump changes all of AdaBoost's later ones, so it is compared on ranks."""
    return Table(pd.DataFrame(table.x).rank().to_numpy(), table.y, table.subjects)


def correlation(a: Array, b: Array) -> float:
    return float(np.corrcoef(a.ravel(), b.ravel())[0, 1])


def metrics(checks: Checks) -> None:
    """One held-out part, so that no pooling rule stands between the two."""
    checks.table("Metric", "Phonara", "scikit-learn")
    flags = ["--split", "holdout", "--case", "recording", "--permutations", "0"]
    results, held_out = study(UCI, "--recipe", "standard,logistic", *flags)
    truth, score = held_out["label"], held_out["score"]
    said = score >= held_out["threshold"]
    expected = {
        "auc": sk.roc_auc_score(truth, score),
        "accuracy": sk.accuracy_score(truth, said),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, said),
        "sensitivity": sk.recall_score(truth, said),
        "specificity": sk.recall_score(truth, said, pos_label=0),
        "f1": sk.f1_score(truth, said),
        "brier": sk.brier_score_loss(truth, held_out["risk"]),
    }
    numeric = ["--label", "PPE", "--ignore", "status", "--recipe", "standard,ridge"]
    regression, held_out = study(UCI, *numeric, *flags)
    truth, score = held_out["label"], held_out["score"]
    expected["mae"] = sk.mean_absolute_error(truth, score)
    expected["rmse"] = sk.root_mean_squared_error(truth, score)
    expected["r2"] = sk.r2_score(truth, score)
    for name, value in expected.items():
        ours = (results["performance"] | regression["performance"])[name]["value"]
        checks.row(abs(ours - value) < 1e-9, name, f"{ours:.9f}", f"{value:.9f}")


def linear(checks: Checks) -> None:
    checks.table("Model", "Data", "Largest difference in a prediction")
    ours = Learners()
    sets = {"UCI": next(splits(uci(), 1)), "Sakar": next(splits(sakar(), 1))}
    sets |= {f"simulated, {kind}": simulated(kind) for kind in ("4 classes", "numbers")}
    for name, (x, test, y, _) in sets.items():
        weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
        scaler = StandardScaler().fit(x)
        for recipe in ("logistic:c=0.1", "logistic:c=10", "ridge:alpha=3"):
            model, value = recipe.split(":")[0], float(recipe.split("=")[1])
            peer: Any
            if "numbers" in name and model == "logistic":
                continue
            if model == "logistic":
                peer = LogisticRegression(C=value, solver="newton-cholesky", tol=1e-12)
            else:
                peer = (Ridge if "numbers" in name else RidgeClassifier)(alpha=value)
            peer.fit(scaler.transform(x), y, sample_weight=weights)
            found = ours.predict(f"standard,{recipe}", x, y, test, weights=weights.tolist())
            if model == "logistic":
                expected = peer.predict_proba(scaler.transform(test))
            else:
                expected = peer.predict(scaler.transform(test))
                found = found[:, 0] if "numbers" in name else found.argmax(axis=1)
            gap = np.abs(found - expected).max()
            checks.row(gap < 1e-5, f"`{recipe}`, weighted", name, f"{gap:.0e}")


def boosters(checks: Checks) -> None:
    columns = ["AUC, Phonara", "AUC, original", "Correlation: mean (lowest)"]
    checks.table("Booster", "Data (splits)", *columns)
    ours = Learners()
    for name, table, count in [("UCI", uci(), 50), ("Sakar", sakar(), 10)]:
        for booster in (*BOOSTERS, "adaboost"):
            rows = []
            for x, test, y, truth in splits(
                ranked(table) if booster == "adaboost" else table, count
            ):
                found = ours.predict(booster, x, y, test)[:, 1]
                expected = original(booster).fit(x, y).predict_proba(test)[:, 1]
                aucs = [sk.roc_auc_score(truth, scores) for scores in (found, expected)]
                rows.append([*aucs, correlation(found, expected)])
            auc, peer_auc, agreement = np.mean(rows, axis=0)
            met = abs(auc - peer_auc) <= 0.015 and agreement >= 0.95
            figures = f"{auc:.3f}", f"{peer_auc:.3f}"
            spread = f"{agreement:.3f} ({np.min(rows, axis=0)[2]:.3f})"
            checks.row(met, f"`{booster}`", f"{name} ({count})", *figures, spread)


def variants(checks: Checks) -> None:
    """Several classes, numbers, gaps, weights and the optional algorithms, on simulated rows."""
    checks.table("Recipe", "Simulated data", "Loss, Phonara", "Loss, original", "Correlation")
    kinds = ("4 classes", "numbers", "missing", "weights")
    # scikit-learn's GradientBoosting and AdaBoost take no missing values.
    cases: list[tuple[str, str, dict[str, Any]]] = [
        (booster, kind, {})
        for booster in (*BOOSTERS, "adaboost")
        for kind in kinds
        if kind != "missing" or booster not in ("gb", "adaboost")
    ]
    penalised = {"reg_alpha": 2, "reg_lambda": 5, "min_child_weight": 4, "gamma": 0.5}
    cases += [
        ("xgboost:l1=2:l2=5:min_child_weight=4:min_gain=0.5", "2 classes", penalised),
        ("lightgbm:goss", "2 classes", {"data_sample_strategy": "goss"}),
        ("catboost:ordered", "2 classes", {"boosting_type": "Ordered"}),
        ("catboost:trees=200:depth=4", "2 classes", {"iterations": 200, "depth": 4}),
    ]
    ours = Learners()
    for recipe, kind, settings in cases:
        x, test, y, truth = simulated(kind)
        weights = np.random.default_rng(0).uniform(0.2, 3, len(y)) if kind == "weights" else None
        peer = original(recipe.split(":")[0], numeric=kind == "numbers", **settings)
        peer.fit(x, y, sample_weight=weights)
        expected = peer.predict(test) if kind == "numbers" else peer.predict_proba(test)
        found = ours.predict(recipe, x, y, test, weights=weights if weights is None else [*weights])
        loss = sk.mean_absolute_error if kind == "numbers" else sk.log_loss
        losses = [loss(truth, predictions) for predictions in (found, expected)]
        agreement = correlation(found, expected)
        met = agreement >= 0.95 and losses[0] <= 1.1 * losses[1]
        checks.row(met, f"`{recipe}`", kind, *(f"{v:.3f}" for v in losses), f"{agreement:.3f}")


def steps(checks: Checks) -> None:
    from boruta import BorutaPy
    from mrmr import mrmr_classif

    checks.table("Step", "Data (splits)", "Against the package")
    ours = Learners()
    for name, table, count in [("UCI", uci(), 50), ("Sakar", sakar(), 10)]:
        same_order, gap = 0, 0.0
        for x, test, y, _ in splits(table, count):
            picks = mrmr_classif(pd.DataFrame(x), pd.Series(y), 20, n_jobs=1, show_progress=False)
            same_order += picks == ours.fit("mrmr:20,gb:trees=1", x, y, test)["selected"]
            scaler = StandardScaler().fit(x)
            pca = PCA(20, svd_solver="full").fit(scaler.transform(x))
            reply = ours.fit("standard,pca:20,ridge", x, y, test, transformed=True)
            found, expected = (
                np.array(reply["transformed"]).T,
                pca.transform(scaler.transform(test)),
            )
            signs = np.sign((found * expected).sum(axis=0))
            gap = max(gap, np.abs(found * signs - expected).max())
        data = f"{name} ({count})"
        checks.row(same_order == count, "`mrmr:20`", data, f"same order in {same_order}")
        checks.row(gap < 1e-6, "`standard,pca:20`", data, f"within {gap:.0e}, up to sign")

    x, y = make_classification(400, 25, n_informative=5, shuffle=False, random_state=0)
    forest = RandomForestClassifier(max_depth=5, random_state=0)
    package = set(
        np.flatnonzero(BorutaPy(forest, n_estimators=100, random_state=0).fit(x, y).support_)
    )
    kept = set(ours.fit("boruta,ridge", x, y, x)["selected"])
    outcome = f"{len(kept & package)} shared; {len(kept)} kept here, {len(package)} there"
    checks.row(len(kept ^ package) <= 1, "`boruta`", "simulated (1)", outcome)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    Checks().run([metrics, linear, boosters, variants, steps])
