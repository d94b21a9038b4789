"""A study's model."""

import json
from typing import Any, Unpack

import numpy as np

from . import _core
from ._frames import Frame, Library, frame_of, library_of
from ._inputs import Inputs, job, listed
from ._options import Path, ScreenOptions, checked
from ._progress import shown

_ALWAYS = ("input", "result", "score", "reasons")
_NUMBERS = ("score", "threshold", "risk", "prevalence")


class Model:
    """A fitted recipe, from `phonara.load` or `Study.model`.

    `caveats` is what anyone who reads its scores should know, and `validation` how it did on people
    that it was not trained on.
    """

    def __init__(self, inner: _core.Model) -> None:
        self._inner = inner
        facts = json.loads(inner.facts())
        self.recipe: str = facts["recipe"]
        self.label: dict[str, Any] = facts["label"]
        self.tasks: list[str] = facts["tasks"]
        self.validation: dict[str, Any] | None = facts["validation"]
        self.simulated: bool = facts["simulated"]
        self.caveats: list[str] = facts["caveats"]

    def screen(
        self,
        inputs: Inputs,
        rate: float | None = None,
        *,
        report: Path | None = None,
        frame: Library | None = None,
        threads: int | None = None,
        quiet: bool = False,
        **options: Unpack[ScreenOptions],
    ) -> Frame:
        """Gives a row for each case, with the fields of `phonara screen --json`.

        It is a research result, not a diagnosis. `report` also writes it as a page.
        """
        given = listed(inputs)
        work = job(given, rate, checked(options, ScreenOptions))
        with shown(threads, quiet) as running:
            cases = json.loads(self._inner.screen(work, report, running))
            if running.progress:
                for caveat in self.caveats:
                    running.progress.note(caveat)
        names = dict.fromkeys([*_ALWAYS, *(name for case in cases for name in case)])
        columns: dict[str, Any] = {name: [case.get(name) for case in cases] for name in names}
        columns |= {name: np.array(columns[name], float) for name in _NUMBERS if name in names}
        return frame_of(columns, library_of(given, frame))

    def save(self, path: Path) -> None:
        """Writes a model file, which `load` and the command line read."""
        self._inner.save(path)

    def __repr__(self) -> str:
        return f"<phonara.Model of {self.label['column']}: {self.recipe}>"


def load(path: Path) -> Model:
    """Reads a study's `model.phonara`."""
    return Model(_core.Model.load(path))
