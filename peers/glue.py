"""What users now glue together, for `commands.py` to time: `glue.py JOB ARGUMENT...`.

Each job imports only what it needs, and uses two processes or threads where that is faster.
"""

import functools
import importlib
import os
import pickle
import sys
from pathlib import Path
from typing import Any

THREADS = 2
DATA = Path(os.environ.get("PHONARA_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
sys.path.append(str(DATA.parent / "tools"))


def praat(file: str) -> list[float]:
    """Five families of measures, where Phonara takes all of its own."""
    import parselmouth

    sound, reference = parselmouth.Sound(file), importlib.import_module("praat_reference")
    return [value for family in reference.FAMILIES for value in family(sound).values()]


def measure(*files: str) -> list[list[float]]:
    if len(files) == 1:
        return [praat(*files)]
    import multiprocessing

    with multiprocessing.get_context("fork").Pool(THREADS) as pool:
        return pool.map(praat, files, chunksize=1)


def study_vowels(table: str, model: str) -> None:
    """Measures, 5 x 5 folds and a saved model, with no audit, permutations or report."""
    import numpy as np
    import pandas as pd
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from audit import cross_validated

    rows = pd.read_csv(table)
    x = np.array(measure(*(str(Path(table).parent / name) for name in rows["audio"])))
    y = (rows["label"] != "control").to_numpy()
    cross_validated(SimpleImputer().fit_transform(x), y)
    fitted = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()).fit(x, y)
    Path(model).write_bytes(pickle.dumps(fitted))


def study_table(name: str, permutations: str) -> None:
    import common
    from audit import their_study

    their_study(getattr(common, name)(), int(permutations))


@functools.cache
def _loaded(model: str) -> Any:
    return pickle.loads(Path(model).read_bytes())


def screen(model: str, *files: str) -> None:
    _loaded(model).predict_proba(measure(*files))


def transcribe(folder: str, mode: str, *files: str) -> list[str]:
    # CTranslate2 imports these wherever they are installed, which would add seconds to its start.
    hidden = [name for name in ("torch", "transformers") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    for name in hidden:
        del sys.modules[name]

    model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=THREADS)
    runner = BatchedInferencePipeline(model) if mode == "batched" else model
    heard = (runner.transcribe(file, beam_size=1, word_timestamps=True)[0] for file in files)
    return ["".join(word.word for part in parts for word in part.words) for parts in heard]


if __name__ == "__main__":
    print(*globals()[sys.argv[1]](*sys.argv[2:]) or [], sep="\n")
