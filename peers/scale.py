"""Time and memory at the usual size of a study and at ten times that, on simulated people.

Usage: scale.py [PART...]
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import lfilter

from common import PHONARA, Checks

SUBJECTS = (200, 2_000)
TAKES = 5
RATE = 16_000
# Ten times the input may cost up to this many times as much, which allows for sorting and noise.
MOST_GROWTH = 13


def cost(*arguments: object) -> tuple[float, float]:
    """Seconds and peak MB. GNU time starts the command, as a fork of Python would start large."""
    command = ["/usr/bin/time", "-f", "%e %M", PHONARA, *arguments, "--quiet"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    seconds, kib = map(float, done.stderr.split()[-2:])
    return seconds, kib * 1.024e-3


def people(subjects: int) -> pd.DataFrame:
    rng, who = np.random.default_rng(0), np.repeat(np.arange(subjects), TAKES)
    facts = {
        "age": rng.integers(50, 85, subjects)[who],
        "sex": rng.choice(["F", "M"], subjects)[who],
    }
    return pd.DataFrame({"subject": [f"S{number}" for number in who], "label": who % 2, **facts})


def compare(checks: Checks, title: str, costs: list[tuple[float, float]]) -> None:
    (short, small), (long, large) = costs
    growth = f"{long / short:.1f}x / {large / small:.1f}x"
    met = max(long / short, large / small) <= MOST_GROWTH
    checks.row(met, title, f"{short:.2f} / {long:.2f}", f"{small:.0f} / {large:.0f}", growth)


def tables(checks: Checks) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{subjects}.csv" for subjects in SUBJECTS]
        for subjects, path in zip(SUBJECTS, paths, strict=True):
            rows, rng = people(subjects), np.random.default_rng(1)
            x = np.repeat(rng.normal(size=(subjects, 100)), TAKES, 0)
            x += rng.normal(size=x.shape) + 0.2 * rows[["label"]].to_numpy()
            rows.join(pd.DataFrame(x).add_prefix("m")).to_csv(path, index=False)
        for case in ("subject", "recording"):
            flags = ["--out", Path(folder) / "o", "--permutations", 0, "--case", case]
            costs = [cost("study", path, *flags) for path in paths]
            compare(checks, f"`study --case {case}`, 100 columns", costs)


def write_vowel(path: Path, roughness: float, rng: np.random.Generator) -> None:
    hz = rng.uniform(100, 220)
    periods = RATE / hz * (1 + roughness * rng.normal(size=int(2 * hz)))
    sound = rng.normal(size=2 * RATE + 400) * 0.003
    sound[np.minimum(np.cumsum(periods).astype(int), len(sound) - 1)] += 1
    for formant in rng.normal([700, 1200, 2600], [50, 90, 150]):
        sound = lfilter([1], [1, -1.96 * np.cos(2 * np.pi * formant / RATE), 0.9604], sound)
    sound = 0.5 * sound / np.abs(sound).max() + 1e-3 * rng.normal(size=len(sound))
    soundfile.write(path, sound, RATE)


def recordings(checks: Checks) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, rng, rows = Path(name), np.random.default_rng(2), people(max(SUBJECTS))
        rows = rows.assign(task="vowel", audio=[f"{row}.wav" for row in rows.index])
        for audio, label in zip(rows["audio"], rows["label"], strict=True):
            write_vowel(folder / audio, rng.uniform(0.002, 0.008 + 0.002 * label), rng)
        for subjects in SUBJECTS:
            rows.head(subjects * TAKES).to_csv(folder / f"{subjects}.csv", index=False)
        for title, arguments in (
            ("`measure`", "measure {0}.csv -o {0}.parquet"),
            ("`study`", "study {0}.csv --out {0} --permutations 0"),
            ("`study` again, from its cache", "study {0}.csv --out {0} --permutations 0"),
            ("`screen --report`", "screen {0}/model.phonara {0}.csv --report {0}.html"),
        ):
            costs = [cost(*arguments.format(folder / str(size)).split()) for size in SUBJECTS]
            compare(checks, f"{title}, 2 s vowels", costs)


if __name__ == "__main__":
    Checks.table("Work", "Seconds", "Peak MB", "Growth in time / memory")
    Checks().run([tables, recordings])
