"""Redraws docs/workbench.png from a running English-Syriac server: server_screenshot.py PORT

Similar verses are switched off, since the licence of the training text may not let it be shown.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "workbench.png"
TEXT = """The king sent bread and wine to the monks who lived in the mountain.
Blessed is the scribe who writes the words of his teacher in a book."""

with sync_playwright() as playwright:
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page = browser.new_page(viewport={"width": 1200, "height": 900}, device_scale_factor=1.25)
    page.goto(f"http://127.0.0.1:{int(sys.argv[1])}/")
    page.wait_for_selector("#entry:not([inert])")
    page.uncheck("#similar")
    page.fill("#source", TEXT)
    page.click("#translate")
    page.wait_for_selector(".words")
    expect(page.locator(".waiting")).to_have_count(0, timeout=60_000)
    page.locator(".use").first.click()
    page.click("#show-keyboard")
    page.locator(".verse").last.locator(".words .word").nth(1).hover()
    page.screenshot(path=PICTURE)
