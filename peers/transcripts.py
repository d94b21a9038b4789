"""Transcripts: agreement with pylangacq and praatio, speed, planted pauses, and task cuts."""

import io
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from common import BUILD, DATA, PHONARA, ROOT, Checks, plant_pauses, study

FORMATS = DATA / "transcript-formats"
CHATS = sorted((FORMATS / "chat").glob("*.cha"))
GRIDS = {
    name: sorted((DATA / name).glob("*.TextGrid"))
    for name in ("transcript-formats/textgrid", "spontaneous", "librispeech", "primock57")
}
PARAPHRASES = ROOT / "crates" / "transcript" / "tests" / "transcripts" / "paraphrases.txt"
Word = dict[str, Any]


def read(paths: Sequence[Path]) -> tuple[float, list[dict[str, Any]]]:
    """Phonara's least time for the files on one thread, and what it read."""
    names = "\n".join(map(str, paths))
    lines = subprocess.check_output([BUILD / "examples" / "read"], input=names, text=True)
    seconds, *documents = lines.rstrip("\n").split("\n")
    return float(seconds), [json.loads(document) for document in documents]


def utterances(document: dict[str, Any]) -> list[tuple[str, list[Word], list[float]]]:
    """Each utterance's speaker, words, and start and end if it has them."""
    grouped: dict[int, list[Word]] = {}
    for word in document["words"]:
        grouped.setdefault(word["utterance"], []).append(word)
    found = []
    for number, words in grouped.items():
        times = [word[end] for word in words for end in ("start", "end") if word[end] is not None]
        span = document.get("utterances", [None] * len(grouped))[number]
        found.append((words[0]["speaker"], words, span or [f(times) for f in (min, max) if times]))
    return found


def letters(text: str) -> str:
    return "".join(c for c in text.lower() if c.isalnum() and c not in "ˈˌʔʕἡ")


def chat(checks: Checks) -> None:
    """pylangacq's words are the fluent ones, with CHAT's symbols still on some of them."""
    import pylangacq

    totals = np.zeros(6, int)
    for path, document in zip(CHATS, read(CHATS)[1], strict=True):
        theirs, ours = [], []
        for line in pylangacq.read_chat(str(path), strict=False).utterances():
            tokens = [letters(re.split(r"[@$]", token.word)[0]) for token in line.tokens or []]
            if words := [token for token in tokens if token]:
                # Of several bullets, pylangacq gives only the first.
                is_whole = (line.tiers or {})[str(line.participant)].count("\x15") == 2
                theirs.append((line.participant, words, line.time_marks if is_whole else None))
        for speaker, spoken, span in utterances(document):
            fluent = [letters(word["text"]) for word in spoken if word["kind"] == "word"]
            if fluent:
                ours.append((speaker, fluent, tuple(round(1000 * t) for t in span) or None))
        same = [one for one in theirs if any(one[:2] == other[:2] for other in ours)]
        timed = [one for one in same if one[2]]
        agreeing = sum(one in ours for one in timed)
        totals += [1, len(same) == len(theirs), len(theirs), len(same), len(timed), agreeing]
        if (len(same), agreeing) != (len(theirs), len(timed)):
            print(
                path.name,
                [t for t in theirs if t not in ours][:3],
                [o for o in ours if o not in theirs][:3],
                file=sys.stderr,
            )
    checks.table(
        "CHAT files", "Utterances with the same words", "Of those with one bullet, same times"
    )
    met = totals[3] >= 0.95 * totals[2] and totals[5] >= 0.95 * totals[4]
    checks.row(met, totals[0], f"{totals[3]} of {totals[2]}", f"{totals[5]} of {totals[4]}")


