"""Time every feature beside its peer, and write the table of docs/speed.md.

python -m benchmarks [PART...] [--only TEXT]

A run fills the columns of the processor that numba compiles for. Rows that are not timed keep their figures.
"""

import argparse
import os
import platform
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from arcwise.compute.lanes import BYTES
from benchmarks.timing import Row, best_seconds

PAGE = Path(__file__).resolve().parents[1] / "docs" / "speed.md"
PARTS = {
    "warping": "Warping and comparing",
    "shapes": "Topology, elastic shape and features",
    "manifolds": "Simplex, covariances and the ball",
    "recognising": "Recognising",
    "encoding": "Encoders",
    "finding": "Finding",
    "repertoire": "Repertoires",
    "watching": "Watching",
    "commands": "Commands",
    "files": "Files",
}
HEADER = (
    "| Work | Cores | Peer | arcwise, AVX2 | Ratio, AVX2 | arcwise, AVX-512 | Ratio, AVX-512 |\n"
    "|---|--:|---|--:|--:|--:|--:|\n"
)
COLUMNS = slice(5, 7) if BYTES == 64 else slice(3, 5)  # Those of the target that numba compiles for.


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Hold this process, its libraries' threads and its children to so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        os.sched_setaffinity(0, allowed)


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def measure(row: Row) -> list[str]:
    """The time and the ratio."""
    with on_cores(row.cores):
        ours, theirs = best_seconds(row.ours, row.runs), row.theirs and best_seconds(row.theirs)
    ratio = f"{float(f'{theirs / ours:.{3 if theirs > 10 * ours else 2}g}'):g}x" if theirs else ""
    return [duration(ours) + (f" ({row.note()})" if row.note else ""), ratio]


def section(title: str) -> str:
    return rf"(?ms)^## {re.escape(title)}\n.*?(?=^## |\Z)"


def write_section(title: str, body: str) -> None:
    page, text = PAGE.read_text(encoding="utf-8"), f"## {title}\n\n{body}\n\n"
    page, found = re.subn(section(title), lambda _: text, page)
    PAGE.write_text((page if found else f"{page}\n{text}").rstrip() + "\n", encoding="utf-8")


def written_rows(title: str) -> dict[tuple[str, ...], list[str]]:
    """The cells of each row on the page, by its work, cores and peer."""
    lines = "".join(re.findall(section(title), PAGE.read_text(encoding="utf-8"))).splitlines()
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| "))
    return {tuple(cells[:3]): cells for cells in rows}


def machine() -> str:
    name = re.search(r"model name\s*: (.*)", cpu := Path("/proc/cpuinfo").read_text())
    return (
        f"{name[1] if name else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{'with' if 'avx512f' in cpu else 'without'} AVX-512; Python {platform.python_version()}, "
        + ", ".join(f"{name} {import_module(name).__version__}" for name in ("numpy", "numba"))
        + "."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", metavar="TEXT", default="")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    write_section("Machine", machine())
    for part in arguments.parts or PARTS:
        lines, written = [], written_rows(PARTS[part])
        for row in import_module(f"benchmarks.{part}").rows():
            key = row.work, str(row.cores), row.peer
            cells = written.get(key, [*key, *["not timed", ""] * 2])
            if re.search(arguments.only, row.work):
                cells[COLUMNS] = measure(row)
                print(*key, *cells[COLUMNS], sep=" | ", flush=True)
            lines.append(f"| {' | '.join(cells)} |")
            write_section(PARTS[part], HEADER + "\n".join(lines))


if __name__ == "__main__":
    main()
