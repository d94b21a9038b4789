"""Speech recognition: against Transformers and faster-whisper, and against known answers."""

import difflib
import functools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from praatio import textgrid

from common import BUILD, DATA, PHONARA, ROOT, Array, Checks, plant_pauses

READ = sorted((DATA / "librispeech").glob("*.flac"))
SPONTANEOUS = sorted((DATA / "spontaneous").glob("*.flac"))
WORK = ROOT / "target" / "speech"
BASE = "openai/whisper-base"
THREADS = "2"
RATE = 16_000
Word = dict[str, Any]


def timed(command: Sequence[object]) -> tuple[str, float, float]:
    """A whole process's output, its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    assert process.stdout
    output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command[:4]} failed")
    return output, time.perf_counter() - start, usage.ru_maxrss * 1.024e-3


def transcribe(paths: Sequence[Path], *flags: str) -> tuple[list[list[Word]], float, float]:
    with tempfile.TemporaryDirectory() as out:
        command = [PHONARA, "transcribe", *paths, "--out", out, "--threads", THREADS, "-q", *flags]
        _, seconds, memory = timed(command)
        files = [Path(out) / f"{path.stem}.json" for path in paths]
        return [json.loads(file.read_text())["words"] for file in files], seconds, memory


def converted(model: str = BASE) -> Path:
    folder = WORK / model.split("/")[1]
    if not folder.exists():
        converter = Path(sys.executable).with_name("ct2-transformers-converter")
        flags = ["--quantization", "int8", "--copy_files", "tokenizer.json"]
        timed([converter, "--model", model, "--output_dir", folder, *flags])
    return folder


def faster_whisper(paths: Sequence[Path], mode: str) -> tuple[list[str], float]:
    script = Path(__file__).with_name("glue.py")
    output, seconds, _ = timed([sys.executable, script, "transcribe", converted(), mode, *paths])
    return output.splitlines(), seconds


def joined(name: str, parts: Sequence[Array], rate: int = RATE) -> Path:
    WORK.mkdir(parents=True, exist_ok=True)
    soundfile.write(WORK / name, np.concatenate(parts), rate)
    return WORK / name


def samples(path: Path) -> Array:
    return np.asarray(soundfile.read(path, dtype="float32")[0])


def long_recording() -> Path:
    return joined("long.flac", [samples(path) for path in READ])


def known_words(path: Path) -> list[Any]:
    grid = textgrid.openTextgrid(str(path.with_suffix(".TextGrid")), False)
    return list(grid.getTier("words").entries)


@functools.cache
def normaliser() -> Any:
    from transformers import WhisperTokenizer

    return WhisperTokenizer.from_pretrained(BASE).normalize


def text_of(words: Sequence[Word]) -> str:
    return " ".join(word["text"] + word.get("mark", "") for word in words)


def error_rate(paths: Sequence[Path], texts: Sequence[str]) -> float:
    """In percent, after Whisper's English normaliser. One text stands for all the files joined."""
    import jiwer

    truth = [path.with_suffix(".txt").read_text().strip() for path in paths]
    truth = [" ".join(truth)] if len(texts) == 1 else truth
    return 100 * float(jiwer.wer(list(map(normaliser(), truth)), list(map(normaliser(), texts))))


def networks(checks: Checks) -> None:
    import torch
    import transformers

    def compare(name: str, model: str, tokens: list[int], expected: list[Any]) -> None:
        for device, limit in (("cpu-plain", 1e-3), ("cpu", 0.05), ("cpu-portable", 0.05)):
            command = [BUILD / "examples" / "outputs", device, model, READ[0], *tokens]
            ours = np.frombuffer(subprocess.check_output(list(map(str, command))), "<f4")
            theirs = [part[0].numpy() for part in expected]
            parts = [
                part.reshape(other.shape)
                for part, other in zip(np.split(ours, [theirs[0].size]), theirs, strict=False)
            ]
            errors = [
                np.linalg.norm(a - b) / np.linalg.norm(b)
                for a, b in zip(parts, theirs, strict=True)
            ]
            same = np.mean(parts[-1].argmax(1) == theirs[-1].argmax(1))
            encoder = f"{errors[0]:.1e}" if tokens else ""
            checks.row(
                max(errors) < limit and same > 0.95,
                name,
                device,
                encoder,
                f"{errors[-1]:.1e}",
                f"{same:.1%}",
            )

    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    audio, text = samples(READ[0]), " " + READ[0].with_suffix(".txt").read_text().strip()
    checks.table("Model", "Device", "Encoder's relative error", "Logits'", "Same likeliest token")
    for model in ("openai/whisper-tiny", BASE, "openai/whisper-base.en", "openai/whisper-small"):
        processor = transformers.AutoProcessor.from_pretrained(model)
        if not model.endswith(".en"):
            processor.tokenizer.set_prefix_tokens(language="en", task="transcribe")
        tokens = processor.tokenizer(text).input_ids
        features = processor(audio, sampling_rate=RATE, return_tensors="pt").input_features
        whisper = transformers.WhisperForConditionalGeneration.from_pretrained(model)
        result = whisper(features, decoder_input_ids=torch.tensor([tokens]))
        compare(model, model, tokens, [result.encoder_last_hidden_state, result.logits])

    standard = torch.tensor((audio - audio.mean()) / np.sqrt(audio.var() + 1e-7))[None]
    model = "facebook/wav2vec2-base-960h"
    compare(model, model, [], [transformers.Wav2Vec2ForCTC.from_pretrained(model)(standard).logits])

    # The large models differ in layout, which small ones with random weights can show as well.
    with tempfile.TemporaryDirectory() as folder:
        sizes = {"d_model": 96, "encoder_layers": 2, "decoder_layers": 1, "init_std": 0.1}
        config = transformers.WhisperConfig(num_mel_bins=128, vocab_size=51866, **sizes)
        whisper = transformers.WhisperForConditionalGeneration(config).half().eval()
        whisper.save_pretrained(folder, max_shard_size="5MB")
        processor.tokenizer.save_pretrained(folder)
        extractor = transformers.WhisperFeatureExtractor(feature_size=128)
        features = extractor(audio, sampling_rate=RATE, return_tensors="pt").input_features
        result = whisper.float()(features, decoder_input_ids=torch.tensor([tokens]))
        outputs = [result.encoder_last_hidden_state, result.logits]
        compare("Random, as large-v3: 128 bands, f16, in shards", folder, tokens, outputs)
    with tempfile.TemporaryDirectory() as folder:
        layout = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
        large = transformers.Wav2Vec2ForCTC(
            transformers.Wav2Vec2Config(num_hidden_layers=2, **layout)
        )
        large.eval().save_pretrained(folder)
        (Path(folder) / "vocab.json").write_text('{"a": 1}')
        compare("Random, as wav2vec2 large", folder, [], [large(standard).logits])


