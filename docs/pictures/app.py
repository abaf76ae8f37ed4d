"""Draw the pictures of review.md and survey.md, by working in the app: ``python -m docs.pictures.app``."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from arcwise import Event
from arcwise.app import Server
from arcwise.study.review import Review
from arcwise.workflows import demo
from benchmarks.accuracy.rounds import judge_by
from benchmarks.study import KEYS
from tests.browser import chromium, click, opened, press, search

HERE = Path(__file__).resolve().parent


def save(tab, name):
    tab.wait_for_timeout(6000)  # For the pictures to come, and the message to go.
    tab.screenshot(path=name)
    Image.open(name).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(HERE / name, optimize=True)


with TemporaryDirectory() as folder, chdir(folder), chromium() as browser:
    truth = demo.write_sites(days=14, calls_each=8)
    review, verdict = Review("sites"), judge_by(truth, demo.SOUGHT)

    def said(call):
        return verdict(
            Event(review.study.recordings.path(call["recording"]), call["start"], call["end"], call["label"])
        )

    for call in (marks := [event for event in truth if event.label == demo.SOUGHT][:5]):
        review.mark(call)
    with Server(review) as server, opened(browser, server.address, width=1240, height=700) as tab:
        click(tab, f"#recordings [title='{Path(marks[-1].path).name}'] >> nth=0")
        save(press(tab, "ArrowDown"), "app-marking.png")
        tab.set_viewport_size({"width": 1240, "height": 800})
        press(click(search(tab), "[value=teach]"), "v")
        for at, call in enumerate(tab.evaluate("grid.cells.map(({ call }) => call)")):
            if said(call) == "NEG":
                tab.locator("#grid .tile").nth(at).click()
        save(tab, "app-page.png")
        click(press(tab, "v"), "[value=sample]").wait_for_timeout(400)
        for count in range(80):
            press(tab, KEYS[said(tab.evaluate("desk.call"))])
            if count == 11:
                save(tab, "app-judging.png")
        press(tab, "3")
    with opened(browser, review.folder / "survey" / "report.html", width=1060, height=1420) as tab:
        save(tab, "survey.png")
