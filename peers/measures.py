"""Compares Phonara's voice measures with Praat's, librosa's and openSMILE's, in value and in time.

Usage: measures.py [PART...]
"""

import importlib
import io
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import pandas as pd
import parselmouth
import soundfile

from common import DATA, PHONARA, Array, Checks, study

sys.path.append(str(DATA.parent / "tools"))
reference = importlib.import_module("praat_reference")

FOLDER = tempfile.TemporaryDirectory()
VOWEL_SETS = ("pd-vowels", "voiced")
FAMILIES = {
    "pitch": "pitch",
    "perturbation": "perturbation",
    "noise": "hnr",
    "cepstrum": "cpps",
    "formants": "formants",
}
# Phonara's name, Praat's, the factor between their units, the tolerance, and the share to meet it.
TARGETS = [
    ("f0_mean_hz", "f0_mean", 1, "0.5%", 0.95),
    ("hnr_db", "hnr_db", 1, "0.3 dB", 0.95),
    ("cpps_db", "cpps_db", 1, "0.3 dB", 0.95),
    ("jitter_local_pct", "jitter_local", 100, "5%", 0.9),
    ("shimmer_local_pct", "shimmer_local", 100, "5%", 0.9),
    ("f1_hz", "f1_median", 1, "5%", 0.9),
    ("f2_hz", "f2_median", 1, "5%", 0.9),
]


def files_of(name: str) -> list[Path]:
    return [DATA / name / audio for audio in pd.read_csv(DATA / name / "study.csv")["audio"]]


def measure(files: Sequence[Path], *flags: str) -> pd.DataFrame:
    command = [str(PHONARA), "measure", *map(str, files), *flags]
    return pd.read_csv(io.BytesIO(subprocess.run(command, capture_output=True, check=False).stdout))


