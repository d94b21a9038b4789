"""Two worker processes on this machine give what one process does."""

import json
import os
import signal
import threading
import time

import numpy as np
import pytest
import soundfile
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import phonara


@pytest.fixture(scope="module")
def client():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        yield client


def test_the_table_is_the_single_processs(client, manifest, vowels, monkeypatch):
    # The workers were started in another folder.
    monkeypatch.chdir(manifest.parent)
    inputs = [
        manifest.name,
        "none.csv",
        "simulated-audio",
        "none.wav",
        soundfile.read(vowels[0]),
        (np.zeros(9000), 9000),
    ]
    assert_frame_equal(
        phonara.measure(inputs, client=client), phonara.measure(inputs), check_exact=True
    )


def test_a_worker_killed_midway_loses_nothing(client, vowels, tmp_path):
    inputs, workers = 2 * vowels, set(client.run(os.getpid).values())
    finished_at_the_kill = []

    def kill():
        scheduler = client.cluster.scheduler
        done = lambda: [t for t in list(scheduler.tasks.values()) if t.state == "memory"]  # noqa: E731
        while len(done()) < 6:
            time.sleep(0.005)
        finished_at_the_kill.append(len(done()))
        os.kill(min(workers), signal.SIGKILL)

    threading.Thread(target=kill, daemon=True).start()
    table = phonara.measure(inputs, client=client, shards=32)
    assert finished_at_the_kill[0] < 32
    assert_frame_equal(table, phonara.measure(inputs), check_exact=True)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != workers


def test_a_study_takes_up_the_workers_measures(client, demo, manifest, tmp_path, capsys):
    results = phonara.study(manifest, tmp_path, client=client, shards=5).results
    assert results == json.loads((demo / "results.json").read_text())
    count = results["recordings"]
    assert f"{count} of {count} recordings had been measured before" in capsys.readouterr().err


def test_a_workers_error_reaches_the_caller(client, manifest):
    with pytest.raises(phonara.Error, match="no such column"):
        phonara.measure(manifest, subject="nobody", client=client)


def test_transcripts_are_the_single_processs(client, data):
    folder = data / "spontaneous"
    alone = phonara.transcribe(folder, model="tiny")
    assert alone["input"].nunique() == 3
    assert_frame_equal(phonara.transcribe(folder, model="tiny", client=client, shards=2), alone)
