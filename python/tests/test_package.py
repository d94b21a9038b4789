"""The package gives what the command does."""

import io
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
import soundfile
from pandas.testing import assert_frame_equal

import phonara
from phonara.estimators import CatBoostClassifier

QUICK = {"repeats": 1, "permutations": 0}


def numbers(frame):
    return frame.select_dtypes("number").astype(float)


def test_measures_are_the_commands(command, manifest, monkeypatch):
    monkeypatch.chdir(manifest.parent)
    printed = pd.read_csv(
        io.StringIO(command("measure", manifest.name)), float_precision="round_trip"
    )
    table = phonara.measure(manifest.name)
    assert list(table.columns) == list(printed.columns)
    assert list(table["input"]) == list(printed["input"])
    assert_frame_equal(
        numbers(table), printed[numbers(table).columns].astype(float), check_exact=True
    )
    assert_frame_equal(phonara.measure(pd.read_csv(manifest.name).set_index("subject")), table)
    from_polars = phonara.measure(pl.read_csv(manifest.name))
    assert isinstance(from_polars, pl.DataFrame)
    assert from_polars["hnr_db"].to_list() == table["hnr_db"].to_list()


def test_arrays_in_every_usual_form_give_their_files_measures(vowels):
    samples, rate = soundfile.read(vowels[0])
    whole = soundfile.read(vowels[0], dtype="int16")[0]
    stereo = np.stack([0 * samples, samples])
    forms = [
        samples,
        (samples, rate),
        (rate, whole),
        stereo,
        stereo.T,
        phonara.Audio(list(samples), rate),
    ]
    table = phonara.measure([vowels[0], *forms], rate)
    assert list(table["input"]) == [str(vowels[0])] + [f"array {n}" for n in range(1, 7)]
    assert len(numbers(table).drop_duplicates()) == 1
    in_cells = phonara.measure(pd.DataFrame({"subject": ["a"], "audio": [samples]}), rate)
    assert in_cells["hnr_db"][0] == table["hnr_db"][0] > 0


def test_a_bad_recording_is_a_row_and_bad_usage_an_exception(tmp_path):
    table = phonara.measure([np.zeros(8000), np.full(8000, np.nan), tmp_path / "none.wav"], 8000)
    for problem, expected in zip(
        table["problem"], ["silent", "not a number", "cannot read"], strict=True
    ):
        assert expected in problem
    assert table["hnr_db"].isna().all()
    with pytest.raises(phonara.Error, match="sample rate"):
        phonara.measure(np.zeros(8000))
    with pytest.raises(phonara.Error, match="full scale"):
        phonara.measure(np.zeros(8000, np.int64), 8000)
    with pytest.raises(phonara.Error, match="pitch"):
        phonara.measure("a.wav", only="pich")
    with pytest.raises(phonara.Error, match="^`folds=` must be at least 2"):
        phonara.study("a.csv", folds=1)
    with pytest.raises(TypeError, match="lable"):
        phonara.study("a.csv", lable="x")
    with pytest.raises(FileNotFoundError):
        phonara.load(tmp_path / "none.phonara")


def test_a_study_is_the_commands_and_a_frames_can_be_repeated(
    demo, manifest, tmp_path, monkeypatch
):
    expected = json.loads((demo / "results.json").read_text())
    monkeypatch.chdir(tmp_path)
    assert phonara.study(manifest).results == expected
    assert not list(tmp_path.iterdir())

    monkeypatch.chdir(manifest.parent)
    for library in (pd, pl):
        study = phonara.study(library.read_csv(manifest.name), tmp_path / "o")
        assert study.results["performance"] == expected["performance"]
        assert isinstance(study.predictions, library.DataFrame)
    monkeypatch.chdir(tmp_path)
    assert phonara.study("o/study.toml").results["performance"] == expected["performance"]
    assert phonara.study("o/study.toml", seed=1, **QUICK).results["permutation_p"] is None


