"""Redraw docs/images/compare.png from a comparison page. It needs `chromium` on the PATH.

Usage: python benchmarks/scoring_screenshot.py DIR/compare.html
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1160, "height": 660})
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    page.screenshot(path=Path(__file__).parents[1] / "docs/images/compare.png")
