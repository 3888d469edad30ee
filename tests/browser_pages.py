"""Chromium, for tests of pages that must work from a file with no network."""

import shutil
from contextlib import contextmanager


@contextmanager
def offline_page(path, unavailable):
    """The open page. A script error, a dialog or a request for another file fails the test."""
    program = shutil.which("chromium") or unavailable("needs Chromium on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("needs the checks extra")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(offline=True).new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda r: r.url == path.as_uri() or faults.append(r.url))
        page.goto(path.as_uri())
        yield page
        browser.close()
    assert faults == []


def fonts_used(page, selector):
    """Whether each font that draws the first match's text came with the page, by family."""
    page.evaluate("document.fonts.ready")
    session = page.context.new_cdp_session(page)
    session.send("DOM.enable")
    session.send("CSS.enable")
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    node = session.send("DOM.querySelector", {"nodeId": root, "selector": selector})
    fonts = session.send("CSS.getPlatformFontsForNode", node)["fonts"]
    return {font["familyName"]: font["isCustomFont"] for font in fonts}
