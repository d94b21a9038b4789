"""Times Phonara beside the libraries that it replaces, in one run and on equal threads.

Usage: speed.py [PART...]
"""

import itertools
import json
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from common import BOOSTERS, UCI, Array, Checks, Learners, original, sakar, study, uci

THREADS = 2
# scikit-learn would stop early on the tall shape, after a number of trees that depends on luck.
EQUAL_WORK: dict[str, tuple[str, dict[str, Any]]] = {
    "histgb": ("histgb:patience=0", {"early_stopping": False})
}
# Exact splits take the original minutes on the tall shape, so both grow a tenth of the trees.
FEWER_TREES = ("gb:trees=10", {"n_estimators": 10})
SHAPES = ("117 x 22", "756 x 752", "100,000 x 100")


def data(shape: str) -> tuple[Array, Array]:
    if shape == SHAPES[0]:
        table = uci()
        rows = np.random.default_rng(0).permutation(len(table.y))[:117]
        return table.x[rows], table.y[rows]
    if shape == SHAPES[1]:
        table = sakar()
        return table.x, table.y
    rng = np.random.default_rng(0)
    x = rng.standard_normal((100_000, 100))
    signal = x[:, :20] @ rng.standard_normal(20) / 3 + x[:, 20] * x[:, 21] + np.sin(2 * x[:, 22])
    return x, (signal + rng.standard_normal(len(x)) > 0).astype(int)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_one(side: str, booster: str, shape: str) -> None:
    """Prints the median seconds per fit and the peak memory. It runs in a process of its own."""
    x, y = data(shape)
    recipe, settings = EQUAL_WORK.get(booster, (booster, {}))
    if (booster, shape) == ("gb", SHAPES[2]):
        recipe, settings = FEWER_TREES
    repeats = 21 if shape == SHAPES[0] else 1 if booster in ("gb", "catboost") else 3
    if side == "phonara":
        ours = Learners(THREADS)
        seconds = ours.fit(recipe, x, y, x[:1], repeats=repeats)["seconds"]
        status = Path(f"/proc/{ours.process.pid}/status").read_text()
        peak_kib = int(status.split("VmHWM:")[1].split()[0])
    else:
        model = original(booster, THREADS, **settings)
        seconds = [timed(lambda: model.fit(x, y)) for _ in range(repeats)]
        peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([median(seconds), peak_kib / 1024]))


def boosters(checks: Checks) -> None:
    columns = ["Phonara, s", "Original, s", "Peak MiB, Phonara / original", "Times faster"]
    checks.table("Booster", "Rows x columns", *columns)
    for shape, booster in itertools.product(SHAPES, BOOSTERS):
        (ours, our_peak), (theirs, their_peak) = (
            json.loads(
                subprocess.check_output([sys.executable, __file__, "--one", side, booster, shape])
            )
            for side in ("phonara", "original")
        )
        met = theirs >= 2 * ours and our_peak <= their_peak
        figures = f"{ours:.3g}", f"{theirs:.3g}", f"{our_peak:.0f} / {their_peak:.0f}"
        checks.row(met, f"`{booster}`", shape, *figures, f"{theirs / ours:.1f}")


def python_fold(x: Array, y: Array, train: Array, test: Array) -> list[float]:
    """The AUC of each of the 30 recipes on one fold, with each preparation done once."""
    import pandas as pd
    from mrmr import mrmr_classif
    from sklearn.decomposition import PCA
    from sklearn.metrics import roc_auc_score
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    warnings.simplefilter("ignore")
    aucs = []
    for scaler in (MinMaxScaler(), StandardScaler()):
        scaled = scaler.fit(x[train]).transform(x)
        frame, labels = pd.DataFrame(scaled[train]), pd.Series(y[train])
        picks = mrmr_classif(frame, labels, 20, n_jobs=1, show_progress=False)
        for inputs in (scaled, PCA(20).fit(scaled[train]).transform(scaled), scaled[:, picks]):
            for booster in BOOSTERS:
                model = original(booster, threads=1).fit(inputs[train], y[train])
                aucs.append(roc_auc_score(y[test], model.predict_proba(inputs[test])[:, 1]))
    return aucs


def python_grid() -> None:
    """The fits of `phonara study --grid boosting --repeats 1`: five outer folds, five inner ones
    in each, and five to choose the saved model. Folds in parallel are Python's fastest way."""
    from joblib import Parallel, delayed
    from sklearn.model_selection import StratifiedGroupKFold

    table = uci()

    def folds(rows: Array) -> list[tuple[Array, Array]]:
        splitter = StratifiedGroupKFold(5, shuffle=True, random_state=0)
        parts = splitter.split(rows, table.y[rows], table.subjects[rows])
        return [(rows[train], rows[test]) for train, test in parts]

    outer = folds(np.arange(len(table.y)))
    jobs = outer + outer + [inner for train, _ in outer for inner in folds(train)]
    Parallel(THREADS)(delayed(python_fold)(table.x, table.y, *job) for job in jobs)


def grid(checks: Checks) -> None:
    checks.table("Work", "Phonara, s", "Python, s", "Times faster")
    flags = [
        "--grid",
        "boosting",
        "--repeats",
        "1",
        "--permutations",
        "0",
        "--threads",
        str(THREADS),
    ]
    ours, theirs = timed(lambda: study(UCI, *flags)), timed(python_grid)
    figures = f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.1f}"
    checks.row(theirs >= 10 * ours, "30 recipes, nested 5 x 5 folds, UCI Parkinsons", *figures)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        time_one(*sys.argv[2:])
    else:
        Checks().run([boosters, grid])
