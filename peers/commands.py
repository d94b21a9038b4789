"""Times every command through the command line, Python and HTTP, small and large, beside its peer.

Usage: commands.py [PART...]. It needs the release binary, and a release build of the package.
"""

import http.client
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

import glue
import phonara
import speech
from common import BOOSTERS, DATA, PHONARA, SAKAR, UCI, Checks, original
from speed import SHAPES, data

Work = Callable[[], object]
FOLDER = tempfile.TemporaryDirectory()
NUMBERS = count()
VOWELS = DATA / "pd-vowels"
# Each way is run up to this many times, or for about this long.
MOST_RUNS, SECONDS = 30, 3.0


def fresh(ending: str = "") -> Path:
    return Path(FOLDER.name) / f"{next(NUMBERS)}{ending}"


def least(ways: dict[str, Work]) -> dict[str, float]:
    """The ways take turns, so that the machine's drift falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for turn in range(MOST_RUNS):
        for name, work in ways.items():
            is_ours = not name.startswith("peer")
            if sum(times[name]) < SECONDS or is_ours and turn < 3:
                start = time.perf_counter()
                work()
                times[name].append(time.perf_counter() - start)
    return {name: min(runs) for name, runs in times.items()}


def process(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr.decode())


def command(*arguments: object, out: bool = False) -> Work:
    return lambda: process(PHONARA, *arguments, *(["--out", fresh()] if out else []))


def peer(job: Callable[..., object], *arguments: object) -> dict[str, Work]:
    return {
        "peer process": partial(process, sys.executable, glue.__file__, job.__name__, *arguments),
        "peer call": partial(job, *map(str, arguments)),
    }


def row(checks: Checks, title: str, size: str, ratio: float, **ways: Any) -> None:
    """The command is set against the peer's whole process, and calls against the peer's call."""
    seconds = least(ways)
    cells, met = [], seconds.get("python", 0) <= 1.1 * seconds.get("line", np.inf)
    for ours, theirs in (("line", "peer process"), ("python", "peer call"), ("http", "peer call")):
        cells.append(f"{seconds[ours]:.3g}" if ours in seconds else "")
        if ours in seconds and theirs in seconds:
            cells[-1] += f" ({seconds[theirs] / seconds[ours]:.1f}x)"
            met &= seconds[theirs] >= ratio * seconds[ours]
    peers = " / ".join(f"{time:.3g}" for name, time in seconds.items() if name.startswith("peer"))
    checks.row(met, title, size, *cells, peers)


@contextmanager
def server(*flags: object) -> Iterator[Callable[[str, Sequence[Path]], Work]]:
    """Gives a function that makes the work of posting some files, four at a time."""
    arguments = list(map(str, [PHONARA, "serve", "--port", 0, "--quiet", *flags]))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as running:
        assert running.stdout
        address = running.stdout.readline().split("/")[2]

        def post(path: str, file: Path) -> None:
            connection = http.client.HTTPConnection(address)
            connection.request("POST", f"/api/{path.format(next(NUMBERS))}", file.read_bytes())
            if (answer := connection.getresponse()).status >= 300:
                raise RuntimeError(answer.read())
            answer.read()

        with ThreadPoolExecutor(4) as senders:
            yield lambda path, files: lambda: list(senders.map(partial(post, path), files))
        running.kill()


def vowel_sets() -> dict[str, list[Path]]:
    """The small one is a real vowel drawn out to 5 s, as a browser would send it."""
    from scipy.signal import resample_poly

    files = sorted(VOWELS.glob("*/*.wav"))
    samples = soundfile.read(files[0])[0][4_000:-4_000]
    held = resample_poly(np.resize(np.concatenate([samples, samples[::-1]]), 40_000), 6, 1)
    soundfile.write(small := fresh(".wav"), held, 48_000, "FLOAT")
    return {"A 5 s vowel at 48 kHz": [small], f"{len(files)} vowels": files}


def measure(checks: Checks) -> None:
    for size, files in vowel_sets().items():
        python = partial(phonara.measure, files, quiet=True)
        ways = {"line": command("measure", *files), "python": python}
        row(checks, "`measure`", size, 2, **ways, **peer(glue.measure, *files))


def transcribe(checks: Checks) -> None:
    long = speech.joined("five.flac", [speech.samples(path) for path in speech.READ[30:60]])
    for size, file, mode in (("A 10 s clip", speech.READ[0], "plain"), ("5 min", long, "batched")):
        python = partial(phonara.transcribe, file, quiet=True)
        ways = {"line": command("transcribe", file, out=True), "python": python}
        row(
            checks,
            "`transcribe`",
            size,
            2,
            **ways,
            **peer(glue.transcribe, speech.converted(), mode, file),
        )


def study(checks: Checks) -> None:
    vowels = VOWELS / "study.csv"
    studies = [
        ("UCI, 200 permutations", UCI, 200, 10, peer(glue.study_table, "uci", 200)),
        ("Sakar, 756 x 752", SAKAR, 0, 2, peer(glue.study_table, "sakar", 0)),
        ("81 vowels", vowels, 0, 2, peer(glue.study_vowels, vowels, fresh())),
    ]
    for size, table, shuffles, ratio, theirs in studies:

        def python(table: Path = table, shuffles: int = shuffles) -> None:
            phonara.study(table, fresh(), permutations=shuffles, quiet=True)

        line = command("study", table, "--permutations", shuffles, out=True)
        row(checks, "`study`", size, ratio, line=line, python=python, **theirs)


def screen(checks: Checks) -> None:
    ours, theirs = fresh(), fresh()
    phonara.study(VOWELS / "study.csv", permutations=0, quiet=True).model.save(ours)
    glue.study_vowels(str(VOWELS / "study.csv"), str(theirs))
    with server("--model", ours, "--collect", fresh()) as posts:
        for size, files in vowel_sets().items():

            def python(files: list[Path] = files) -> None:
                phonara.load(ours).screen(files, quiet=True)

            ways = {"line": command("screen", ours, *files), "python": python}
            ways["http"] = posts("screen", files)
            row(checks, "`screen`", size, 2, **ways, **peer(glue.screen, theirs, *files))
            row(checks, "`serve --collect`", size, 0, http=posts("takes?subject={}", files))
            if len(files) == 1:
                alone = partial(phonara.measure, files, quiet=True)
                seconds = least({"http": ways["http"], "measure": alone})
                times = seconds["http"] / seconds["measure"]
                cell = f"{times:.2f} times the call to `measure`"
                checks.row(times <= 3, "`screen`", size, "", "", cell, "")


def others(checks: Checks) -> None:
    row(checks, "`--version`", "", 0, line=command("--version"))
    for kind in ("voice", "cognition"):
        row(checks, "`demo`", f"`--kind {kind}`", 0, line=command("demo", "--kind", kind, out=True))
    one_epoch = command("pretrain", DATA / "librispeech", "--epochs", 1, out=True)
    row(checks, "`pretrain`", "20 min, one epoch", 0, line=one_epoch)


def estimators(checks: Checks) -> None:
    from phonara import estimators

    names = dict(zip(BOOSTERS[:3], ("XGBoost", "HistGradientBoosting", "LightGBM"), strict=True))
    for shape in (SHAPES[0], SHAPES[2]):
        x, y = data(shape)
        for booster, name in names.items():
            ours = getattr(estimators, f"{name}Classifier")(n_jobs=2)
            theirs = original(booster, **{"early_stopping": False} if booster == "histgb" else {})
            ways = {"python": partial(ours.fit, x, y), "peer call": partial(theirs.fit, x, y)}
            row(checks, f"`{name}Classifier.fit`", shape, 2, **ways)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    Checks.table("Command", "Input", "Command line", "Python", "HTTP", "Peer's process / call")
    Checks().run([measure, transcribe, study, screen, others, estimators])
