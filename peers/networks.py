"""Phonara's networks against the same networks in PyTorch and Transformers."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from sklearn.metrics import roc_auc_score

from common import BUILD, DATA, Array, Checks

Job = dict[str, Any]

THREADS = 2
BERT = "bert:from=google-bert/bert-base-uncased:rate=3e-5"
TEXT = [
    BERT,
    "roberta:from=FacebookAI/roberta-base:rate=3e-5",
    "albert:from=albert/albert-base-v2:rate=3e-5",
    "bert:from=google/bert_uncased_L-2_H-128_A-2:rate=2e-4",
]
WHOLE = [
    *(f"{name}:rate=3e-3" for name in ("mlp", "mlp-attention", "cnn", "lstm", "cnn-lstm")),
    "transformer:rate=1e-3",
]
WORDS = [f"token-lstm:pauses={way}:rate=3e-3" for way in ("none", "context", "concat", "token")]
AUDIO = "audio-transformer:rate=3e-4"
# Only some networks are run where this names them, as in ONLY=lstm,cnn.
ONLY = os.environ.get("ONLY", "")


def chosen(recipes: list[str]) -> list[str]:
    return [recipe for recipe in recipes if not ONLY or recipe.split(":")[0] in ONLY.split(",")]


def title(recipe: str) -> str:
    return f"`{recipe.split(':rate')[0].split('/')[-1]}`"


def run(folder: str, job: Job, peer: bool = False) -> Any:
    """The answer to a job. One that trains also gets the process's peak memory."""
    path = Path(folder) / "job.json"
    path.write_text(json.dumps({"threads": THREADS, **job}))
    twins = [sys.executable, Path(__file__).with_name("twins.py")]
    command = ["/usr/bin/time", "-f%M", *(twins if peer else [BUILD / "examples" / "steps"]), path]
    environment = {**os.environ, "RAYON_NUM_THREADS": str(THREADS)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    answer = json.loads(done.stdout)
    return answer if "files" in job else {**answer, "peak_kb": int(done.stderr.split()[-1])}


def read(recipe: str, corpus: str, rows: pd.DataFrame) -> list[Any]:
    def path(row: Any, column: str) -> str | None:
        return str(DATA / corpus / row[column]) if column in row else None

    files = [(path(row, "audio"), path(row, "transcript")) for _, row in rows.iterrows()]
    with tempfile.TemporaryDirectory() as folder:
        inputs: list[Any] = run(folder, {"recipe": recipe, "files": files})
    return inputs


def manifest(corpus: str) -> tuple[pd.DataFrame, Array]:
    rows = pd.read_csv(DATA / corpus / "study.csv")
    return rows, pd.factorize(rows["label"])[0]


def error(ours: Any, theirs: Any) -> float:
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))


def whole_error(ours: dict[str, Array], theirs: dict[str, Array]) -> float:
    return error(*(np.concatenate([side[n].ravel() for n in theirs]) for side in (ours, theirs)))


def tokens(checks: Checks) -> None:
    """Token for token against Transformers, on every passage of the LibriSpeech sample."""
    from transformers import AutoTokenizer

    checks.table("Tokenizer", "Texts with the same tokens")
    texts = [path.read_text().strip() for path in sorted((DATA / "librispeech").glob("*.txt"))]
    texts = [f"{text.capitalize()}, said Zoë. Really?" for text in texts]
    for recipe in chosen(TEXT):
        with tempfile.TemporaryDirectory() as folder:
            for place, text in enumerate(texts):
                Path(folder, f"{place}.txt").write_text(text)
            files = [(None, f"{folder}/{place}.txt") for place in range(len(texts))]
            ours = run(folder, {"recipe": recipe, "files": files})
        theirs = AutoTokenizer.from_pretrained(recipe.split("=")[1].split(":")[0])(texts).input_ids
        same = sum(pieces[0]["tokens"] == ids for pieces, ids in zip(ours, theirs, strict=True))
        checks.row(same == len(texts), title(recipe), f"{same} of {len(texts)}")


