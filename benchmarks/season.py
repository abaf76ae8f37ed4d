"""A season's study: how long it takes to open, how long each action takes, and how much memory it needs.

python -m benchmarks.season [--recordings N]

Each recording has 20 hits, in a table as `find` writes it, and one hit in a hundred has a verdict.
Each stage runs in a new process. An action is timed through the app's server, until its answer is whole.
"""

import argparse
import json
import resource
import time
import wave
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np

from arcwise.app import Server
from arcwise.study.calls import ORDERS
from arcwise.study.review import Review

DAYS, HOURS, HITS, LABELS, SECONDS = 100, 10, 20, 10, 600
PAUSE = 0.5  # Seconds before each kind of action, in which the app may finish what the last began.


def write_season(folder, count):
    """The recordings have one sample a second, since only their number matters."""
    rng, lines = np.random.default_rng(0), []
    for at in range(count):
        site, day, hour = at // (DAYS * HOURS), at // HOURS % DAYS, at % HOURS
        name = f"sites/{site}/{np.datetime64('2025-04-01') + day}_{hour:02d}0000.wav"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(folder / name), "wb") as file:
            file.setparams((1, 2, 1, SECONDS, "NONE", ""))
            file.writeframes(rng.bytes(2 * SECONDS))
        rows = zip(
            range(0, SECONDS, SECONDS // HITS), rng.integers(LABELS, size=HITS), rng.uniform(0.1, 1, HITS)
        )
        for start, label, score in rows:
            clock = np.datetime64("2025-04-01") + day + np.timedelta64(3600 * hour + start, "s")
            box = f"{start}.123456,{start + 1}.234567"
            example = f"marks/bird {label}.wav@12.345678-13.456789s"
            lines.append(f"{name},{box},bird {label},1500.0,4600.0,,{score:.6f},{example},{clock}.123")
    header = "path,start_s,end_s,label,low_hz,high_hz,channel,score,example,clock"
    (folder / "hits.csv").write_text("\n".join([header, *lines]))
    (folder / "said.csv").write_text(
        "\n".join([f"{header},verdict", *(f"{line},POS" for line in lines[::100])])
    )


def timed(work, action, repeats=1):
    time.sleep(PAUSE)
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = action()
        times.append(1000 * (time.perf_counter() - began))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"| {work} | {median(times):,.0f} | {max(times):,.0f} | {peak:,.0f} |", flush=True)
    return result


def first_opening(folder):
    review = partial(Review, folder / "hits.csv", folder / "sites", verdicts=folder / "said.csv")
    timed("Read the table and every recording, once", review)


def work(folder):
    review = timed("Open the study", partial(Review, folder / "hits.csv", folder / "sites"))
    with Server(review) as server:
        act(partial(answer, server.address))


def answer(address, name, body=None, **query):
    url = address.replace("/?", f"/api/{name}?{urlencode(query)}&")
    sent = None if body is None else json.dumps(body).encode()
    with urlopen(Request(url, sent, {"Content-Type": "application/json"})) as response:
        return json.load(response)


def act(ask):
    for order in ORDERS:
        found = timed(f"List: {order}", partial(ask, "select", {"order": order, "only": {}}), 3)
    only = {"site": "0", "label": "bird 1", "least": 0.5}
    timed("Narrow by site, label and score", partial(ask, "select", {"order": "best", "only": only}), 3)
    page = {"ids": found["ids"][:48], "generation": found["generation"]}
    calls = iter(timed("Show a page of hits", partial(ask, "calls", page), 3)["calls"])
    timed("Judge", lambda: ask("act", {"action": "judge", "verdict": "NEG", "call": next(calls)}), 20)
    timed("Relabel", lambda: ask("act", {"action": "relabel", "label": "owl", "call": next(calls)}), 5)
    timed("Undo", partial(ask, "undo", {}), 5)
    timed("Count the verdicts", partial(ask, "state"), 3)
    timed("Say what is next", partial(ask, "steps"), 3)
    timed("Measure precision", partial(ask, "precision", label="bird 1"), 3)
    timed("List the recordings", partial(ask, "recordings"), 3)
    renaming = {"action": "rename", "label": "jay", "call": (call := next(calls))}
    timed("Rename a label", partial(ask, "act", renaming))
    other = call | {"label": "bird 1" if call["label"] != "bird 1" else "bird 2"}
    timed("Merge two labels", partial(ask, "act", renaming | {"call": other}))
    timed("Count by night", lambda: (ask("settings", {"night": True}), ask("state")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--recordings", type=int, default=100_000)
    print("| Work | Median (ms) | Longest (ms) | Most memory so far (MB) |\n|---|--:|--:|--:|", flush=True)
    with TemporaryDirectory() as scratch:
        for stage in partial(write_season, count=parser.parse_args().recordings), first_opening, work:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                process.submit(stage, Path(scratch)).result()
