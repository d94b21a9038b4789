"""The audit on real recordings with random labels, where the truth is planted.

WORK names a folder that keeps the planted studies and their measures for another run.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from common import DATA, PHONARA, Checks, plant_pauses

SETS = ("pvqd", "librispeech", "italian-pd")
EFFECTS = ("room", "microphone", "background", "length", "takes")
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0,1,2,3,4,5,6,7,8,9").split(",")]
Planter = Callable[[Path, int], object]


def plant(data: str, effect: str, folder: Path, seed: int) -> None:
    tool = DATA.parent / "tools" / "plant_confounds.py"
    command: list[str | Path] = [tool, DATA / data / "study.csv", folder, effect, f"--seed={seed}"]
    subprocess.run([sys.executable, *command], check=True)


def plant_tremor(data: str, folder: Path, seed: int) -> None:
    """Patients' pitch wavers by 3 to 6% at 4 to 7 Hz. All are recorded alike."""
    plant(data, "none", folder, seed)
    table, rng = pd.read_csv(folder / "study.csv"), np.random.default_rng(seed)
    for _, rows in table.groupby("subject"):
        depth = rng.uniform(0.03, 0.06) if rows.label.iloc[0] == "patient" else 0
        hertz = rng.uniform(4, 7)
        for name in rows.audio:
            samples, rate = soundfile.read(folder / name)
            # Read from a finely sampled copy, so that the wavering dulls nothing.
            fine = 16 * np.fft.irfft(np.fft.rfft(samples), 16 * len(samples))
            turn, places = 2 * np.pi * hertz / rate, np.arange(len(samples))
            places = 16 * (places + depth / turn * np.sin(turn * places))
            soundfile.write(folder / name, np.interp(places, np.arange(len(fine)), fine), rate)


def findings(name: str, planter: Planter) -> list[set[str]]:
    def run(seed: int) -> set[str]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(os.environ.get("WORK", scratch), f"{name}-{seed}")
            if not (folder / "study.csv").exists():
                planter(folder, seed)
            command: list[str | Path] = [
                PHONARA,
                "study",
                folder / "study.csv",
                "--out",
                folder / "out",
            ]
            done = subprocess.run([*command, "--threads", "1"], capture_output=True, check=False)
            if done.returncode not in (0, 3):
                raise RuntimeError(done.stderr)
            results = json.loads((folder / "out" / "results.json").read_text())
            return {finding["code"] for finding in results["findings"]}

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(run, SEEDS))


def counts(runs: list[set[str]]) -> list[int]:
    """How many are confounded, only at chance, and without a finding."""
    confounded = sum("confounded" in run for run in runs)
    return [confounded, sum(run == {"at-chance"} for run in runs), sum(not run for run in runs)]


def confounds(checks: Checks) -> None:
    checks.table("Planted", "In", "`confounded`", "Only `at-chance`", "No finding")
    for effect in EFFECTS:
        for data in SETS:
            found = counts(findings(f"{data}-{effect}", partial(plant, data, effect)))
            checks.row(found[0] + found[1] >= 0.9 * len(SEEDS), effect, data, *found)
    runs = [run for data in SETS for run in findings(f"{data}-none", partial(plant, data, "none"))]
    checks.row(counts(runs)[0] <= 0.05 * len(runs), "none", "all three", *counts(runs))


def voices(checks: Checks) -> None:
    checks.table("Planted", "In", "`confounded`", "Only `at-chance`", "No finding")
    planters: dict[tuple[str, str], Planter] = {
        ("pauses", "librispeech"): lambda folder, seed: plant_pauses(folder, 0.15, seed),
        **{("tremor", data): partial(plant_tremor, data) for data in ("pvqd", "italian-pd")},
    }
    for (effect, data), planter in planters.items():
        found = counts(findings(f"{data}-{effect}", planter))
        checks.row(found[2] >= 0.9 * len(SEEDS), effect, data, *found)


if __name__ == "__main__":
    Checks().run([confounds, voices])