def against_faster_whisper(checks: Checks) -> None:
    """Whole processes, in turn. The peer's time is that of its faster mode."""
    checks.table(
        "Audio",
        "WER, Phonara",
        "WER, plain / batched",
        "Phonara, s",
        "Plain / batched, s",
        "Times faster",
    )
    jobs = [("One clip, 10 s", READ[:1], READ[:1]), ("120 clips", READ, READ)]
    for name, paths, sources in [*jobs, ("The same joined, 20 min", [long_recording()], READ)]:
        tries = range(3 if len(sources) == 1 else 1)
        words, seconds, _ = min((transcribe(paths) for _ in tries), key=lambda run: run[1])
        peers = [
            min((faster_whisper(paths, mode) for _ in tries), key=lambda run: run[1])
            for mode in ("plain", "batched")
        ]
        ours = error_rate(sources, [text_of(one) for one in words])
        theirs = [error_rate(sources, texts) for texts, _ in peers]
        ratio = min(time for _, time in peers) / seconds
        cells = [f"{ours:.2f}", " / ".join(f"{rate:.2f}" for rate in theirs), f"{seconds:.2f}"]
        cells += [" / ".join(f"{time:.2f}" for _, time in peers), f"{ratio:.1f}"]
        checks.row(ratio >= 2 and (ours <= min(theirs) + 0.5 or len(sources) == 1), name, *cells)


def settings(checks: Checks) -> None:
    checks.table("On the joined recording", "WER", "Seconds", "Peak MB")
    models = [f"--model {size}" for size in ("tiny", "base", "base.en", "small")]
    for flags in [*models, "--beam 5", "--device cpu-portable"]:
        words, seconds, memory = transcribe([long_recording()], *flags.split())
        checks.show(
            [
                f"`{flags}`",
                f"{error_rate(READ, [text_of(words[0])]):.2f}",
                f"{seconds:.1f}",
                f"{memory:.0f}",
            ]
        )


def hour(checks: Checks) -> None:
    path = WORK / "hour.wav"
    looped = ["-stream_loop", "3", "-i", long_recording(), "-t", "3600", "-ar", "48000", "-ac", "2"]
    timed(["ffmpeg", "-y", "-v", "error", *looped, path])
    words, seconds, memory = transcribe([path])
    path.unlink()
    checks.table("An hour, stereo at 48 kHz", "Seconds", "Peak MB")
    checks.row(memory < 1000, f"{len(words[0])} words", f"{seconds:.1f}", f"{memory:.0f}")


def pauses(checks: Checks) -> None:
    checks.table(
        "Planted pauses, seeds 5 to 7", "Both ends within 100 ms", "Words empty or overlapping"
    )
    for name, flags in (("Recognised", []), ("`--align`", ["--align"])):
        found = total = broken = 0
        for seed in (5, 6, 7):
            with tempfile.TemporaryDirectory() as folder:
                planted = pd.read_csv(
                    plant_pauses(Path(folder), 0.15, seed).with_name("planted.csv")
                )
                names = sorted(set(planted["audio"]))
                heard, _, _ = transcribe([Path(folder) / name for name in names], *flags)
            for audio, words in zip(names, heard, strict=True):
                times = np.array([[word["start"], word["end"]] for word in words])
                gaps = times.flatten()[1:-1].reshape(-1, 2)
                broken += int(np.sum(np.diff(times) <= 0) + np.sum(np.diff(gaps) < 0))
                for pause in planted[planted["audio"] == audio][["start", "end"]].to_numpy():
                    total += 1
                    found += np.abs(gaps - pause).max(axis=1).min() <= 0.1 + 1e-9
        checks.row(
            found >= 0.95 * total and not broken,
            name,
            f"{found} of {total} ({found / total:.1%})",
            broken,
        )


