"""Draw review.png: the demo's page, part way through a review. Needs Chromium on PATH."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    for line in ["demo -o .", "find marks.txt recordings --top 32 -o hits.txt --report page.html"]:
        subprocess.run([sys.executable, "-m", "arcwise", *line.split()], cwd=folder, check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    tab = browser.new_page(viewport={"width": 1130, "height": 690})
    tab.goto(Path(folder, "page.html").as_uri())
    tab.uncheck("#autoplay")
    for key in "a" * 5:
        tab.keyboard.press(key)
    tab.screenshot(path=Path(folder, "page.png"))
    picture = Image.open(Path(folder, "page.png")).quantize(128, Image.Quantize.FASTOCTREE)
    picture.save(Path(__file__).with_suffix(".png"), optimize=True)
