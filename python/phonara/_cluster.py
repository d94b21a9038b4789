"""A job's shards as tasks of a Dask cluster."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar

from ._inputs import Job
from ._progress import Running

T = TypeVar("T")

# Enough that threads finish together and a lost worker costs little. Each shard reads the table.
_SHARDS_A_THREAD = 8
_FEWEST_THREADS = 4


def _run(work: Callable[..., T], packed: bytes, shard: str, threads: int, *more: str) -> T:
    return work(pickle.loads(packed), shard, Running(threads), *more)


def _shard_count(client: Any, asked: int | None) -> int:
    # A cluster that grows on demand has no threads yet.
    return asked or _SHARDS_A_THREAD * max(sum(client.nthreads().values()), _FEWEST_THREADS)


def over_shards(
    client: Any, shards: int | None, work: Callable[..., T], job: Job, running: Running, *more: str
) -> list[T]:
    """Dask runs again whatever a lost worker held, and a shard can safely be run twice."""
    from distributed import as_completed

    count = _shard_count(client, shards)
    # A task's result, and not scattered data, which would be lost with its worker.
    packed = client.submit(bytes, pickle.dumps(job), pure=False)
    futures = [
        client.submit(
            _run, work, packed, f"{number}/{count}", running.threads or 1, *more, pure=False
        )
        for number in range(1, count + 1)
    ]
    if running.progress:
        running.progress.begin("Shards", count)
    try:
        results = []
        for future in as_completed(futures):
            results.append(future.result())
            if running.progress:
                running.progress.advance(1)
        return results
    finally:
        client.cancel([*futures, packed])