def textgrid(checks: Checks) -> None:
    """Every interval of speech that praatio reads must have the same letters and times."""
    from praatio import textgrid as praatio

    checks.table("TextGrids", "Files", "Intervals with the same words and times")
    for name, paths in GRIDS.items():
        same = total = 0
        for path, document in zip(paths, read(paths)[1], strict=True):
            ours: dict[float, tuple[float, str]] = {}
            for _, words, span in utterances(document):
                said = [word for word in words if word["kind"] != "unintelligible"]
                if words[0]["start"] is None:
                    ours[span[0]] = (span[1], letters("".join(word["text"] for word in said)))
                start = None
                for word in (word for word in words if word["start"] is not None):
                    ours[word["start"]] = (word["end"], letters(word["text"]))
                    # An interval of two words is shared between them.
                    if start is not None:
                        ours[-word["end"]] = (start[0], start[1] + letters(word["text"]))
                    start = (word["start"], letters(word["text"]))
            tiers = praatio.openTextgrid(str(path), False, reportingMode="silence").tiers
            of_words = [tier for tier in tiers if "word" in tier.name]
            for entry in (entry for tier in of_words or tiers for entry in tier.entries):
                if text := letters(re.sub(r"<[^>]*>|\[.*\]", "", entry.label)):
                    total += 1
                    same += ours.get(entry.start) == (entry.end, text) or ours.get(-entry.end) == (
                        entry.start,
                        text,
                    )
        checks.row(same == total, name, len(paths), f"{same} of {total}")


def least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def speed(checks: Checks) -> None:
    import pylangacq
    from praatio import textgrid as praatio

    def with_pylangacq(paths: Sequence[Path]) -> object:
        return pylangacq.CHAT.from_files(list(map(str, paths)), parallel=False, strict=False)

    def with_praatio(paths: Sequence[Path]) -> object:
        return [praatio.openTextgrid(str(path), False, reportingMode="silence") for path in paths]

    checks.table("Files", "Peer", "Phonara, ms", "Peer, ms", "Times faster")
    with tempfile.TemporaryDirectory() as folder:
        head, first, rest = (FORMATS / "chat" / "test.cha").read_text().partition("*PAR0")
        long = Path(folder) / "long.cha"
        long.write_text(head + (first + rest.replace("@End\n", "")) * 1000 + "@End\n")
        jobs = [("CHAT samples", CHATS), ("CHAT, 80,000 timed words", [long]), *GRIDS.items()]
        for name, paths in jobs:
            is_chat = paths[0].suffix == ".cha"
            peer = with_pylangacq if is_chat else with_praatio
            ours, theirs = read(paths)[0], least_time(lambda: peer(paths))  # noqa: B023
            cells = [f"{name} ({len(paths)})", "pylangacq" if is_chat else "praatio"]
            cells += [f"{1000 * ours:.2f}", f"{1000 * theirs:.2f}", f"{theirs / ours:.1f}"]
            checks.row(theirs / ours >= (1 if is_chat else 2), *cells)


def linear(checks: Checks) -> None:
    """The whole command, on one transcript of two speakers with a time for every word."""
    words = [word for document in read(GRIDS["primock57"])[1] for word in document["words"]]
    checks.table("Words", "Seconds", "Microseconds a word")
    with tempfile.TemporaryDirectory() as folder:
        costs = []
        for count in (8_000, 80_000, 800_000):
            timed = [
                {
                    **words[i % len(words)],
                    "start": 0.5 * i,
                    "end": 0.5 * i + 0.2 + i % 3 / 10,
                    "utterance": None,
                }
                for i in range(count)
            ]
            path = Path(folder) / "long.json"
            path.write_text(json.dumps({"format": 1, "words": timed}))
            command = [str(PHONARA), "measure", str(path), "--quiet"]
            seconds = least_time(lambda: subprocess.check_output(command))  # noqa: B023
            costs.append(1e6 * seconds / count)
            checks.row(
                costs[-1] < 1.5 * costs[0], f"{count:,}", f"{seconds:.3f}", f"{costs[-1]:.1f}"
            )


