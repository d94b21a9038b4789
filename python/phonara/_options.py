"""The keyword arguments that the functions share. Each is the flag of its name."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str]
Device: TypeAlias = Literal["cpu", "cpu-portable", "cpu-plain", "cuda", "wgpu"]


class ColumnOptions(TypedDict, total=False):
    sheet: str
    subject: str
    subject_pattern: str
    one_per_subject: bool
    audio: str
    audio_dir: Path
    transcript: str
    speaker: str
    language: str
    protocol: Path
    task: str
    visit: str
    ignore: Names


class MeasureOptions(ColumnOptions, total=False):
    only: Names
    preset: Literal["safe", "praat"]
    min_pause: float
    measure_at: int
    cache: Path


class TranscribeOptions(ColumnOptions, total=False):
    out: Path
    format: Literal["json", "textgrid", "chat"]
    align: bool
    overwrite: bool
    device: Device


class StudyOptions(ColumnOptions, total=False):
    label: str
    label_kind: Literal["classes", "number"]
    case: Literal["subject", "recording"]
    use: Names
    adjust: Names
    split: Literal["cv", "loso", "holdout", "recordings"]
    folds: int
    repeats: int
    permutations: int
    seed: int
    min_pause: float
    measure_at: int
    cache: Path
    device: Device


class ScreenOptions(ColumnOptions, total=False):
    prevalence: float
    pool: bool
    age: float
    transcripts: Path
    device: Device


def checked(options: Mapping[str, object], declared: Any) -> dict[str, Any]:
    for name in options.keys() - declared.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    return dict(options)


def recognition(model: Path | None, beam: int | None, speakers: int | None) -> dict[str, Any]:
    given = {"model": model, "beam": beam, "speakers": speakers}
    return {name: value for name, value in given.items() if value is not None}
