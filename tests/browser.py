"""Open a page from disk in Chromium."""

import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not on PATH: `make browser` installs it")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, path):
    """A tab on the page, in a fresh profile. Any error, dialog or fetch of another file fails the test."""
    faults, address = [], path.resolve().as_uri()
    with browser.new_context(viewport={"width": 1200, "height": 800}, offline=True) as profile:
        tab = profile.new_page()
        tab.on("pageerror", faults.append)
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("request", lambda r: r.url.startswith((address, "data:", "blob:")) or faults.append(r.url))
        tab.goto(address)
        yield tab
    assert faults == []
