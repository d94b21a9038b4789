"""Repeats the Parkinson's paper's comparison, first as published and then over subjects.

Usage: paper.py [PART...]
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from common import UCI, Checks, study

STEPS = [s + r for s in ("minmax", "standard") for r in ("", ",pca:20", ",mrmr:20")]
MODELS = ["xgboost", "histgb", "gb", "lightgbm", "catboost"]
# Validation accuracy in tables I to VI of Maddipatla and Athavale, as right answers out of 39.
PUBLISHED = [
    [34, 36, 32, 36, 33],
    [30, 35, 31, 34, 35],
    [35, 37, 30, 36, 34],
    [34, 34, 33, 33, 32],
    [33, 35, 34, 34, 35],
    [33, 35, 33, 33, 33],
]
HEADLINES = ["accuracy", "sensitivity", "specificity", "balanced_accuracy", "auc", "f1"]


def show(checks: Checks, results: dict[str, Any], published: bool) -> None:
    accuracy = {r["name"]: r["performance"]["accuracy"]["value"] for r in results["recipes"]}
    checks.table("Steps", *(f"`{model}`" for model in MODELS))
    for steps, theirs in zip(STEPS, PUBLISHED, strict=True):
        cells = [
            f"{accuracy[f'{steps},{model}']:.3f}" + (f" ({right / 39:.3f})" if published else "")
            for model, right in zip(MODELS, theirs, strict=True)
        ]
        checks.show([f"`{steps}`", *cells])
    checks.table(*HEADLINES)
    checks.show(
        "{value:.3f} ({low:.2f} to {high:.2f})".format(**results["performance"][m])
        for m in HEADLINES
    )


def recordings(checks: Checks) -> None:
    results, _ = study(UCI, "--grid", "boosting", "--split", "recordings", "--repeats", "50")
    show(checks, results, published=True)


def subjects(checks: Checks) -> None:
    show(checks, study(UCI, "--grid", "boosting")[0], published=False)


def random_labels(checks: Checks, cohorts: int = 24) -> None:
    """The real recordings, with the diagnoses shuffled between people."""
    frame = pd.read_csv(UCI)
    people = frame["name"].str.rsplit("_", n=1).str[0]
    diagnoses = frame.groupby(people)["status"].first()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "shuffled.csv"
        for seed in range(cohorts):
            labels = np.random.default_rng(seed).permutation(diagnoses.to_numpy())
            frame.assign(status=people.map(dict(zip(diagnoses.index, labels, strict=True)))).to_csv(
                table, index=False
            )
            results, _ = study(table, "--grid", "boosting", "--repeats", "1", "--seed", str(seed))
            best = max(recipe["performance"]["auc"]["value"] for recipe in results["recipes"])
            at_chance = any(finding["code"] == "at-chance" for finding in results["findings"])
            rows.append([best, results["performance"]["auc"]["value"], at_chance])
    (best, reported, called), error = np.mean(rows, axis=0), np.std(rows, axis=0)[1] / cohorts**0.5
    checks.table(
        "Cohorts",
        "Mean AUC of the best of 30",
        "Called `at-chance`",
        "Mean AUC reported (standard error)",
    )
    figures = f"{best:.3f}", f"{called * cohorts:.0f}", f"{reported:.3f} ({error:.3f})"
    checks.row(abs(reported - 0.5) < 2.5 * error, cohorts, *figures)


if __name__ == "__main__":
    Checks().run([recordings, subjects, random_labels])
