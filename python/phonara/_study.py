"""A study, and what it found."""

import html
import json
import os
from dataclasses import dataclass
from typing import Any, Unpack

from . import _core
from ._cluster import over_shards
from ._frames import Frame, Library, frame_of, library_of
from ._inputs import job, listed
from ._model import Model
from ._options import Names, Path, StudyOptions, checked, recognition
from ._progress import shown


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """Each field is the output file of its name. In a notebook, a study shows as its report."""

    results: dict[str, Any]
    report: str
    model: Model
    predictions: Frame
    measures: Frame
    explanations: Frame | None
    test_predictions: Frame | None

    @property
    def verdict(self) -> str:
        """The sentences that the report opens with."""
        return " ".join(self.results["verdict"])

    def __repr__(self) -> str:
        return f"<phonara.Study: {self.verdict}>"

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        return (
            '<iframe title="Phonara report" sandbox style="width: 100%; height: 45rem; border: 0"'
            f' srcdoc="{html.escape(self.report)}"></iframe>'
        )


def study(
    input: Path | Frame,
    out: Path | None = None,
    *,
    recipe: Names | None = None,
    grid: Names | None = None,
    positive: str | float | None = None,
    test: Path | Frame | None = None,
    transcribe: bool = False,
    model: Path | None = None,
    beam: int | None = None,
    speakers: int | None = None,
    rate: float | None = None,
    frame: Library | None = None,
    client: Any = None,
    shards: int | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[StudyOptions],
) -> Study:
    """Trains and evaluates a model on a table, a frame, a folder or a `study.toml`.

    Files are written only if there is an `out`. `rate` is the sample rate of a frame's bare arrays.
    With a Dask `client`, its workers transcribe and measure into `out`, which they must all reach.
    """
    given = listed([input] if test is None else [input, test])
    how = recognition(model, beam, speakers)
    named = {
        "recipes": recipe,
        "grids": grid,
        "positive": None if positive is None else str(positive),
        "transcribe": how if how or transcribe else None,
    }
    work = job(given, rate, checked(options, StudyOptions) | named)
    with shown(threads, quiet) as running:
        if client is not None:
            if out is None:
                raise _core.Error("a study on a cluster needs out, a folder that all workers reach")
            folder = os.path.abspath(out)
            if any(over_shards(client, shards, _core.study_shard, work, running, folder)):
                over_shards(client, shards, _core.study_shard, work, running, folder)
        results, report, tables, fitted = _core.study(work, out, running)
    library = library_of(given, frame)
    frames = {name: table and frame_of(table, library) for name, table in tables.items()}
    return Study(json.loads(results), report, Model(fitted), **frames)
