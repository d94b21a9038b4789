"""How often studies of simulated cohorts are right about their own model.

Each cohort has 12 correlated, skewed measures, and from 35% to 65% patients. A real effect shifts
one to six measures, by a distance that allows an AUC of 0.70 to 0.93.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from common import PHONARA, Array, Checks

SIZES = (30, 80, 250)
COHORTS = int(os.environ.get("COHORTS", "200"))
# More flags for each study, as in FLAGS="--permutations 19".
FLAGS = os.environ.get("FLAGS", "").split()
MEASURES = 12
NEW_PEOPLE = 2_000


def phonara(*arguments: str) -> str:
    command = [str(PHONARA), *arguments, "--quiet", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return done.stdout


def cohort(size: int, seed: int, has_effect: bool, idle: int) -> dict[str, Any]:
    rng = np.random.default_rng([size, seed, has_effect])
    places = np.arange(MEASURES)
    covariance = rng.uniform(0, 0.6) ** np.abs(places[:, None] - places)
    shift = rng.permutation(places < rng.integers(1, 7)) * rng.normal(1, 0.3, MEASURES)
    distance = np.sqrt(shift @ np.linalg.solve(covariance, shift))
    shift *= has_effect * rng.uniform(0.75, 2.1) / distance

    def write(path: str, labels: Array) -> None:
        x = rng.multivariate_normal(np.zeros(MEASURES), covariance, len(labels))
        x += labels[:, None] * shift
        x[:, ::2] = np.exp(0.6 * x[:, ::2])
        x = np.hstack([x, rng.normal(size=(len(labels), idle))])
        table = pd.DataFrame(x).add_prefix("m").assign(label=labels)
        table.assign(subject=[f"S{n}" for n in range(len(labels))]).to_csv(path, index=False)

    with tempfile.TemporaryDirectory() as folder:
        patients = round(size * rng.uniform(0.35, 0.65))
        write(f"{folder}/t.csv", rng.permutation(np.arange(size) < patients).astype(int))
        phonara("study", f"{folder}/t.csv", "--out", f"{folder}/o", "--seed", str(seed), *FLAGS)
        with open(f"{folder}/o/results.json") as file:
            results = json.load(file)
        truth = 0.5
        if has_effect:
            labels = np.arange(NEW_PEOPLE) % 2
            write(f"{folder}/new.csv", labels)
            lines = phonara("screen", f"{folder}/o/model.phonara", f"{folder}/new.csv", "--json")
            truth = roc_auc_score(
                labels, [json.loads(line)["score"] for line in lines.splitlines()]
            )
    auc = results["performance"]["auc"]
    return {
        "size": size,
        "called": all(finding["code"] != "at-chance" for finding in results["findings"]),
        "covered": auc["low"] <= truth <= auc["high"],
        "width": auc["high"] - auc["low"],
        "truth": truth,
        "bias": auc["value"] - truth,
    }


def run(checks: Checks, has_effect: bool, sizes: Sequence[int] = SIZES, idle: int = 0) -> None:
    called = "Power" if has_effect else "Called better than chance"
    checks.table("Subjects", "Cohorts", "True AUC", "Bias", "Width", "Covered", called)
    jobs = [(size, seed, has_effect, idle) for size in sizes for seed in range(COHORTS)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pd.DataFrame(pool.map(lambda job: cohort(*job), jobs))
    for name, part in [*found.groupby("size"), ("All", found)]:
        mean = part.mean()
        cells = [f"{mean[column]:.3f}" for column in ("truth", "bias", "width")]
        cells += [f"{mean[column]:.1%}" for column in ("covered", "called")]
        met = mean["covered"] >= 0.9 if has_effect else mean["called"] <= 0.07
        checks.row(met or name != "All", name, len(part), *cells)


def random_labels(checks: Checks) -> None:
    run(checks, False)


def real_effects(checks: Checks) -> None:
    run(checks, True)


def wide_tables(checks: Checks) -> None:
    """Random labels, and so many measures that the permutation test is the sequential one."""
    run(checks, False, SIZES[:2], 400)


if __name__ == "__main__":
    Checks().run([random_labels, real_effects, wide_tables])
