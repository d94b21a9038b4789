"""Paths, arrays, frames and keyword arguments, in the form that the extension reads."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Error
from ._frames import Frame, cells_of, is_frame
from ._options import ColumnOptions, Path

_PATHS = ("cache", "out", "transcripts")
_LISTS = ("adjust", "grids", "ignore", "only", "recipes", "use")


class Audio:
    """Samples with their rate in hertz.

    Floats are at full scale at 1, and 8, 16 and 32-bit integers at their type's range. Of two
    axes, the shorter is the channels.
    """

    def __init__(self, samples: ArrayLike, rate: float) -> None:
        array = np.asarray(samples)
        if array.ndim not in (1, 2):
            raise Error(f"audio has one axis or two, and this array has the shape {array.shape}")
        if array.dtype.kind in "iu" and array.dtype.itemsize <= 4:
            bounds = np.iinfo(array.dtype)
            half = (bounds.max - bounds.min + 1) / 2
            array = (array.astype(np.float64) - (bounds.min + half)) / half
        elif array.dtype.kind != "f":
            raise Error(f"{array.dtype} has no usual full scale; give floats from -1 to 1")
        if not 0 < rate < 2**32 or rate != int(rate):
            raise Error(f"a sample rate is a whole number of hertz, not {rate}")
        if array.ndim == 1:
            array = array[:, np.newaxis]
        elif array.shape[0] < array.shape[1]:
            array = array.T
        self.samples: NDArray[np.float32] = np.ascontiguousarray(array, np.float32)
        self.rate = int(rate)

    def __repr__(self) -> str:
        return f"Audio({len(self.samples) / self.rate:.2f} s at {self.rate} Hz)"


Input: TypeAlias = Path | Audio | NDArray[Any] | tuple[NDArray[Any], int] | Frame
Inputs: TypeAlias = Input | Iterable[Input]


@dataclass(frozen=True)
class Job:
    inputs: list[Any]
    root: str
    options: str


def _is_samples(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind not in "OUST"


def _is_pair(value: Any) -> bool:
    is_two = isinstance(value, tuple) and len(value) == 2
    return is_two and sum(map(_is_samples, value)) == 1 and any(map(np.isscalar, value))


def _with_audio(value: Any, rate: float | None) -> Any:
    if _is_pair(value):
        # soundfile and librosa give the samples first, and SciPy the rate.
        return Audio(*(value if _is_samples(value[0]) else value[::-1]))
    if _is_samples(value):
        if rate is None:
            raise Error("an array needs its sample rate; give rate=HZ, or a pair (samples, rate)")
        return Audio(value, rate)
    return value


def listed(inputs: Any) -> list[Any]:
    is_one = isinstance(inputs, str | os.PathLike | Audio) or is_frame(inputs)
    return [inputs] if is_one or _is_samples(inputs) or _is_pair(inputs) else list(inputs)


def _converted(value: Any, rate: float | None) -> Any:
    if is_frame(value):
        arrays = (np.ndarray, tuple)
        return [
            (
                name,
                [_with_audio(cell, rate) if isinstance(cell, arrays) else cell for cell in cells],
            )
            for name, cells in cells_of(value)
        ]
    value = _with_audio(value, rate)
    if not isinstance(value, str | os.PathLike | Audio):
        raise TypeError(f"an input is a path, an array or a frame, not {type(value).__name__}")
    return value


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"{value!r} is no value for an option")


def job(inputs: list[Any], rate: float | None, options: Mapping[str, Any]) -> Job:
    grouped: dict[str, Any] = {"columns": {}}
    for name, value in options.items():
        if value is None:
            continue
        if name in _PATHS:
            value = os.path.abspath(value)
        elif name in _LISTS and isinstance(value, str):
            value = [value]
        (grouped["columns"] if name in ColumnOptions.__optional_keys__ else grouped)[name] = value
    converted = [_converted(value, rate) for value in inputs]
    return Job(converted, os.getcwd(), json.dumps(grouped, default=_plain, allow_nan=False))
