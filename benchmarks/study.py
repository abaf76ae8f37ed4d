"""One whole study in the app, in Chromium, on real recordings: from the first box to the detection history.

python -m benchmarks.study [--data DIR] [--keep DIR]

The set's own annotations place the boxes and give the verdicts, so the time has none for thought.
"""

import argparse
import shutil
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arcwise import Event, read_table
from arcwise.app import Server
from arcwise.study.review import Review
from arcwise.study.surveying import survey
from benchmarks.accuracy.rounds import MARKS, VERDICTS, judge_by
from benchmarks.timing import DATA
from tests.browser import answer, chromium, click, drag_box, opened, press, search

SET, LABEL = "forest-warbler", "warbler"
KEYS = {"POS": "a", "NEG": "r", "UNK": "u"}


def by_site(source, folder):
    """Each recorder's files in a folder, and the annotations of those copies."""
    copies = {file.name: folder / file.name.split("_")[0] / file.name for file in source.glob("*.flac")}
    for name, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, copy)
    return [replace(e, path=str(copies[Path(e.path).name])) for e in read_table(source / "labels.csv")]


def mark(tab, call):
    click(tab, f"#recordings [title='{Path(call.path).name}']")
    frame = tab.locator("#overview").bounding_box()
    tab.mouse.click(
        frame["x"] + frame["width"] * call.start / tab.evaluate("browser.info.duration"), frame["y"] + 5
    )
    drag_box(tab, "browser.plot", call)
    answer(tab, LABEL)


def study(tab, review, truth):
    verdict, done = judge_by(truth, LABEL), Counter()

    def judge(order, goes_on):
        click(tab, f"[value={order}]").wait_for_timeout(400)
        while (call := tab.evaluate("desk.call")) and not call["verdict"] and goes_on(done[order]):
            press(
                tab,
                KEYS[
                    verdict(
                        Event(
                            review.study.recordings.path(call["recording"]), call["start"], call["end"], LABEL
                        )
                    )
                ],
            )
            done[order] += 1

    for call in [event for event in truth if event.label == LABEL][:MARKS]:
        mark(tab, call)
    search(tab)
    judge("teach", lambda count: count < VERDICTS)
    search(tab)
    judge("sample", lambda _: "judge" in tab.text_content("#purpose"))
    press(tab, "3")
    return done


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, chromium() as browser:
        sites = (arguments.keep or Path(scratch)).absolute() / "sites"
        truth = by_site(arguments.data / "field" / SET, sites)
        with Server(review := Review(sites)) as server, opened(browser, server.address) as tab:
            began = time.perf_counter()
            done = study(tab, review, truth)
            seconds = time.perf_counter() - began
        print(f"{MARKS} boxes, 2 searches, {done['teach']} doubtful and {done['sample']} sampled hits.")
        print(f"From the first box to the history: {seconds:.0f} s.")
        found, true = review.survey(), survey([event for event in truth if event.label == LABEL], sites)
        print(
            found, *found.lines(), (review.folder / "survey" / f"history_{LABEL}.csv").read_text(), sep="\n"
        )
        verdict = judge_by(truth, LABEL)
        print("Detections, by the annotations:", dict(Counter(map(verdict, found.labels[LABEL].detections))))
        searched = found.hours() > 0
        agree = (found.history(LABEL) == true.history(LABEL))[searched]
        print(f"Calls annotated: {len(true.labels[LABEL].detections)}.")
        print(f"Sites and days that agree with the annotations: {agree.sum()} of {len(agree)}.")
