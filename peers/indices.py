"""The clinical indices against the published Praat procedure, and each measure on real patients.

Usage: indices.py [PART...]
"""

import functools
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
from parselmouth.praat import call
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from common import DATA, PHONARA, Checks

# Each measure, its task, and the rating that it should follow.
RATED = [
    ("avqi", "vowel", "cape_v_severity"),
    ("abi", "vowel", "cape_v_breathiness"),
    ("csid", "speech", "cape_v_severity"),
    ("low_high_ratio_db", "speech", "cape_v_breathiness"),
    ("h1_h2_corrected_db", "vowel", "cape_v_breathiness"),
    ("h1_a1_corrected_db", "vowel", "cape_v_breathiness"),
    ("h1_a3_corrected_db", "vowel", "cape_v_breathiness"),
    ("subharmonic_ratio", "vowel", "cape_v_roughness"),
    ("subharmonic_pct", "vowel", "cape_v_roughness"),
]
OF_PARKINSONS = {
    "vowel": "max_phonation_time_s",
    "ddk": "ddk_rate_hz ddk_interval_sd_ms ddk_acceleration_pct ddk_vot_ms ddk_vowel_ms",
    "phrases": "monopitch_sd_st monoloudness_sd_db loudness_decay_db speech_timing_rate_per_min "
    "speech_timing_acceleration_per_min2 pause_interval_ms voiced_interval_ms",
}


@functools.cache
def measured(table: Path) -> pd.DataFrame:
    done = subprocess.run([PHONARA, "measure", table], capture_output=True, check=False)
    return pd.read_csv(io.BytesIO(done.stdout))


def voiced_speech(speech: parselmouth.Sound) -> parselmouth.Sound:
    filtered = call(speech, "Filter (stop Hann band)", 0, 34, 0.1)
    grid = call(filtered, "To TextGrid (silences)", 50, 0.003, -25, 0.1, 0.1, "silence", "sound")
    parts = call([filtered, grid], "Extract intervals where", 1, False, "is equal to", "sound")
    samples, rate = call(parts, "Concatenate").values[0], speech.sampling_frequency
    length = round(0.03 * rate)
    frames = samples[: len(samples) // length * length].reshape(-1, length)
    crossings = np.diff(frames < 0, axis=1).sum(axis=1) / 0.03
    is_voiced = ((frames**2).mean(axis=1) > 0.3 * (samples**2).mean()) & (crossings < 3000)
    return parselmouth.Sound(frames[is_voiced].ravel(), rate)


def praat_avqi(speech: parselmouth.Sound, vowel: parselmouth.Sound) -> float:
    """Version 03.01, with the analyses and settings of Barsties and Maryn (2016)."""
    held = vowel.extract_part(max(0, vowel.duration - 3), vowel.duration)
    sound = call([voiced_speech(speech), held.copy()], "Concatenate")
    cepstra = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    settings = (False, 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    cpps = call(cepstra, "Get CPPS", *settings)
    spectrum = call(sound, "To Ltas", 1)
    slope, tilt = (
        call(one, "Get slope", 0, 1000, 1000, 10000, "energy")
        for one in (spectrum, call(spectrum, "Compute trend line", 1, 10000))
    )
    pulses = call(sound, "To PointProcess (periodic, cc)", 50, 400)
    shimmer, shimmer_db = (
        call([sound, pulses], f"Get shimmer ({unit})", 0, 0, 0.0001, 0.02, 1.3, 1.6)
        for unit in ("local", "local_dB")
    )
    pitch = call(sound, "To Pitch (cc)", 0, 75, 15, False, 0.03, 0.45, 0.01, 0.35, 0.14, 600)
    objects = [sound, pitch, call([sound, pitch], "To PointProcess (cc)")]
    report = call(objects, "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    hnr = float(report.split("Mean harmonics-to-noise ratio:")[1].split()[0])
    terms = -0.177 * cpps - 0.006 * hnr - 3.7 * shimmer + 0.941 * shimmer_db
    return float(2.8902 * (4.152 + terms + 0.01 * slope + 0.093 * tilt))


def avqi(checks: Checks) -> None:
    """Praat is given the sentences and the steady vowel that Phonara cut out."""
    gaps = []
    for name, rows in measured(DATA / "pvqd" / "study.csv").groupby("input"):
        for vowel in rows.dropna(subset="avqi").to_dict("records"):
            whole = parselmouth.Sound(str(DATA / "pvqd" / str(name)))
            speech = rows[rows["task"] == "speech"].iloc[0]
            held = (vowel["start"] + vowel[end] for end in ("span_start_s", "span_end_s"))
            sentences = whole.extract_part(speech["start"], speech["end"])
            gaps.append(vowel["avqi"] - praat_avqi(sentences, whole.extract_part(*held)))
    sizes = np.abs(gaps)
    checks.table("Speakers", "Mean difference", "Mean size", "Within 0.15", "Largest")
    checks.row(
        sizes.mean() <= 0.15,
        len(gaps),
        f"{np.mean(gaps):+.3f}",
        f"{sizes.mean():.3f}",
        f"{(sizes <= 0.15).mean():.0%}",
        f"{sizes.max():.2f}",
    )


def ratings(checks: Checks) -> None:
    rated = pd.read_csv(DATA / "pvqd" / "ratings.csv").set_index("subject")
    rows = measured(DATA / "pvqd" / "study.csv")
    checks.table("Measure", "Rating", "Speakers", "Spearman's correlation")
    for name, task, rating in RATED:
        values = rows[rows["task"] == task].groupby("subject")[name].mean().dropna()
        correlation = spearmanr(values, rated.loc[values.index, rating]).statistic
        checks.show(
            [f"`{name}`", rating.removeprefix("cape_v_"), len(values), f"{correlation:.2f}"]
        )


def parkinsons(checks: Checks) -> None:
    table = DATA / "italian-pd" / "study.csv"
    labels = pd.read_csv(table).groupby("subject")["label"].first()
    rows = measured(table)
    checks.table("Measure", "Controls' median", "Patients' median", "AUC")
    for task, names in OF_PARKINSONS.items():
        for name in names.split():
            values = (
                rows[rows["task"].str.startswith(task)].groupby("subject")[name].mean().dropna()
            )
            is_patient = labels[values.index] == "PD"
            medians = (f"{values[group].median():.3g}" for group in (~is_patient, is_patient))
            checks.show([f"`{name}`", *medians, f"{roc_auc_score(is_patient, values):.2f}"])


if __name__ == "__main__":
    Checks().run([avqi, ratings, parkinsons])
