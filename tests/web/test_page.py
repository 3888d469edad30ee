"""The workbench in Chromium. A script error or a request to another address fails any test."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser_pages import fonts_used

from targman.corpus.table import read_corpus

pytestmark = pytest.mark.heavy

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
KING, BREAD, SEA = "ܡܠܟܐ", "ܠܚܡܐ", "ܝܡܐ"


@pytest.fixture(scope="module")
def browser(unavailable):
    program = shutil.which("chromium") or unavailable("needs Chromium on PATH")
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        unavailable("needs the checks extra")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def visit(browser, client):
    address, faults, contexts = str(client.base_url), [], []

    def open_page(context=None, **options):
        if context is None:
            contexts.append(context := browser.new_context(**options))
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))
        page.goto(address)
        page.wait_for_selector("#entry:not([inert])")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def translate(page, text):
    page.fill("#source", text)
    with page.expect_response("**/api/explain"):
        page.click("#translate")
    page.locator(".verse:last-child .draft:last-child .words").wait_for()


def export(page, path, scope="My translations"):
    page.click("#show-export")
    page.get_by_role("radio", name=scope).check()
    with page.expect_download() as download:
        page.click(f"button[value={path.suffix[1:]}]")
    download.value.save_as(path)
    return list(read_corpus(path).rows())


def test_drafts_stand_side_by_side_with_links_doubts_and_similar_verses(visit, expect):
    page = visit()
    translate(page, "King bread <img/src=x>zebra")
    first, second = (draft.bounding_box() for draft in page.locator(".draft").all())
    assert first["y"] == second["y"]
    assert first["x"] + first["width"] <= second["x"]
    king, bread = (page.locator(".words .word").nth(index) for index in range(2))
    assert king.bounding_box()["x"] > bread.bounding_box()["x"]
    bread.hover()
    expect(page.locator(".verse .linked")).to_have_text(["bread", BREAD, BREAD])
    expect(page.locator("#gloss bdi")).to_have_text("bread")
    expect(page.locator(".source .unknown").last).to_have_text("zebra")
    expect(page.locator(".verse .doubtful").last).to_have_text("zebra")
    expect(page.locator(".match").first).to_contain_text("alike")
    assert page.locator("img").count() == 0
    page.locator(".model").first.click()
    expect(page.locator("#card")).to_contain_text("not modern Assyrian")


def test_syriac_is_eastern_and_both_scripts_use_the_bundled_fonts(visit, expect):
    page = visit()
    translate(page, "King bread")
    line = page.locator(".words").first
    expect(line).to_have_attribute("lang", "syr-Syrn")
    assert fonts_used(page, ".words .word") == {"Noto Sans Syriac": True}
    eastern = line.locator(".word").first.bounding_box()["width"]
    page.select_option("#hand", "Syre")
    assert line.locator(".word").first.bounding_box()["width"] != eastern
    page.select_option("#pair", "cop-fr")
    expect(page.locator("#source")).to_have_attribute("lang", "cop")
    page.click("#show-keyboard")
    page.get_by_role("button", name="hori").click()
    page.keyboard.type(" r=ro")
    expect(page.locator("#source")).to_have_value("ϩ ⲣ̄ⲣⲟ")
    translate(page, "ⲣ̄ⲣⲟ")
    assert fonts_used(page, ".source .word") == {"Noto Sans Coptic": True}


def test_edits_outlive_a_reload_a_new_text_and_a_second_tab(visit, expect, tmp_path):
    page = visit()
    translate(page, "RUT 1:1 King bread\nSea")
    other = visit(page.context)
    page.locator(".mine").first.fill("ܡܠܟܐ ܪܒܐ")
    page.reload()
    expect(page.locator(".mine").first).to_have_value("ܡܠܟܐ ܪܒܐ")
    expect(page.locator("#source")).to_have_value("RUT 1:1 King bread\nSea")
    expect(other.locator(".mine").first).to_have_value("ܡܠܟܐ ܪܒܐ")
    other.locator(".verse").last.locator(".use").first.click()
    translate(page, "Wine")
    page.click("#show-mine")
    expect(page.locator(".source")).to_have_text(["King bread", "Sea"])
    translate(page, "Oil\nRUT 1:1 King bread")
    expect(page.locator(".mine").last).to_have_value("ܡܠܟܐ ܪܒܐ")
    page.locator(".verse").last.locator(".use").first.click()
    expect(page.locator(".mine").last).to_have_value(f"{KING} {BREAD}")
    page.get_by_role("button", name="Undo").click()
    for name in ("mine.tsv", "mine.tmx"):
        first, second = export(page, tmp_path / name)
        assert (first, second[1:]) == (("RUT 1:1", "King bread", "ܡܠܟܐ ܪܒܐ"), ("Sea", SEA))


def test_a_full_store_is_announced_and_the_edit_can_still_be_exported(visit, expect, tmp_path):
    page = visit()
    translate(page, "Sea")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    page.fill(".mine", SEA)
    expect(page.locator(".notice.error")).to_contain_text("storage is full")
    assert export(page, tmp_path / "mine.tsv")[0][1:] == ("Sea", SEA)


def test_a_dropped_book_is_paged_and_exported_whole(visit, expect, tmp_path):
    page = visit()
    book = "\\id RUT\n\\c 1\n" + "".join(f"\\v {n} King bread\n" for n in range(1, 231))
    carry = """([name, text]) => {
        const carried = new DataTransfer();
        carried.items.add(new File([text], name));
        return carried;
    }"""

    def drop(*file):
        page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(carry, file)})

    drop("ruth.usfm", book)
    expect(page.locator(".verse")).to_have_count(20)
    page.click("#next")
    page.locator(".mine").first.fill(SEA)
    drop("notes.docx", "PK")
    expect(page.locator(".notice.error")).to_contain_text("notes.docx: .docx files are not read")
    page.reload()
    expect(page.locator(".verse h2 bdi").first).to_have_text("RUT 1:21")
    rows = export(page, tmp_path / "ruth.tsv", "This whole text")
    assert rows == [
        (f"RUT 1:{n}", "King bread", SEA if n == 21 else f"{KING} {BREAD}") for n in range(1, 231)
    ]


def test_a_glossary_changes_the_drafts_that_can_honour_it(visit, expect):
    page = visit()
    translate(page, "King bread")
    page.click("#show-glossary")
    page.fill("#glossary", "bread, ܦܬܐ")
    page.click(".mine")
    expect(page.locator(".words")).to_have_text([f"{KING} ܦܬܐ", f"{KING} {BREAD}"])
    expect(page.locator(".notice")).to_contain_text("neural cannot honour a glossary")
    expect(page.locator(".mine")).to_be_focused()


def test_a_lost_server_is_named_and_can_be_tried_again(visit, expect):
    page = visit()
    page.route("**/api/explain", lambda route: route.abort())
    page.fill("#source", "Sea")
    page.click("#translate")
    expect(page.locator(".failure")).to_contain_text(["does not answer"] * 2)
    page.unroute("**/api/explain")
    page.get_by_role("button", name="Try again").first.click()
    expect(page.locator(".words")).to_have_text(SEA)


def test_it_works_from_the_keyboard_alone(visit, expect):
    page = visit()
    keys = page.keyboard

    def tab_to(selector):
        for _ in range(30):
            keys.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    keys.type("King bread\nSea")
    keys.press("Control+Enter")
    expect(page.locator(".words")).to_have_count(4)
    tab_to(".words")
    keys.press("ArrowLeft")  # forwards, in Syriac
    expect(page.locator("#gloss bdi")).to_have_text("bread")
    keys.press("Enter")
    keys.press("Alt+k")
    keys.type(" rba")
    expect(page.locator(".mine").first).to_have_value(f"{KING} {BREAD} ܪܒܐ")
    for key in ("Enter", "Enter"):  # the next verse, and its draft
        keys.press(key)
    tab_to(".key")
    for key in ("ArrowLeft", "Enter", "Escape"):
        keys.press(key)
    expect(page.locator(".mine").last).to_have_value(f"{SEA}ܒ")
    keys.press("Enter")
    with page.expect_download():
        keys.press("Enter")
        keys.press("Enter")


def test_it_works_on_a_phone(visit, expect):
    page = visit(viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True)
    translate(page, "\n".join(["King bread " + "x" * 60, *["Sea"] * 20]))
    page.locator(".words .word").first.tap()
    expect(page.locator("#gloss bdi")).to_have_text("King")
    editor = page.locator(".mine").nth(1)
    page.locator(".verse").nth(1).locator(".use").first.tap()
    editor.tap()
    page.tap("#show-keyboard")
    page.keyboard.press("End")
    for name in ("space", "beth", "syriac pthaha dotted", "alaph", "backspace"):
        page.get_by_role("button", name=name, exact=True).tap()
    expect(editor).to_have_value(f"{SEA} ܒܲ")
    expect(editor).to_have_attribute("inputmode", "none")
    assert editor.bounding_box()["y"] < page.locator("#keyboard").bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_page_of_another_origin_can_call_only_if_allowed(browser, serving, shelf, tmp_path):
    attempt = """async (address) => {
        const body = new URLSearchParams({ q: "king", source: "en", target: "syr" });
        const read = (path, init) => fetch(address + path, init).then((r) => r.json(), () => null);
        return [await read("translate", { method: "POST", body }), await read("health")];
    }"""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_context() as context:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page, origin = context.new_page(), f"http://127.0.0.1:{site.server_port}"
        page.goto(origin)
        site.shutdown()
        with serving(shelf) as closed, serving(shelf, origins=[origin]) as allowing:
            assert page.evaluate(attempt, str(closed.base_url)) == [None, None]
            answers = page.evaluate(attempt, str(allowing.base_url))
    assert answers == [{"translatedText": KING}, {"status": "ok"}]
