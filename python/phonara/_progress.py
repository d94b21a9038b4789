"""Notes and progress bars, on standard error or in a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ._core import Error

_SECONDS_BEFORE_A_BAR = 1.0


class Progress:
    def __init__(self) -> None:
        self._bar: Any = None

    def note(self, text: str) -> None:
        print(f"note: {text}", file=sys.stderr)

    def begin(self, stage: str, steps: int) -> None:
        from tqdm.auto import tqdm

        self.close()
        self._bar = tqdm(desc=stage, total=steps, delay=_SECONDS_BEFORE_A_BAR, leave=False)

    def advance(self, steps: int) -> None:
        if self._bar is not None:
            self._bar.update(steps)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@dataclass(frozen=True)
class Running:
    threads: int | None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise Error(f"threads must be from 1 to 1024, not {self.threads}")


@contextmanager
def shown(threads: int | None, quiet: bool) -> Iterator[Running]:
    progress = Progress()
    try:
        yield Running(threads, None if quiet else progress)
    finally:
        progress.close()
