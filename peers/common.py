"""What the comparisons share: the data, Phonara's learners, and their originals."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("PHONARA_DATA", ROOT.parent / "shared" / "data"))
BUILD = Path(os.environ.get("PHONARA_BUILD", ROOT / "target" / "release"))
PHONARA = BUILD / "phonara"
UCI = DATA / "uci-parkinsons" / "parkinsons.data"
SAKAR = DATA / "uci-sakar2018" / "pd_speech_features.csv"
BOOSTERS = ("xgboost", "histgb", "lightgbm", "gb", "catboost")


@dataclass
class Table:
    x: Array
    y: Array
    subjects: Array


def uci() -> Table:
    frame = pd.read_csv(UCI)
    measures = frame.drop(columns=["name", "status"]).to_numpy(float)
    subjects = frame["name"].str.rsplit("_", n=1).str[0].to_numpy(str)
    return Table(measures, frame["status"].to_numpy(), subjects)


def sakar() -> Table:
    frame = pd.read_csv(SAKAR, header=1)
    measures = frame.drop(columns=["id", "gender", "class"]).to_numpy(float)
    return Table(measures, frame["class"].to_numpy(), frame["id"].to_numpy())


def original(name: str, threads: int = 2, numeric: bool = False, **settings: Any) -> Any:
    """The library's own estimator, with its defaults. Only that library is imported."""
    kind = "Regressor" if numeric else "Classifier"
    if name == "xgboost":
        import xgboost

        return getattr(xgboost, f"XGB{kind}")(n_jobs=threads, **settings)
    if name == "lightgbm":
        import lightgbm

        return getattr(lightgbm, f"LGBM{kind}")(n_jobs=threads, verbose=-1, **settings)
    if name == "catboost":
        import catboost

        quiet = {"verbose": False, "allow_writing_files": False}
        return getattr(catboost, f"CatBoost{kind}")(thread_count=threads, **quiet, **settings)
    from sklearn import ensemble

    stem = {"gb": "GradientBoosting", "histgb": "HistGradientBoosting", "adaboost": "AdaBoost"}
    return getattr(ensemble, stem[name] + kind)(**{"random_state": 0, **settings})


class Learners:
    """Phonara's steps and models, through the `fit` example of `phonara-learn`."""

    def __init__(self, threads: int = 2) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            [BUILD / "examples" / "fit"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "RAYON_NUM_THREADS": str(threads)},
        )

    def fit(self, recipe: str, x: Array, y: Array, test: Array, **job: Any) -> dict[str, Any]:
        """Whole-number `y` are classes. `job` overrides the example's other fields."""
        paths = {name: str(Path(self.folder.name) / name) for name in ("train", "test")}
        x.T.astype("<f8").tofile(paths["train"])
        test.T.astype("<f8").tofile(paths["test"])
        classes = int(y.max()) + 1 if np.issubdtype(y.dtype, np.integer) else None
        usual = {"classes": classes, "seed": 0, "repeats": 1, "transformed": False}
        job = {"recipe": recipe, "y": y.tolist(), "test_rows": len(test), **paths, **usual, **job}
        assert self.process.stdin and self.process.stdout
        print(json.dumps(job), file=self.process.stdin, flush=True)
        reply: dict[str, Any] = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply

    def predict(self, recipe: str, x: Array, y: Array, test: Array, **job: Any) -> Array:
        return np.array(self.fit(recipe, x, y, test, **job)["predictions"]).T


def study(table: Path, *flags: str) -> tuple[dict[str, Any], pd.DataFrame]:
    """Runs `phonara study`, and gives its results and predictions."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(PHONARA), "study", str(table), "--out", out, "--quiet", *flags]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        if done.returncode not in (0, 3):
            raise RuntimeError(f"{command} failed")
        results = json.loads((Path(out) / "results.json").read_text())
        return results, pd.read_csv(Path(out) / "predictions.csv")


def plant_pauses(folder: Path, rate: float, seed: int) -> Path:
    """Makes a three-task study of read speech with pauses planted in half of its readers."""
    tool = DATA.parent / "tools" / "plant_pauses.py"
    subprocess.run([sys.executable, tool, folder, f"--rate={rate}", f"--seed={seed}"], check=True)
    return folder / "study.csv"


class Checks:
    """Prints Markdown table rows, and remembers which missed their target."""

    def __init__(self) -> None:
        self.outcomes: list[bool] = []

    @staticmethod
    def table(*headings: str) -> None:
        print("\n| " + " | ".join(headings) + " |\n|" + "---|" * len(headings), flush=True)

    @staticmethod
    def show(cells: Iterable[object]) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    def row(self, met: bool | np.bool, *cells: object) -> None:
        self.outcomes.append(bool(met))
        self.show([*cells[:-1], f"{cells[-1]}{'' if met else ' **missed**'}"])

    def run(self, parts: Sequence[Any]) -> None:
        """Runs the parts named on the command line, or all, and exits 1 if a target was missed."""
        by_name = {part.__name__: part for part in parts}
        for name in sys.argv[1:] or by_name:
            if name not in by_name:
                sys.exit(f"no part is named {name}; there are: {', '.join(by_name)}")
            by_name[name](self)
        missed = self.outcomes.count(False)
        print(f"\n{len(self.outcomes) - missed} passed, {missed} failed")
        sys.exit(1 if missed else 0)
