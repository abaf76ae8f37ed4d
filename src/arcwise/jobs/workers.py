"""Where a job's tasks run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from arcwise.compute.threads import count_workers
from arcwise.errors import InputError, needing_extra
from arcwise.signals.event import FilePath


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Workers:
    """An executor, and what a job needs to know to feed it."""

    executor: Executor
    count: Callable[[], int]  # How many tasks can run at once, just now.
    share: Callable[[Any], Any] = _same  # A stand-in for an argument that every task takes.
    locate: Callable[[FilePath], FilePath] = _same  # The name by which a worker can open a file.
    lost: tuple[type[BaseException], ...] = ()  # What a task raises when no worker could finish it.


@contextmanager
def threads(n_jobs: int | None = None) -> Iterator[Workers]:
    """This machine's cores."""
    count = count_workers(n_jobs)
    pool = ThreadPoolExecutor(count)
    try:
        with threadpool_limits(1):
            yield Workers(pool, lambda: count)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """The workers of a running Dask scheduler, which must see the recordings at the same absolute paths."""
    with needing_extra("dask", "--scheduler"):
        from distributed import Client, KilledWorker

    try:
        client = Client(address, set_as_default=False, timeout=15)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers here ({error})") from None
    with client:
        yield Workers(
            client.get_executor(pure=False),
            count=lambda: max(1, sum(client.nthreads().values())),
            # A task, unlike scattered data, is run again if every worker that held its result dies.
            share=lambda value: client.submit(_same, value, pure=False),
            locate=lambda path: str(Path(path).absolute()),
            lost=(KilledWorker, CancelledError),
        )
