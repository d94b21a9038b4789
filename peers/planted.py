"""Networks on simulated studies whose answer is known: pauses and words planted in read speech."""

import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from common import Checks, plant_pauses, study

# The defaults were chosen on seeds under 100.
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "100,101,102,103,104,105").split(",")]
VAGUE = ["thing", "stuff", "something", "um", "whatever"]


def aucs(tables: list[Path], recipe: str) -> list[float]:
    runs = (study(table, "--recipe", recipe)[0] for table in tables)
    return [results["performance"]["auc"]["value"] for results in runs]


def show(checks: Checks, met: bool, recipe: str, found: list[float]) -> None:
    checks.row(met, f"`{recipe}`", f"{min(found):.2f} to {max(found):.2f}", f"{np.mean(found):.3f}")


def pauses(checks: Checks) -> None:
    checks.table("Recipe", "AUC over the seeds", "Mean")
    with tempfile.TemporaryDirectory() as folder:
        tables = [plant_pauses(Path(folder, str(seed)), 0.15, seed) for seed in SEEDS]
        for recipe, low, high in [
            ("token-lstm:pauses=token", 0.9, 1),
            ("token-lstm:pauses=concat", 0.9, 1),
            ("token-lstm:pauses=context", 0, 1),
            ("token-lstm:pauses=none", 0.4, 0.6),
            ("bert:frozen", 0.4, 0.6),
            ("bert:frozen:pauses", 0, 1),
        ]:
            found = aucs(tables, recipe)
            show(checks, bool(low <= np.mean(found) <= high), recipe, found)


def divided(folder: Path, seed: int) -> Path:
    """Half of the patients pause. In the others, a fifth of the written words are vague."""
    table, unpaused = plant_pauses(folder, 0.15, seed), plant_pauses(folder / "plain", 0, seed)
    rows, rng = pd.read_csv(table), np.random.default_rng(seed)
    patients = rows.loc[rows["label"] == "hesitant", "subject"].unique()
    is_vague = rows["subject"].isin(rng.permutation(patients)[::2])

    def blurred(word: re.Match[str]) -> str:
        return f'"{rng.choice(VAGUE)}"' if rng.random() < 0.2 else word[0]

    for name in rows.loc[is_vague, "transcript"]:
        head, words = unpaused.with_name(name).read_text().split('"words"', 1)
        unpaused.with_name(name).write_text(head + '"words"' + re.sub(r'"[^"\n]+"', blurred, words))
    rows.loc[is_vague, ["audio", "transcript"]] = "plain/" + rows[["audio", "transcript"]]
    rows.to_csv(table, index=False)
    return table


def fusion(checks: Checks) -> None:
    checks.table("Recipe", "AUC over the seeds", "Mean")
    with tempfile.TemporaryDirectory() as folder:
        tables, best = [divided(Path(folder, str(seed)), seed) for seed in SEEDS], 0.0
        for recipe in ["bert:frozen", "token-lstm"]:
            found = aucs(tables, recipe)
            best = max(best, float(np.mean(found)))
            show(checks, True, recipe, found)
        for recipe in ["bert:frozen+token-lstm", "bert:frozen+token-lstm:stacked"]:
            found = aucs(tables, recipe)
            show(checks, bool(np.mean(found) > best), recipe, found)


if __name__ == "__main__":
    Checks().run([pauses, fusion])
