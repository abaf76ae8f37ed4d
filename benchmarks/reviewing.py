"""Response times of the app at 200,000 hits and of its map at 200,000 units, in Chromium.

python -m benchmarks.reviewing [--size N]

Each is from a key or a click until the page has done all that it asks, with the main spectrogram drawn.
"""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from arcwise import Event, write_table
from arcwise.app import Server
from arcwise.signals.synthesis import KINDS, recording
from arcwise.study.naming import Naming
from arcwise.study.review import Review
from tests.browser import answer, chromium, click, downloaded, opened, press, settled

SITES, DAYS, SECONDS, JUDGED = 20, 50, 600, 2000


def scattered_events(folder, size, rng):
    """Over a thousand recordings, which are links to one, each with its own time."""
    recording(SECONDS, SECONDS // 2, rate=32_000, path=(first := folder / "one.wav"))
    paths = []
    for site, day in np.ndindex(SITES, DAYS):
        paths.append(folder / f"sites/{site:02d}/{np.datetime64('2025-04-01') + day}_05{site:02d}00.wav")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        os.link(first, paths[-1])
    files, starts = np.sort(rng.integers(len(paths), size=size)), rng.uniform(0, SECONDS - 1, size)
    rows = zip(files, starts, rng.choice(KINDS, size).tolist(), rng.random(size).round(6))
    return [
        Event(paths[file], start, start + 0.4, kind, 1500, 4600, score) for file, start, kind, score in rows
    ]


def timed(work, action, repeats=1):
    times = []
    for turn in range(repeats):
        began = time.perf_counter()
        result = action(turn)
        times.append(time.perf_counter() - began)
    print(f"| {work} | {1000 * median(times):,.0f} | {1000 * max(times):,.0f} | {repeats} |", flush=True)
    return result


def drawn(tab, plot="desk.hit"):
    settled(tab).wait_for_function(f"() => {plot}.picture?.src === {plot}.source().src")


def hits(browser, folder, events):
    write_table(events, table := folder / "hits.csv")
    judged = [replace(event, verdict="POS") for event in events[:: len(events) // JUDGED]]
    write_table(judged, folder / "hits.review" / "verdicts.csv")
    review = timed("Read the table and open its recordings", lambda _: Review(table, folder / "sites"))
    with Server(review) as server, opened(browser, server.address) as tab:
        timed("Load the page", lambda _: (tab.reload(), drawn(tab)), 3)
        timed("Judge a hit, save it and show the next", lambda turn: drawn(press(tab, "ar"[turn % 2])), 40)
        timed("Undo", lambda _: drawn(press(tab, "z")), 5)
        timed("Turn the page", lambda _: drawn(click(tab, "#later")), 5)
        for name in ("time", "teach", "confirm", "sample"):
            text = tab.text_content(f"[value={name}]")
            timed(f"Order: {text}", lambda _, name=name: drawn(click(tab, f"[value={name}]")), 3)
            if name in ("confirm", "sample"):
                timed(f"Judge in that order: {text}", lambda _: drawn(press(tab, "r")), 10)
        click(tab, "[value=best]")
        timed("Narrow by site", lambda n: (tab.select_option("[name=site]", index=n + 1), drawn(tab)), 5)
        timed("Open a hit's recording", lambda _: drawn(press(tab, "o"), "browser.plot"))
        timed("Scroll it", lambda _: drawn(press(tab, "ArrowRight"), "browser.plot"), 5)
        tab.click("#export summary")
        timed("Export the accepted calls", lambda _: downloaded(tab, "[download='accepted.csv']", folder))
        tab.set_default_timeout(300_000)
        timed(f"Write the survey of {len(KINDS)} labels", lambda _: press(tab, "3"))


def units(browser, folder, events, rng):
    kinds = [KINDS.index(event.label) for event in events]
    points = 10 * rng.normal(size=(len(KINDS), 2))[kinds] + rng.normal(size=(len(events), 2))
    write_table(events, table := folder / "units.csv", extra=dict(zip(("map_x", "map_y"), points.T.tolist())))
    naming = timed("Map: read the table", lambda _: Naming(table))
    with Server(naming) as server, opened(browser, server.address) as tab:
        timed("Map: load the page", lambda _: (tab.reload(), drawn(tab, "map.plot")), 3)
        timed("Map: show a point", lambda n: (tab.mouse.click(200 + 40 * n, 300), drawn(tab, "map.plot")), 10)
        timed("Map: choose a type", lambda _: drawn(press(tab, "ArrowDown"), "map.plot"), 5)
        timed("Map: rename a type and save", lambda n: (tab.keyboard.press("n"), answer(tab, str(n))), 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=200_000)
    size, rng = parser.parse_args().size, np.random.default_rng(0)
    print("| Work | Median (ms) | Longest (ms) | Times |\n|---|--:|--:|--:|")
    with TemporaryDirectory() as scratch, chromium() as browser:
        events = scattered_events(Path(scratch), size, rng)
        hits(browser, Path(scratch), events)
        units(browser, Path(scratch), events, rng)