def copies(
    files: Sequence[Path], rate: int | None, change: Callable[[Array, int], Array] | None = None
) -> list[Path]:
    """16-bit WAV copies at another rate, with room for a gain or an offset."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER.name))
    for index, file in enumerate(files):
        samples, native = soundfile.read(file)
        samples = 0.5 * librosa.resample(samples, orig_sr=native, target_sr=rate or native)
        soundfile.write(
            folder / f"{index:03}.wav",
            change(samples, rate or native) if change else samples,
            rate or native,
        )
    return sorted(folder.iterdir())


def praat_values(files: Sequence[Path]) -> pd.DataFrame:
    sounds = (parselmouth.Sound(str(file)) for file in files)
    return pd.DataFrame(
        {k: v for family in reference.FAMILIES for k, v in family(sound).items()}
        for sound in sounds
    )


def praat(checks: Checks) -> None:
    checks.table("Recordings", *(f"`{name}` within {within}" for name, _, _, within, _ in TARGETS))
    sets = [
        (
            name,
            files_of(name),
            pd.read_csv(DATA / name / "praat.csv")
            .set_index("file")
            .loc[[str(f.relative_to(DATA / name)) for f in files_of(name)]]
            .reset_index(),
        )
        for name in VOWEL_SETS
    ]
    for name, files in [
        ("emodb speech, 16 kHz", files_of("emodb")[::4]),
        ("emodb speech at 44.1 kHz", copies(files_of("emodb")[1::6], 44_100)),
        ("pd-vowels at 16 kHz", copies(files_of("pd-vowels")[::3], 16_000)),
        ("voiced at 44.1 kHz", copies(files_of("voiced")[::8], 44_100)),
    ]:
        sets.append((name, files, praat_values(files)))
    for name, files, theirs in sets:
        ours, cells, met = measure(files, "--preset", "praat"), [], True
        for column, other, factor, within, needed in TARGETS:
            a, b = ours[column], factor * theirs[other]
            gap = (a - b).abs() if "dB" in within else 100 * (a / b - 1).abs()
            share = ((gap <= float(within.rstrip("% dB"))) | (a.isna() & b.isna())).mean()
            cells.append(f"{share:.0%}")
            met &= share >= needed or ("_median" in other and name in VOWEL_SETS)
        checks.row(met, f"{name} ({len(files)})", *cells)


def robustness(checks: Checks) -> None:
    files = files_of("pd-vowels")[::2] + files_of("voiced")[::5]
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(16_000)
    changes: dict[str, Callable[[Array, int], Array]] = {
        "2 s of quiet before": lambda x, _: np.concatenate([hiss, x]),
        "2 s of silence after": lambda x, rate: np.concatenate([x, np.zeros(2 * rate)]),
        "An offset of 0.2": lambda x, _: x + 0.2,
        "12 dB less gain": lambda x, _: x / 4,
        "A silent first channel": lambda x, _: np.column_stack([0 * x, x]),
        "An inverted channel": lambda x, _: np.column_stack([x, -x]),
    }
    clean = measure(copies(files, None))
    pairs = {
        name: (clean, measure(copies(files, None, change))) for name, change in changes.items()
    }
    pairs["48 kHz against 44.1"] = (measure(copies(files, 44_100)), measure(copies(files, 48_000)))
    checks.table(f"Median change in {len(files)} vowels", "CPPS, dB", "HNR, dB", "Shimmer, %")
    for name, (a, b) in pairs.items():
        cpps, hnr = ((a[column] - b[column]).abs().median() for column in ("cpps_db", "hnr_db"))
        shimmer = 100 * (b["shimmer_local_pct"] / a["shimmer_local_pct"] - 1).abs().median()
        checks.row(
            max(cpps, hnr) < 0.3 and shimmer < 5,
            name,
            f"{cpps:.3f}",
            f"{hnr:.3f}",
            f"{shimmer:.2f}",
        )

    checks.table("Vowels", "Measured", "Files whose F0 spans over 10 semitones: Phonara / Praat")
    for name in VOWEL_SETS:
        ours, theirs = (
            measure(files_of(name), "--task", "vowel"),
            pd.read_csv(DATA / name / "praat.csv"),
        )
        jumps = int((ours["f0_max_hz"] / ours["f0_min_hz"] > 1.8).sum())
        their_jumps, measured = (
            int((theirs["f0_max"] / theirs["f0_min"] > 1.8).sum()),
            ours["hnr_db"].count(),
        )
        met = 4 * jumps <= their_jumps and measured >= 0.97 * len(ours)
        checks.row(met, name, f"{measured} of {len(ours)}", f"{jumps} / {their_jumps}")


def mfcc(file: Path) -> Array:
    samples, rate = soundfile.read(file, dtype="float32")
    window = round(0.025 * rate)
    shape = {"n_fft": 1 << window.bit_length(), "win_length": window, "hop_length": rate // 100}
    frames = librosa.feature.mfcc(y=samples, sr=rate, n_mfcc=13, n_mels=26, **shape)
    return np.concatenate(
        [
            frames.mean(axis=1),
            frames.std(axis=1),
            librosa.feature.delta(frames, width=5).std(axis=1),
        ]
    )


def fold_aucs(predictions: pd.DataFrame, subjects: Array) -> float:
    """The AUC within folds, with each subject counted as often as it is in `subjects`."""
    weights = predictions["subject"].map(pd.Series(subjects).value_counts()).fillna(0).to_numpy()
    is_patient, scores = (
        (predictions["label"] != "control").to_numpy(),
        predictions["score"].to_numpy(),
    )
    won = pairs = 0.0
    for rows in predictions.groupby(["repeat", "fold"]).indices.values():
        patients, controls = rows[is_patient[rows]], rows[~is_patient[rows]]
        pair_weights = np.outer(weights[patients], weights[controls])
        won += (pair_weights * (np.sign(scores[patients, None] - scores[controls]) + 1) / 2).sum()
        pairs += pair_weights.sum()
    return won / pairs


def inputs(checks: Checks) -> None:
    """The default recipe on each set of inputs, with the same subjects, seed and folds."""
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    flags = ["--repeats", "20", "--permutations", "0"]
    checks.table(
        "Vowels",
        "AUC, Phonara's measures",
        "Other inputs",
        "Their AUC",
        "Phonara's less theirs (95% interval)",
    )
    for name in VOWEL_SETS:
        results, ours = study(DATA / name / "study.csv", *flags)
        manifest = pd.read_csv(DATA / name / "study.csv")
        manifest = manifest[manifest["subject"].isin(ours["subject"])].reset_index()
        files = [DATA / name / audio for audio in manifest["audio"]]
        tables = {
            "Praat": pd.read_csv(DATA / name / "praat.csv")
            .set_index("file")
            .loc[manifest["audio"]]
            .iloc[:, 2:]
            .to_numpy(),
            "eGeMAPS": np.vstack([smile.process_file(str(file)).to_numpy() for file in files]),
            "MFCC (librosa)": np.vstack([mfcc(file) for file in files]),
        }
        subjects, rng = manifest["subject"].to_numpy(), np.random.default_rng(0)
        for other, values in tables.items():
            table = Path(FOLDER.name) / "inputs.csv"
            manifest[["subject", "label"]].join(pd.DataFrame(values).add_prefix("m")).to_csv(
                table, index=False
            )
            theirs = study(table, *flags)[1]
            assert theirs["subject"].equals(ours["subject"]) and theirs["fold"].equals(ours["fold"])
            draws = (rng.choice(subjects, len(subjects)) for _ in range(300))
            low, high = np.percentile(
                [fold_aucs(ours, draw) - fold_aucs(theirs, draw) for draw in draws], [2.5, 97.5]
            )
            auc, their_auc = results["performance"]["auc"]["value"], fold_aucs(theirs, subjects)
            checks.row(
                high > 0,
                name,
                f"{auc:.3f}",
                other,
                f"{their_auc:.3f}",
                f"{auc - their_auc:+.3f} ({low:+.2f} to {high:+.2f})",
            )


def our_cpu(files: Sequence[Path], *flags: str) -> float:
    """The whole command's processor time: start-up, decoding and writing included."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    measure(files, "--threads", "1", *flags)
    return used() - before