def gradients(checks: Checks) -> None:
    """From equal weights, on four passages of unequal length, with dropout off."""
    checks.table("Network", "Arithmetic", "Logits", "Whole gradient", "Worst tensor")
    rows = manifest("librispeech")[0].iloc[[0, 4, 8, 11]]
    for recipe in chosen([*TEXT, *WHOLE, *WORDS, AUDIO]):
        job = {"recipe": f"{recipe}:dropout=0", "inputs": read(recipe, "librispeech", rows)}
        job |= {"classes": [0, 1, 1, 1], "batches": [[0, 1, 2, 3]], "scored": [0, 1, 2, 3]}
        for device, name, limit in [("cpu-plain", "f32", 2e-3), ("cpu", "bf16", 5e-2)]:
            with tempfile.TemporaryDirectory() as folder:
                ours = run(folder, {**job, "device": device, "writes": True})
                theirs = run(folder, {**job, "device": "f32", "writes": True}, peer=True)
                a, b = (load_file(f"{folder}/{side}.safetensors") for side in ("ours", "theirs"))
                # A constant added to every score changes no softmax, so these gradients are noise.
                idle = ("key.bias", "k_proj.bias") if "mlp" not in recipe else ("query.bias",)
                worst = max(error(a[name], b[name]) for name in b if not name.endswith(idle))
                errors = [error(ours["first"], theirs["first"]), whole_error(a, b), worst]
                cells = [f"{value:.1e}" for value in errors]
                met = max(errors[:2]) < limit and worst < 5 * limit
                if not met:
                    run(folder, {**job, "device": "bf16", "writes": True}, peer=True)
                    rounded = load_file(f"{folder}/theirs.safetensors")
                    cells[1] += f" (PyTorch's own bf16: {whole_error(rounded, b):.1e})"
            checks.row(met, title(recipe), name, *cells)


