"""The thread pool that runs kernels, and numpy calls that release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from arcwise.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

_this_thread = threading.local()


def count_workers(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``: None and -1 mean every core that this process may use, -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores + 1 + (n_jobs or -1))


def chunks(tasks: Any, size: int) -> list[Any]:
    """Consecutive slices of a list or an array; the last may be shorter."""
    return [tasks[first : first + size] for first in range(0, len(tasks), size)]


def batches(tasks: Iterable[Task], share: Callable[[Task], float]) -> Iterator[list[Task]]:
    """Runs of tasks, each closed as soon as its tasks' shares reach 1."""
    batch, filled = [], 0.0
    for task in tasks:
        batch.append(task)
        if (filled := filled + share(task)) >= 1:
            yield batch
            batch, filled = [], 0.0
    if batch:
        yield batch


@contextmanager
def single_blas() -> Iterator[None]:
    """For work that is in our threads already. BLAS's own spin while they wait, and would fight them."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> Any:
    """Finding the libraries takes milliseconds. scipy has a BLAS of its own, which must be loaded by then."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def pool_of(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Its threads start no more of their own, and work that has not begun is dropped when the block ends."""
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_this_thread, "pooled", True))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def thread_imap(
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None = None
) -> Iterator[Result]:
    """Yield results in order, drawing only a few tasks ahead so that a stream stays in flat memory.

    Called from one of the pool's own threads it runs serially, since the cores are already busy.
    """
    workers = min(count_workers(n_jobs), len(tasks)) if isinstance(tasks, Sized) else count_workers(n_jobs)
    if workers <= 1 or hasattr(_this_thread, "pooled"):
        yield from map(function, tasks)
        return
    pending: deque[Future[Result]] = deque()
    with pool_of(workers) as pool:
        for task in tasks:
            pending.append(pool.submit(copy_context().run, function, task))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def thread_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None = None
) -> list[Result]:
    """All the results of ``thread_imap``."""
    return list(thread_imap(function, tasks, n_jobs))
