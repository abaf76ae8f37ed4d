"""One whole study in the app, in Chromium, on real recordings: from the first box to the detection history.

python -m benchmarks.study [--data DIR] [--keep DIR] [--hours N] [--one-by-one]

It does whatever the app says is next, and counts the clicks and keys. The set's own annotations place the
boxes and give the verdicts, so the time has none for thought. With --hours, the recordings are those of
benchmarks.teaching.
"""

import argparse
import shutil
import time
from collections import Counter
from dataclasses import replace
from itertools import chain, groupby, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from arcwise import Event, Review, read_table, survey
from arcwise.app import Server
from benchmarks.accuracy.rounds import judge_by
from benchmarks.teaching import write_study
from benchmarks.timing import DATA
from tests.browser import answer, chromium, click, drag_box, next_step, opened, press, search, settled

SET, LABEL = "forest-warbler", "warbler"
KEYS = {"POS": "a", "NEG": "r", "UNK": "u"}
COUNTING = """() => {
  window.inputs = { pointerdown: 0, keydown: 0 };
  for (const type in inputs) addEventListener(type, () => inputs[type]++, true);
}"""


def by_site(source, folder):
    """Each recorder's files in a folder, and the annotations of those copies."""
    copies = {file.name: folder / file.name.split("_")[0] / file.name for file in source.glob("*.flac")}
    for name, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, copy)
    return [replace(e, path=str(copies[Path(e.path).name])) for e in read_table(source / "labels.csv")]


def mark(tab, call, is_first):
    path = Path(call.path)
    click(tab, f"#recordings h3:text-is('{path.parent.name}') ~ [title='{path.name}']")
    frame, seconds = tab.locator("#overview").bounding_box(), tab.evaluate("browser.info.duration")
    tab.mouse.click(frame["x"] + frame["width"] * call.start / seconds, frame["y"] + 5)
    drag_box(tab, "browser.plot", call)
    answer(tab, call.label * is_first)


def judge_page(tab, verdict):
    tab.wait_for_function("() => grid.cells.every(({ node }) => node.plot.picture)")
    verdicts = list(map(verdict, tab.evaluate("grid.cells.map(({ call }) => call)")))
    is_swapped = verdicts.count("NEG") > verdicts.count("POS") + 1
    for at in (at for at, own in enumerate(verdicts) if own != ("NEG" if is_swapped else "POS")):
        tab.locator("#grid .tile").nth(at).click(modifiers=["Shift"] * (verdicts[at] == "UNK"))
    tab.wait_for_timeout(400)
    press(tab, *["x"] * is_swapped, "Enter")
    return len(verdicts)


def study(tab, review, truth, label, by_page):
    """Gives how many marks, verdicts or searches each step took."""
    said, done = judge_by(truth, label), Counter()

    def verdict(call):
        return said(Event(review.study.recordings.path(call["recording"]), call["start"], call["end"], label))

    files = [list(own) for _, own in groupby((e for e in truth if e.label == label), lambda call: call.path)]
    calls = filter(None, chain.from_iterable(zip_longest(*files[:3])))
    while (step := next_step(tab)) != "export":
        if step == "search":
            search(tab, "g")
            done[step] += 1
            continue
        if tab.is_visible("#go"):
            press(tab, "g"), next_step(tab)
        if step == "mark":
            mark(tab, next(calls), not done)
            done[step] += 1
        elif by_page:
            press(tab, *["v"] * (not tab.evaluate("grid.isOn")))
            done[step] += judge_page(tab, verdict)
        else:
            tab.wait_for_function("() => desk.call && performance.now() - desk.switchedAt > 400")
            press(tab, KEYS[verdict(tab.evaluate("desk.call"))])
            done[step] += 1
    settled(press(tab, "g"))
    return done


def report(review, truth, label, sites):
    found, true = review.survey(), survey([event for event in truth if event.label == label], sites)
    print(found, *found.lines(), sep="\n")
    verdicts = Counter(map(judge_by(truth, label), found.labels[label].detections))
    print(f"Detections, by the annotations: {dict(verdicts)}, of {len(true.labels[label].detections)} calls.")
    agree = (found.history(label) == true.history(label))[found.hours() > 0]
    print(f"Sites and days that agree with the annotations: {agree.sum()} of {len(agree)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    parser.add_argument("--hours", type=int)
    parser.add_argument(
        "--one-by-one", action="store_true", help="judge each hit with a key, and not by pages"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, chromium() as browser:
        sites = (arguments.keep or Path(scratch)).absolute() / "sites"
        if arguments.hours:
            label = (truth := write_study(sites, arguments.data, arguments.hours))[0].label
        else:
            truth, label = by_site(arguments.data / "field" / SET, sites), LABEL
        with Server(review := Review(sites)) as server, opened(browser, server.address) as tab:
            tab.evaluate(COUNTING)
            began = time.perf_counter()
            done = study(tab, review, truth, label, not arguments.one_by_one)
            seconds, (clicks, keys) = time.perf_counter() - began, tab.evaluate("inputs").values()
        print(f"{dict(done)}: {clicks} clicks and {keys} keys, in {seconds:.0f} s.")
        report(review, truth, label, sites)