def test_arguments_change_a_saved_study_as_flags_do(command, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcd"))
    frame.assign(subject=[f"S{n // 2}-{n}" for n in range(40)], label=[0, 0, 1, 1] * 10).to_csv(
        tmp_path / "t.csv", index=False
    )
    phonara.study(tmp_path / "t.csv", tmp_path / "a", one_per_subject=True, ignore="a", **QUICK)
    saved = tmp_path / "a" / "study.toml"
    results = phonara.study(saved, subject_pattern=r"S\d+", ignore="b").results
    assert (results["subjects"], results["inputs"]) == (20, ["c", "d"])
    command("study", saved, "--out", tmp_path / "b", "--subject-pattern", r"S\d+", "--ignore", "b")
    assert json.loads((tmp_path / "b" / "results.json").read_text()) == results


def test_a_frames_gaps_and_types_read_as_a_files_do(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 3)).round(3), columns=["a", "b", "c"])
    frame = frame.assign(subject=[f"{n:03}" for n in range(40)], label=frame["a"] + frame["b"] > 0)
    frame = frame.assign(
        sex=pd.Categorical(["F", "M", None, "F"] * 10), b=frame["b"].astype("Float64")
    )
    frame.loc[3, "b"], frame.loc[4, "c"] = pd.NA, np.nan
    frame.to_csv(tmp_path / "t.csv", index=False)
    ours, theirs = (phonara.study(table, **QUICK) for table in (frame, tmp_path / "t.csv"))
    assert ours.results == theirs.results
    assert ours.measures["subject"][7] == "007"


def test_screening_is_the_commands_before_and_after_pickling(command, demo, vowels, tmp_path):
    printed = json.loads(command("screen", demo / "model.phonara", vowels[0], "--json"))
    model = phonara.load(demo / "model.phonara")
    model.save(tmp_path / "copy.phonara")
    for copy in (model, pickle.loads(pickle.dumps(model)), phonara.load(tmp_path / "copy.phonara")):
        assert copy.screen(vowels[0]).iloc[0].to_dict() == printed
    samples, rate = soundfile.read(vowels[0])
    table = model.screen([samples, 0 * samples], rate, frame="polars", report=tmp_path / "r.html")
    assert table["score"].to_list() == [printed["score"], None]
    assert table["result"][1] == "refused"
    assert "not a diagnosis" in (tmp_path / "r.html").read_text()


def test_a_study_pickles_and_shows_its_report(manifest):
    study = phonara.study(manifest, **QUICK)
    copy = pickle.loads(pickle.dumps(study))
    assert copy.results == study.results and copy.model.caveats == study.model.caveats
    assert_frame_equal(copy.predictions, study.predictions)
    shown = copy._repr_html_()
    assert shown.startswith("<iframe") and "&lt;svg" in shown and "<svg" not in shown


def endless_study(manifest, out):
    phonara.study(manifest, out, permutations=100_000, repeats=100)


def endless_fit(*_):
    x = np.random.default_rng(0).normal(size=(50_000, 50))
    CatBoostClassifier(trees=100_000).fit(x, x[:, 0] > 0)


def endless_batch(manifest, _):
    phonara.measure(200_000 * [next(manifest.parent.rglob("*.wav"))])


@pytest.mark.parametrize("work", [endless_study, endless_fit, endless_batch])
def test_ctrl_c_stops_the_work(work, manifest, tmp_path):
    """The signal comes from another Python thread, which can run only if the GIL is released."""
    # A process that a script starts in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work(manifest, tmp_path)
    assert not (tmp_path / "results.json").exists()
    assert phonara.study(manifest, tmp_path, **QUICK).results["subjects"] > 0


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_measure(vowels):
    expected = phonara.measure(vowels[0])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_frame_equal(pool.apply_async(phonara.measure, [vowels[0]]).get(120), expected)


@pytest.mark.skipif(not shutil.which("readelf"), reason="it is about ELF files")
def test_the_extension_leaves_room_for_other_libraries_to_load():
    flags = subprocess.check_output(["readelf", "--dynamic", phonara._core.__file__], text=True)
    assert "NEEDED" in flags and "STATIC_TLS" not in flags


def test_transcripts_are_the_commands(command, data, tmp_path):
    audio = sorted((data / "spontaneous").glob("*.flac"))[0]
    command("transcribe", audio, "--out", tmp_path, "--model", "tiny")
    words = json.loads((tmp_path / f"{audio.stem}.json").read_text())["words"]
    table = phonara.transcribe(soundfile.read(audio), model="tiny")
    assert len(words) > 30
    assert list(zip(table["text"], table["start"], strict=True)) == [
        (w["text"], w["start"]) for w in words
    ]
