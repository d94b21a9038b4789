"""Measuring and transcribing."""

from typing import Any, Unpack

from . import _core
from ._cluster import over_shards
from ._frames import Frame, Library, frame_of, library_of
from ._inputs import Inputs, job, listed
from ._options import MeasureOptions, Path, TranscribeOptions, checked, recognition
from ._progress import shown


def measure(
    inputs: Inputs,
    rate: float | None = None,
    *,
    frame: Library | None = None,
    client: Any = None,
    shards: int | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[MeasureOptions],
) -> Frame:
    """Measures recordings, and gives a row for each. `problem` says why any measure is missing.

    `inputs` are audio files, transcripts, folders, tables, frames or arrays, alone or in a list.
    `rate` is the sample rate of bare arrays. With a Dask `client`, its workers do the measuring.
    """
    given = listed(inputs)
    work = job(given, rate, checked(options, MeasureOptions))
    with shown(threads, quiet) as running:
        if client is None:
            columns = _core.measure(work, running)
        else:
            parts = over_shards(client, shards, _core.measure_shard, work, running)
            columns = _core.measures_of(work, parts)
    return frame_of(columns, library_of(given, frame))


def transcribe(
    inputs: Inputs,
    rate: float | None = None,
    *,
    model: Path | None = None,
    beam: int | None = None,
    speakers: int | None = None,
    frame: Library | None = None,
    client: Any = None,
    shards: int | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[TranscribeOptions],
) -> Frame:
    """Recognises speech, and gives a row for each word, with its times and speaker.

    A recording with no words gets one row, with its `problem`. With `out`, each transcript is also
    written to that folder, and those that are there already are read and not made again.
    """
    given, how = listed(inputs), recognition(model, beam, speakers)
    work = job(given, rate, checked(options, TranscribeOptions) | {"recognition": how})
    with shown(threads, quiet) as running:
        if client is None:
            parts = [_core.transcribe_shard(work, "1/1", running)]
        else:
            parts = over_shards(client, shards, _core.transcribe_shard, work, running)
    return frame_of(_core.words_of(parts), library_of(given, frame))