def their_cpu(work: Callable[[Any], object], items: Sequence[Any]) -> float:
    work(items[0])
    before = time.process_time()
    for item in items:
        work(item)
    return time.process_time() - before


def speed(checks: Checks) -> None:
    from threadpoolctl import threadpool_limits

    checks.table("Vowels", "Measures", "Phonara, ms per s", "Peer, ms per s", "Times faster")
    for rate in (8_000, 44_100):
        files = copies(files_of("pd-vowels")[::4] + files_of("voiced")[::20], rate)
        sounds = [parselmouth.Sound(str(file)) for file in files]
        per_second = 1000 / sum(sound.duration for sound in sounds)
        ours = partial(our_cpu, files, "--preset", "praat", "--only")
        rows = [
            (f"`{family}`, Praat", ours(family), their_cpu(getattr(reference, other), sounds), 2)
            for family, other in FAMILIES.items()
        ]
        rows.append(("All five, Praat", ours(",".join(FAMILIES)), sum(row[2] for row in rows), 10))
        with threadpool_limits(1):
            rows.append(("`mfcc`, librosa", ours("mfcc"), their_cpu(mfcc, files), 2))
        for name, spent, peer, ratio in rows:
            checks.row(
                peer >= ratio * spent,
                f"{rate} Hz",
                name,
                f"{spent * per_second:.2f}",
                f"{peer * per_second:.1f}",
                f"{peer / spent:.1f}",
            )
        # Faint hiss fills the band, which would otherwise be measured as its original 8 kHz.
        filled = copies(
            files, None, lambda x, _: x + 2e-3 * np.random.default_rng(0).standard_normal(len(x))
        )
        everything = our_cpu(filled) * per_second
        checks.row(
            everything < 25, f"{rate} Hz", "Every default measure", f"{everything:.1f}", "", ""
        )


def length(checks: Checks) -> None:
    checks.table("Stereo speech at 48 kHz", "Processor ms per s", "Peak memory, MB")
    speech = np.concatenate(
        [soundfile.read(file)[0] for file in copies(files_of("librispeech")[:12], 48_000)]
    )
    speech = (speech + 2e-3 * np.random.default_rng(0).standard_normal(len(speech)))[: 60 * 48_000]
    for minutes in (6, 60):
        file = Path(FOLDER.name) / "long.wav"
        with soundfile.SoundFile(file, "w", 48_000, 2) as out:
            for _ in range(minutes):
                out.write(np.column_stack([speech, speech / 2]))
        command = ["/usr/bin/time", "-f", "%U %S %M", str(PHONARA), "measure", str(file)]
        user, system, peak_kib = map(
            float, subprocess.run(command, capture_output=True, check=True).stderr.split()
        )
        checks.row(
            peak_kib * 1024 < 1e9,
            f"{minutes} min",
            f"{(user + system) / minutes / 0.06:.1f}",
            f"{peak_kib * 1024 / 1e6:.0f}",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    Checks().run([praat, robustness, inputs, speed, length])
