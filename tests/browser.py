"""Open a page from disk, or the app, in Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

HOSTILE = "=</script><img src=x onerror=\"alert(1)\">, 'm\N{LATIN SMALL LETTER E WITH ACUTE}sange'"


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not on PATH: `make browser` installs it")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, page, *, width=1200, height=800, expected=(), **options):
    """A tab on a file or on the app's address, in a fresh profile.

    Any error that is not ``expected``, any dialog, and any fetch from elsewhere fails the test.
    """
    faults, is_file = [], isinstance(page, Path)
    address = page.resolve().as_uri() if is_file else page
    own = address.partition("?")[0], "data:", "blob:"
    with browser.new_context(
        viewport={"width": width, "height": height}, offline=is_file, **options
    ) as profile:
        profile.on("weberror", lambda error: faults.append(str(error.error)))
        profile.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        profile.on("console", lambda message: message.type == "error" and faults.append(message.text))
        profile.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        tab = profile.new_page()
        tab.goto(address)
        yield settled(tab)
    assert [fault for fault in faults if not any(text in fault for text in expected)] == []


def settled(tab):
    """Once an interactive page has done all that it was asked."""
    tab.wait_for_function("() => !document.querySelector('#said') || document.body.ariaBusy === 'false'")
    return tab


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)
    return settled(tab)


def click(tab, selector):
    tab.click(selector)
    return settled(tab)


def answer(tab, name):
    """Type into the dialog that asks for a name."""
    tab.keyboard.type(name)
    return press(tab, "Enter")


def drag_box(tab, plot, event):
    """Drag from corner to corner of an event, on the plot that a script's expression gives."""
    view = tab.evaluate(f"{plot}.view")
    frame = tab.evaluate(f"{plot}.field.getBoundingClientRect().toJSON()")

    def point(seconds, hertz):
        across = (seconds - view["start"]) / (view["end"] - view["start"])
        down = (view["high"] - hertz) / (view["high"] - view["low"])
        return frame["x"] + across * frame["width"], frame["y"] + down * frame["height"]

    tab.mouse.move(*point(event.start, event.high))
    tab.mouse.down()
    tab.mouse.move(*point(event.end, event.low), steps=2)
    tab.mouse.up()


def search(tab, key="s"):
    """Press the app's key, and wait until the search has ended."""
    before = tab.evaluate("search.count")
    tab.keyboard.press(key)
    tab.wait_for_function(f"() => search.count > {before}", timeout=300_000)
    return settled(tab)


def next_step(tab):
    """What the app says to do, once it has finished learning."""
    while (state := tab.evaluate("store.state()"))["learning"]["running"]:
        tab.wait_for_timeout(50)
    tab.evaluate("state => Promise.all([onState(state), guide.refresh(state.revision)])", state)
    return settled(tab).evaluate("guide.current.step")


def downloaded(tab, selector, folder):
    with tab.expect_download() as download:
        tab.click(selector)
    download.value.save_as(path := Path(folder, download.value.suggested_filename))
    return path


def fits(tab):
    """Whether the page needs no scrolling sideways."""
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