def batches(places: Array, size: int, steps: int, seed: int) -> list[list[int]]:
    rng = np.random.default_rng(seed)
    order = np.concatenate(
        [rng.permutation(places) for _ in range(steps * size // len(places) + 1)]
    )
    return [batch.tolist() for batch in order[: steps * size].reshape(steps, size)]


def finetuning(checks: Checks) -> None:
    """Doctor or patient, from 64 tokens of a consultation, with equal batches and dropout off."""
    rows, classes = manifest("primock57")
    windows = read(f"{BERT}:tokens=64", "primock57", rows)
    owners = np.repeat(np.arange(len(rows)), [len(group) for group in windows])
    is_held = (pd.factorize(rows["subject"])[0] % 5 == 0)[owners]
    job = {"recipe": f"{BERT}:dropout=0", "classes": classes[owners].tolist()}
    job |= {"inputs": [[piece] for group in windows for piece in group], "writes": True}
    job |= {"batches": batches(np.flatnonzero(~is_held), 8, 40, 0)}
    job |= {"scored": np.flatnonzero(is_held)[::2].tolist()}
    with tempfile.TemporaryDirectory() as folder:
        ours = {name: run(folder, {**job, "device": name}) for name in ("cpu-plain", "cpu")}
        theirs = run(folder, {**job, "device": "f32"}, peer=True)
    truth = np.array(job["classes"])[job["scored"]]
    marks = (1, 5, 10, 20, 30, 40)
    held = f"Accuracy on {len(truth)} unseen windows"
    checks.table("Run", *(f"Loss at {n}" for n in marks), "Widest gap in loss", held)
    wanted = np.mean(np.argmax(theirs["last"], 1) == truth)
    runs = {"PyTorch f32": theirs, "Phonara f32": ours["cpu-plain"], "Phonara bf16": ours["cpu"]}
    for name, answer in runs.items():
        gap = np.abs(np.subtract(answer["losses"], theirs["losses"])).max()
        accuracy = np.mean(np.argmax(answer["last"], 1) == truth)
        losses = (f"{answer['losses'][n - 1]:.4f}" for n in marks)
        met = gap < 0.05 and accuracy > wanted - 0.01
        checks.row(met, name, *losses, f"{gap:.4f}", f"{accuracy:.3f}")


def learning(checks: Checks) -> None:
    """The readers' sex, in four folds over readers, each side from its own random start."""
    checks.table("Network", "AUC", "PyTorch's", "Accuracy", "PyTorch's")
    rows, classes = manifest("librispeech")
    readers = rows.sort_values(["label", "subject"])["subject"].unique()
    folds = rows["subject"].map({reader: place % 4 for place, reader in enumerate(readers)})
    inputs = read("mlp", "librispeech", rows)
    for recipe in chosen(WHOLE):
        figures = np.zeros((2, 2))
        for fold in range(4):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            job = {"recipe": recipe, "inputs": inputs, "classes": classes.tolist(), "seed": fold}
            job |= {"batches": batches(train, 8, 120, fold), "scored": test.tolist()}
            for side, device in enumerate(["cpu", "f32"]):
                with tempfile.TemporaryDirectory() as folder:
                    logits = run(folder, {**job, "device": device}, peer=side == 1)["last"]
                scores = np.diff(logits)[:, 0]
                right = np.mean((scores > 0) == classes[test])
                figures[:, side] += np.array([roc_auc_score(classes[test], scores), right]) / 4
        met = figures[0, 0] > max(0.8, figures[0, 1] - 0.05)
        checks.row(met, title(recipe), *(f"{value:.3f}" for value in figures.ravel()))


def sized(recipe: str, count: int, length: int) -> list[Any]:
    """Real inputs, joined and cut to `count` sequences of `length` tokens, words or frames."""
    is_text = "from=" in recipe
    corpus = "primock57" if is_text else "librispeech"
    pieces = [one for case in read(recipe, corpus, manifest(corpus)[0][:60]) for one in case]
    field = "tokens" if is_text else "words" if "pauses" in recipe else "frames"
    width = len(pieces[0]["frames"]) // pieces[0]["rows"]
    frames = [value for piece in pieces for value in piece["frames"]]
    units = [unit for piece in pieces for unit in piece[field]]
    size = length * (width if field == "frames" else 1)
    units *= count * size // len(units) + 1
    inputs = []
    for place in range(count):
        span = units[place * size : (place + 1) * size]
        piece = {"tokens": [], "frames": [], "words": [], "rows": length, field: span}
        if field == "words":
            piece["rows"] = sum(rows for rows, _ in span)
            piece["frames"] = frames[: piece["rows"] * width]
        inputs.append([piece])
    return inputs


def timed(recipe: str, count: int, length: int, steps: int) -> Job:
    job = {"recipe": recipe, "inputs": sized(recipe, count, length)}
    return job | {"classes": [0, 1] * (count // 2), "batches": [list(range(count))] * steps}


def speed(checks: Checks) -> None:
    """A whole step, with dropout, clipping and AdamW: the median after the first two."""
    checks.table(
        "Network",
        "Batch",
        "Step (ms)",
        "Against f32",
        "Against bf16",
        "Peak memory (MB)",
        "PyTorch's least",
        "Less its libraries",
    )
    sizes = [(BERT, 4, 256), (BERT, 2, 509), (BERT, 8, 45), *((text, 4, 256) for text in TEXT[1:3])]
    sizes += [(recipe, 8, length) for recipe in WHOLE for length in (12_000, 1_037)]
    sizes += [(WORDS[3], 8, 250), (WORDS[3], 8, 31), (AUDIO, 4, 2_000), (AUDIO, 8, 333)]
    for recipe, count, length in (size for size in sizes if chosen([size[0]])):
        is_slow = "from=" in recipe or "transformer" in recipe
        job = timed(recipe, count, length, 6 if is_slow else 14)
        variants = [
            {"packs": packs} for packs in ([False, True] if "pauses" in recipe else [False])
        ]
        with tempfile.TemporaryDirectory() as folder:
            ours = run(folder, {**job, "device": "cpu"})
            theirs = [
                [run(folder, {**job, **variant, "device": device}, True) for variant in variants]
                for device in ("f32", "bf16")
            ]
        median = np.median(ours["seconds"][2:])
        ratios = [min(np.median(one["seconds"][2:]) for one in both) / median for both in theirs]
        least = min((one for both in theirs for one in both), key=lambda one: one["peak_kb"])
        memory = [ours["peak_kb"], least["peak_kb"], least["peak_kb"] - least["idle_kb"]]
        wanted = [3, 1.5] if "from=" in recipe else [3, 0] if "lstm" in recipe else [2, 0]
        checks.row(
            all(np.greater_equal(ratios, wanted)) and memory[0] <= memory[1],
            title(recipe),
            f"{count} x {length:,}",
            f"{1e3 * median:.1f}",
            *(f"{ratio:.1f}x" for ratio in ratios),
            *(f"{kb / 1024:,.0f}" for kb in memory),
        )


def memory(checks: Checks) -> None:
    """Peak memory as two sequences grow. A square's steps would double from one to the next."""
    checks.table("Network", "Lengths", "Peak memory (MB)", "Last step over the one before")
    for recipe, length in [
        (f"{WHOLE[5]}:frames=100000", 24_000),
        (f"{WHOLE[3]}:frames=100000", 12_000),
        (f"{AUDIO}:frames=12000", 3_000),
    ]:
        lengths = [length, 2 * length, 4 * length]
        with tempfile.TemporaryDirectory() as folder:
            peaks = [run(folder, timed(recipe, 2, size, 1))["peak_kb"] / 1024 for size in lengths]
        growth = (peaks[2] - peaks[1]) / 2 / (peaks[1] - peaks[0])
        cells = [" / ".join(f"{value:,.0f}" for value in values) for values in (lengths, peaks)]
        checks.row(growth < 1.3, title(recipe), *cells, f"{growth:.2f}")


if __name__ == "__main__":
    Checks().run([tokens, gradients, finetuning, learning, speed, memory])
