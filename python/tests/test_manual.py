"""Every `sh` and `python` block of the manual runs, on files with the names that it uses.

`bash` blocks build, install or submit jobs, and are not run here.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest
import soundfile

import phonara
from conftest import PHONARA, ROOT

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# What would take minutes or hours is cut down. A shard checks a study's flags, recipes and input,
# and measures it, but trains nothing; text models are trained in the Rust tests.
SHORTER = [
    (r" --repeats \d+", ""),
    (r"--grid boosting", r"\g<0> --repeats 1 --folds 2"),
    (r"--recipe bert\S*|--grid text\S*", r"\g<0> --shard 1/1"),
    (r"--recipe (token-lstm|audio-transformer)\S*", r"\g<0>:epochs=1 --folds 2"),
    (r"--transcribe", r"\g<0> --model tiny"),
    (r"^phonara transcribe (audio|recordings)/", r"\g<0> --model tiny"),
    (r"^phonara study", r"\g<0> --permutations 0"),
    (r"^phonara pretrain", r"\g<0> --epochs 1"),
    (r"^phonara serve", r"\g<0> --port 0"),
    (r"^curl", r"\g<0> --silent --fail --noproxy '*'"),
]


def vowel_study(folder, request):
    manifest, vowels = map(request.getfixturevalue, ["manifest", "vowels"])
    rows = pd.read_csv(manifest).groupby("subject").head(1)
    (folder / "audio").mkdir()
    for path in rows["audio"]:
        shutil.copy(manifest.parent / path, folder / "audio")
    rows["audio"] = rows["audio"].str.replace("simulated-audio", "audio")
    rows.to_csv(folder / "study.csv", index=False)
    rows.assign(subject="A", visit=range(len(rows))).to_csv(folder / "visits.csv", index=False)
    (folder / "recordings").symlink_to("audio")
    for name, vowel in zip(["new", "a", "take1", "take2"], vowels[::-1], strict=False):
        shutil.copy(vowel, folder / f"{name}.wav")
    shutil.copy(ROOT / "docs" / "report.png", folder / "scene.png")
    phonara.study(folder / "study.csv", folder / "results", permutations=0)


def speech_study(folder, request):
    """Read speech, with labels that mean nothing."""
    source, command = (
        request.getfixturevalue("data") / "librispeech",
        request.getfixturevalue("command"),
    )
    rows = pd.read_csv(source / "study.csv").drop_duplicates("subject").head(12)
    rows = rows.assign(label=["control", "MCI"] * 6)
    for name in ("recordings", "LibriSpeech/train-clean-100"):
        (folder / name).mkdir(parents=True)
        for file in [*rows["audio"][:3], *rows["transcript"][:3]]:
            shutil.copy(source / file, folder / name)
    paths = {column: [source / name for name in rows[column]] for column in ("audio", "transcript")}
    rows.assign(**paths).to_csv(folder / "study.csv", index=False)
    soundfile.write(folder / "visit.wav", *soundfile.read(paths["audio"][0]))
    command("transcribe", *paths["transcript"], "--format", "chat", "--out", folder / "chat-folder")
    for file, label in zip(sorted((folder / "chat-folder").iterdir()), rows["label"], strict=True):
        file.write_text(re.sub(r"(@ID:\t(?:[^|]*\|){5})", rf"\g<1>{label}", file.read_text()))
    shutil.copy(
        folder / "chat-folder" / paths["audio"][0].with_suffix(".cha").name, folder / "visit.cha"
    )


def transcribed_visits(folder, request):
    speech_study(folder, request)
    request.getfixturevalue("command")("demo", "--kind", "cognition", "--out", folder)
    shutil.copy(folder / "simulated-cohort.csv", folder / "visits.csv")


def public_data(folder, request):
    data = request.getfixturevalue("data")
    for path in [*(data / "pd-vowels").iterdir(), data / "uci-parkinsons" / "parkinsons.data"]:
        (folder / path.name).symlink_to(path)


FILES = {
    "cognition-study": speech_study,
    "networks": speech_study,
    "recognition": speech_study,
    "transcripts": transcribed_visits,
    "parkinsons-paper": public_data,
    "parkinsons-study": public_data,
}


@pytest.mark.parametrize(
    "name", [name for name, page in PAGES.items() if BLOCK.search(page.read_text())]
)
def test_the_pages_commands_run(name, tmp_path, request):
    FILES.get(name, vowel_study)(tmp_path, request)
    if name == "README":
        # It downloads a model, which is done only where the data is.
        request.getfixturevalue("data")
    how = {
        "cwd": tmp_path,
        "env": os.environ | {"PATH": f"{PHONARA.parent}{os.pathsep}{os.environ['PATH']}"},
        "text": True,
    }
    blocks, address = BLOCK.findall(PAGES[name].read_text()), None
    with ExitStack() as stack:
        for line in "".join(text for kind, text in blocks if kind == "sh").splitlines():
            for pattern, replacement in SHORTER:
                line = re.sub(pattern, replacement, line)
            words = shlex.split(line.replace("127.0.0.1:8765", str(address)), comments=True)
            if words[1] == "serve":
                server = stack.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE, **how))
                stack.callback(server.kill)
                address = server.stdout.readline().split("/")[2]
            else:
                done = subprocess.run(words, capture_output=True, **how)
                assert done.returncode == 0, f"{line}\n{done.stderr}"
    if script := "".join(text for kind, text in blocks if kind == "python"):
        (tmp_path / "example.py").write_text(script)
        assert subprocess.call([sys.executable, "example.py"], **how) == 0


@pytest.mark.parametrize("name", PAGES)
def test_the_pages_links_lead_somewhere(name):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", PAGES[name].read_text()):
        target = PAGES[name].parent / path if path else PAGES[name]
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
        assert not anchor or anchor in slugs, f"{path}#{anchor}"
