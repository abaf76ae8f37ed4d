"""Where a job's tasks run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from arcwise.compute.threads import count_workers, pool_of
from arcwise.errors import InputError, needing_extra
from arcwise.io.recordings import Recording
from arcwise.version import __version__

_PATIENCE = 10  # Seconds to wait for a first worker.


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Workers:
    """An executor, and what a job needs to know to feed it."""

    executor: Executor
    count: Callable[[], int]  # How many tasks can run at once, just now.
    share: Callable[[Any], Any] = _same  # A stand-in for an argument that every task takes.
    locate: Callable[[Recording], Recording] = _same  # The same under a name that a worker can open.
    lost: tuple[type[BaseException], ...] = ()  # What a task raises when no worker could finish it.
    # Faults that are only reported: in a long run they would recur on every resumption, and hold up the rest.
    excused: tuple[type[Exception], ...] = ()


@contextmanager
def threads(n_jobs: int | None = None) -> Iterator[Workers]:
    """This machine's cores."""
    count = count_workers(n_jobs)
    with threadpool_limits(1), pool_of(count) as pool:
        yield Workers(pool, lambda: count, excused=(Exception,))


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
        _check_workers(client, address)
        yield Workers(
            client.get_executor(pure=False),
            count=lambda: max(1, sum(client.nthreads().values())),
            # A task, unlike scattered data, is run again if every worker that held its result dies.
            share=lambda value: client.submit(_same, value, pure=False),
            locate=lambda recording: replace(recording, path=str(Path(recording.path).absolute())),
            lost=(KilledWorker, CancelledError),
            excused=(Exception,),
        )


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise InputError(f"{address}: the scheduler has no workers: start one with dask worker") from None

    def installed() -> str:  # It is sent by value, so it runs where arcwise is missing or older.
        import arcwise

        return str(getattr(arcwise, "__version__", "0.1.0"))

    for worker, version in client.run(installed, on_error="return").items():
        if version != __version__:
            has = f"arcwise {version}" if isinstance(version, str) else "no arcwise"
            raise InputError(
                f"{worker}: the worker has {has}, but this is {__version__}: install one version on all"
            )
