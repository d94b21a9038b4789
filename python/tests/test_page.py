"""The page in headless Chromium, with a WAV file as its microphone.

With PHONARA_SCREENSHOTS naming a folder, each step is also saved there, at phone and desktop size.
"""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

import phonara
from conftest import PHONARA

SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
# The page takes a second press within this time for a tremor.
SETTLING_MS = 750
expect.set_options(timeout=30_000)


class Visit:
    def __init__(self, page, link):
        self.page, self.link, self.requests, self.errors = page, link, [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("dialog", lambda dialog: self.errors.append(dialog.message))
        page.goto(link)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        expect(self.button(name)).to_be_visible()
        self.page.wait_for_timeout(SETTLING_MS)
        self.button(name).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def record(self, seconds, picture=None):
        self.press("Start recording")
        expect(self.page.get_by_role("timer")).to_contain_text(f"0:0{seconds} of")
        if picture:
            self.inspect(picture)
        self.press("Stop recording")

    def upload(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.press("Choose a file instead")
        chooser.value.set_files(path)

    def inspect(self, name):
        for kind, size in SIZES.items():
            self.page.set_viewport_size(size)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            for control in self.page.locator("button, input, select").locator("visible=true").all():
                assert control.bounding_box()["height"] >= 48
            if folder := os.environ.get("PHONARA_SCREENSHOTS"):
                self.page.screenshot(path=Path(folder) / f"{name}-{kind}.png", full_page=True)


@pytest.fixture
def visit(tmp_path):
    """Starts a server with these flags, and opens its page in a browser that hears `microphone`."""
    chromium = os.environ.get("PHONARA_CHROMIUM") or shutil.which("chromium")
    if not chromium and "PHONARA_REQUIRE_DATA" not in os.environ:
        pytest.skip("Chromium is not installed")
    visits = []
    with sync_playwright() as playwright, ExitStack() as stack:

        def start(microphone, *flags):
            arguments = [PHONARA, "serve", "--port", "0", "--quiet", *flags]
            server = subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
            stack.enter_context(server)
            stack.callback(server.kill)
            heard = f"--use-file-for-fake-audio-capture={microphone}"
            browser = playwright.chromium.launch(
                executable_path=chromium, args=[*CHROMIUM_FLAGS, heard]
            )
            stack.callback(browser.close)
            page = browser.new_page(viewport=SIZES["phone"], ignore_https_errors=True)
            visits.append(Visit(page, server.stdout.readline().split()[1]))
            return visits[-1]

        yield start
        for tab in visits:
            origin = tab.link.split("#")[0]
            assert not tab.errors
            assert all(url.removeprefix("blob:").startswith(origin) for url in tab.requests)


@pytest.fixture(scope="module")
def vowel(vowels, tmp_path_factory):
    """Chromium plays its file in a loop, and this has few seams."""
    samples, rate = soundfile.read(vowels[0])
    path = tmp_path_factory.mktemp("microphone") / "vowel.wav"
    soundfile.write(path, np.concatenate([samples, samples[::-1]]), rate)
    return path


def test_a_vowel_gets_the_commands_score(visit, command, demo, vowel, tmp_path):
    tab = visit(vowel, "--model", demo / "model.phonara", "--collect", "c")
    tab.sees("simulated voices")
    tab.page.get_by_label("Participant ID").fill("<script>alert(1)</script>")
    tab.inspect("start")
    tab.page.evaluate("""() => {
        const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = (wanted) => ask(wanted).then((stream) => {
            window.used = stream.getAudioTracks()[0].getSettings();
            return stream;
        });
    }""")
    tab.press("Begin")
    tab.sees("say ah")
    tab.inspect("task")
    tab.record(2, picture="recording")
    tab.press("Listen")
    tab.sees("Stop listening")
    tab.inspect("review")
    tab.press("Use this recording")
    tab.sees("not a diagnosis")
    tab.sees("Saved for <script>alert(1)</script>")
    tab.inspect("result")

    used = tab.page.evaluate("used")
    assert [used[k] for k in ("echoCancellation", "noiseSuppression", "autoGainControl")] == [
        False
    ] * 3
    (take,) = (tmp_path / "c" / "audio").iterdir()
    info = soundfile.info(take)
    assert (info.subtype, info.samplerate) == ("FLOAT", used["sampleRate"])
    printed = json.loads(command("screen", demo / "model.phonara", take, "--json"))
    assert float(tab.page.locator("#result").get_attribute("data-score")) == printed["score"]
    heard, played = phonara.measure([take, vowel], task="vowel")["f0_mean_hz"]
    assert heard == pytest.approx(played, rel=0.01)


def test_silence_is_refused_and_the_keyboard_is_enough(visit, demo, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(48_000), 16_000)
    tab = visit(tmp_path / "silence.wav", "--model", demo / "model.phonara")

    def enter(name):
        expect(tab.button(name)).to_be_visible()
        tab.page.wait_for_timeout(SETTLING_MS)
        for _ in range(5):
            if tab.button(name).evaluate("button => button === document.activeElement"):
                # Twice, as a shaking hand does.
                tab.page.keyboard.press("Enter")
                return tab.page.keyboard.press("Enter")
            tab.page.keyboard.press("Tab")
        pytest.fail(f"{name} is not reached")

    tab.sees("Nothing that you record is kept")
    enter("Begin")
    enter("Start recording")
    expect(tab.page.get_by_role("timer")).to_contain_text("0:01 of")
    enter("Stop recording")
    expect(tab.page.get_by_role("status")).to_contain_text("No voice was heard")
    expect(tab.button("Use this recording")).to_be_hidden()
    tab.inspect("refused")
    enter("Skip this task")
    tab.sees("No recording was kept")
    assert [path.name for path in tmp_path.iterdir()] == ["silence.wav"]


def test_three_task_visits_are_collected_and_studied(visit, command, data, tmp_path):
    people = pd.read_csv(data / "librispeech" / "study.csv")
    chosen = people.drop_duplicates("subject").groupby("label").head(3)["subject"]
    soundfile.write(
        tmp_path / "speech.wav", *soundfile.read(data / "librispeech" / people["audio"][0])
    )
    tab = visit(
        tmp_path / "speech.wav",
        "--protocol",
        "three-task",
        "--collect",
        "c",
        "--picture",
        Path(__file__).parents[2] / "docs" / "report.png",
    )
    for number, subject in enumerate(chosen):
        rows = people[people["subject"] == subject]
        tab.page.get_by_label("Participant ID").fill(f"../{subject}")
        tab.page.get_by_label("Study group").fill(rows["label"].iloc[0])
        tab.press("Begin")
        for task, audio in enumerate(rows["audio"], 1):
            tab.sees(f"Task {task} of 3")
            if (number, task) == (0, 3):
                assert (
                    tab.page.get_by_role("img").evaluate(
                        "picture => picture.decode().then(() => picture.naturalWidth)"
                    )
                    > 0
                )
                tab.inspect("picture")
            tab.upload(data / "librispeech" / audio) if number else tab.record(3 + task)
            tab.press("Use this recording")
        tab.sees("3 of 3 recordings")
        tab.press("Next participant")

    positive = people["label"][0]
    command(
        "study",
        "c/manifest.csv",
        "--out",
        "o",
        "--folds",
        "3",
        "--positive",
        positive,
        cwd=tmp_path,
    )
    results = json.loads((tmp_path / "o" / "results.json").read_text())
    assert (results["subjects"], results["recordings"], results["excluded"]) == (6, 18, [])


def test_a_take_outlives_a_failed_upload(visit, vowel, tmp_path):
    (tmp_path / "p.toml").write_text(
        '[[task]]\nname = "vowel"\nprompt = "Say <b>ah</b>."\nseconds = 2'
    )
    tab = visit(vowel, "--collect", "c", "--protocol", "p.toml")
    tab.page.get_by_label("Participant ID").fill("A")
    tab.press("Begin")
    tab.sees("Say <b>ah</b>.")
    tab.page.route("**/api/takes*", lambda route: route.abort(), times=1)
    tab.press("Start recording")
    tab.press("Use this recording")
    tab.sees("It is still here")
    tab.inspect("unsent")
    assert not (tmp_path / "c" / "manifest.csv").exists()
    tab.press("Use this recording")
    tab.sees("Saved for A")
    (audio,) = pd.read_csv(tmp_path / "c" / "manifest.csv")["audio"]
    assert soundfile.info(tmp_path / "c" / audio).duration == 2


def test_a_secure_server_needs_its_token(visit, vowel):
    tab = visit(vowel, "--secure")
    address, token = tab.link.split("#")
    assert address.startswith("https://") and len(token) >= 16
    tab.press("Begin")
    assert tab.page.url == address
    tab.record(2)
    expect(tab.button("Use this recording")).to_be_visible()
    for headers in ({}, {"authorization": f"Bearer {token[::-1]}"}):
        assert tab.page.request.get(f"{address}api/session", headers=headers).status == 401
        assert tab.page.request.post(f"{address}api/check", headers=headers).status == 401