def planted(checks: Checks) -> None:
    checks.table(
        "Share of joins with a pause",
        "Mean AUC of ten seeds (range)",
        "Seeds led by a timing measure",
    )
    for rate in (0.15, 0.0):
        aucs, led = [], 0
        for seed in range(10):
            with tempfile.TemporaryDirectory() as folder:
                results, _ = study(plant_pauses(Path(folder), rate, seed), "--permutations", "0")
            aucs.append(results["performance"]["auc"]["value"])
            led += bool(re.search(r"\.(pause|run|speech_rate)", results["influential"][0]["input"]))
        met = np.mean(aucs) >= 0.9 and led == 10 if rate else 0.4 <= np.mean(aucs) <= 0.6
        checks.row(met, rate, f"{np.mean(aucs):.3f} ({min(aucs):.2f} to {max(aucs):.2f})", led)


def visit(
    passages: Sequence[list[Word]], rng: random.Random, named: bool, punctuated: bool, errors: float
) -> tuple[list[Word], list[tuple[float, float]]]:
    """Three read passages, each after a paraphrased prompt, and where each passage lies."""
    lines = PARAPHRASES.read_text().splitlines()
    words: list[Word] = []
    truth, now = [], 1.0
    for task, passage in zip(("Q1", "Q2", "Q3"), passages, strict=True):
        for text in rng.choice([line for line in lines if line.startswith(task)]).split()[1:]:
            heard = text if punctuated else re.sub(r"[.,?]", "", text.lower())
            if rng.random() < errors:
                slip = rng.randrange(len(heard))
                heard = rng.choice(
                    [heard[:slip] + "e" + heard[slip + 1 :], rng.choice(passage)["text"], ""]
                )
            end = now + 0.1 + 0.05 * len(text)
            words.append(
                {"text": heard, "start": now, "end": end, "speaker": "A" if named else None}
            )
            now = end + (rng.uniform(0.2, 0.7) if text[-1] in ".?" else 0.0)
        shift = now + rng.uniform(0.3, 1.5) - passage[0]["start"]
        for word in passage:
            text = word["text"] + ("." if punctuated and word is passage[-1] else "")
            times = {end: word[end] + shift for end in ("start", "end")}
            words.append({"text": text, **times, "speaker": "B" if named else None})
        truth.append((passage[0]["start"] + shift, passage[-1]["end"] + shift))
        now = truth[-1][1] + rng.uniform(0.5, 2.0)
    return words, truth


def cuts(checks: Checks) -> None:
    passages = [document["words"] for document in read(GRIDS["librispeech"])[1]]
    checks.table(
        "Speakers", "Punctuation", "Prompt words wrong", "Not found", "Found but off", "Within 1 s"
    )
    for named, punctuated, errors in [
        (n, p, e) for n in (True, False) for p in (True, False) for e in (0.0, 0.1)
    ]:
        rng, truth = random.Random(1), []
        with tempfile.TemporaryDirectory() as folder:
            for number in range(200):
                words, spans = visit(rng.sample(passages, 3), rng, named, punctuated, errors)
                (Path(folder) / f"{number:03}.json").write_text(
                    json.dumps({"format": 1, "words": words})
                )
                truth += spans
            command = [str(PHONARA), "measure", folder, "--protocol", "three-task", "--quiet"]
            table = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        frame = pd.read_csv(io.StringIO(table))
        off = np.abs(frame[["start", "end"]].to_numpy() - truth).max(axis=1)
        missed, right = frame["start"].isna().mean(), np.mean(off <= 1)
        cells = [
            "told apart" if named else "not told apart",
            "yes" if punctuated else "no",
            f"{errors:.0%}",
        ]
        cells += [f"{missed:.1%}", f"{max(0.0, 1 - missed - right):.1%}", f"{right:.1%}"]
        checks.row(right >= (0.85 if errors else 0.98), *cells)


if __name__ == "__main__":
    Checks().run([chat, textgrid, speed, linear, planted, cuts])
