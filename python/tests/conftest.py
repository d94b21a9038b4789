"""A simulated cohort, the command to compare with, and the public data."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PHONARA = Path(os.environ.get("PHONARA_BUILD", ROOT / "target" / "debug")).resolve() / "phonara"


@pytest.fixture(scope="session")
def command():
    """Runs the command, and gives what it printed."""

    def run(*arguments, cwd=None):
        done = subprocess.run([PHONARA, *arguments], cwd=cwd, capture_output=True, text=True)
        assert done.returncode in (0, 3), done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def demo(command, tmp_path_factory):
    """The folder of a study of simulated vowels."""
    folder = tmp_path_factory.mktemp("demo")
    command("demo", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def manifest(demo):
    return demo / "simulated-cohort.csv"


@pytest.fixture(scope="session")
def vowels(demo):
    return sorted((demo / "simulated-audio").glob("*.wav"))


@pytest.fixture(scope="session")
def data():
    folder = ROOT / os.environ.get("PHONARA_DATA", "../shared/data")
    if not folder.is_dir() and "PHONARA_REQUIRE_DATA" not in os.environ:
        pytest.skip("the public data is not here")
    return folder.resolve()
