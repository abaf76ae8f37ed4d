"""How a row of the table is measured."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# The real recordings, laid out as docs/data.md says.
DATA = Path(
    os.environ.get("ARCWISE_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data"
).resolve()
_LONG = 20  # Seconds, beside which a first run's extra cost is too small to repeat it for.


@dataclass(frozen=True)
class Row:
    """One piece of work, done by arcwise and by a peer on the same input with the same threads."""

    work: str
    ours: Callable[[], object]
    peer: str = ""
    theirs: Callable[[], object] | None = None
    cores: int = 1  # Holds BLAS and OpenMP, and a command's process; pass `n_jobs` yourself.
    runs: int = 2  # At least, unless they are long.
    note: Callable[[], str] | None = None  # Read after timing: peak memory, say.


def best_seconds(work: Callable[[], object], runs: int = 2, budget: float = 0.6) -> float:
    """The quickest of several runs, so that the first, which compiles and fills caches, does not count."""
    times: list[float] = []
    while (len(times) < runs and sum(times) < _LONG) or (sum(times[1:]) < budget and 1 < len(times) < 200):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*words: object) -> Callable[[], object]:
    """A run of the command line in a new process."""
    program = Path(sys.executable).with_name("arcwise")
    return lambda: subprocess.run([program, *map(str, words)], check=True, capture_output=True)


def script(source: str) -> Callable[[], object]:
    """A peer's script in a new process, imports included."""
    return lambda: subprocess.run([sys.executable, "-c", source], check=True, capture_output=True)