def word_times(checks: Checks) -> None:
    """Against the data's own times, which are aligners' too."""
    checks.table("Word times", "Data", "Starts within 100 ms", "Ends", "Seconds")
    for name, paths in (("LibriSpeech", READ), ("Spontaneous", SPONTANEOUS)):
        for method, flags in (("Recognised", []), ("`--align`", ["--align"])):
            heard, seconds, _ = transcribe(paths, *flags)
            errors = []
            for path, words in zip(paths, heard, strict=True):
                known = known_words(path)
                texts = [entry.label for entry in known], [word["text"].lower() for word in words]
                for a, b, count in difflib.SequenceMatcher(
                    None, *texts, False
                ).get_matching_blocks():
                    pairs = zip(known[a : a + count], words[b : b + count], strict=True)
                    errors += [
                        (word["start"] - entry.start, word["end"] - entry.end)
                        for entry, word in pairs
                    ]
            starts, ends = np.mean(np.abs(errors) <= 0.1 + 1e-9, axis=0)
            checks.show([method, name, f"{starts:.1%}", f"{ends:.1%}", f"{seconds:.1f}"])


def fillers(checks: Checks) -> None:
    checks.table("Fillers", "Spoken", "Found", "Of those, spelled by Whisper", "False")
    for name, paths in (("Spontaneous, 77 s", SPONTANEOUS), ("LibriSpeech, 20 min", READ)):
        counts = np.zeros(4, int)
        for path, words in zip(paths, transcribe(paths)[0], strict=True):
            known = [entry for entry in known_words(path) if entry.label in ("uh", "um")]
            marked = [word for word in words if word["kind"] == "filler"]
            right = [
                w for w in marked if any(w["start"] < e.end and e.start < w["end"] for e in known)
            ]
            counts += [
                len(known),
                len(right),
                sum(w["text"] != "[uh]" for w in right),
                len(marked) - len(right),
            ]
        checks.show([name, *counts])


def speakers(checks: Checks) -> None:
    """Readers' passages in turn, at one level. Errors are shares of the words' time."""
    readers: dict[str, list[Path]] = {}
    for path in READ:
        readers.setdefault(path.name.split("-")[0], []).append(path)
    sex = pd.read_csv(DATA / "librispeech" / "study.csv").set_index("audio")["label"]
    rng, people = random.Random(7), list(readers.values())

    def pairs(alike: bool) -> list[tuple[list[Path], list[Path]]]:
        every = [(a, b) for a in people for b in people if a is not b]
        return rng.sample(
            [(a, b) for a, b in every if (sex[a[0].name] == sex[b[0].name]) == alike], 20
        )

    def turn(path: Path, most_words: int | None) -> Array:
        sound = samples(path)[: round(RATE * known_words(path)[:most_words][-1].end)]
        return np.asarray(0.05 * sound / sound.std())

    checks.table(
        "Conversations",
        "Count",
        "Right number of speakers",
        "Words' time mislabelled",
        "Interviewer's time left in",
    )
    alone: list[tuple[list[Path], list[Path]]] = [([], person) for person in people]
    kinds = [("A woman and a man", pairs(False), None), ("One sex", pairs(True), None)]
    for name, chosen, most_words in [
        *kinds,
        ("One sex, questions of 8 words", pairs(True), 8),
        ("One reader", alone, None),
    ]:
        paths, truths = [], []
        for number, (asking, answering) in enumerate(chosen):
            turns = []
            for place, answer in enumerate(answering):
                turns += [(True, turn(asking[place], most_words))] if asking else []
                turns += [(False, turn(answer, None))]
            paths.append(joined(f"talk{number}.wav", [sound for _, sound in turns]))
            truths.append(np.concatenate([np.full(len(sound), asks) for asks, sound in turns]))
        totals = np.zeros(5)
        for words, truth in zip(transcribe(paths)[0], truths, strict=True):
            seconds = np.array([word["end"] - word["start"] for word in words])
            asks = truth[[int(RATE * (word["start"] + word["end"]) / 2) for word in words]]
            labels = np.array([word["speaker"] for word in words])
            kept = labels == max(
                set(labels), key=lambda label: seconds[(labels == label) & ~asks].sum()
            )
            right = len(set(labels)) == len(set(asks))
            totals += [
                right,
                seconds[kept == asks].sum(),
                seconds.sum(),
                seconds[kept & asks].sum(),
                seconds[asks].sum(),
            ]
        left = f"{totals[3] / totals[4]:.1%}" if totals[4] else ""
        checks.show([name, len(paths), int(totals[0]), f"{totals[1] / totals[2]:.1%}", left])


if __name__ == "__main__":
    Checks().run(
        [networks, against_faster_whisper, settings, hour, pauses, word_times, fillers, speakers]
    )
