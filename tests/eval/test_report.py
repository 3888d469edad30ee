import pytest
from browser_pages import fonts_used, offline_page

from targman.eval.comparison import Comparison, System
from targman.eval.page import page
from targman.eval.report import Context, Curve, CurvePoint, comparison_page
from targman.eval.scorer import Scorer
from targman.files import write_text

HOSTILE = '</script><!--<img src=x onerror="alert(1)">'
SOURCES = ["ⲡⲣ̄ⲣⲟ", HOSTILE, *["ϣⲏⲣⲉ"] * 38]
REFERENCE = ["ܡܠܟܐ ܪܒܐ ܚܙܐ ܒܝܬܐ", *["ܡ̈ܝܐ ܘܐܡܪ ܒܘܗ ܠܗ"] * 39]


@pytest.fixture(scope="module")
def report():
    systems = [
        System("smt", ["ܚܙܐ ܡܠܟܐ ܪܒܐ ܐܪܥܐ", *REFERENCE[1:]], "smt", 31_224, 65.2, 527.0),
        System(HOSTILE, [*REFERENCE[:-1], "ܠܐ"]),
    ]
    curve = Curve([CurvePoint("smt", f"m{r}", r, 300 * r, r / 5) for r in (70, 80, 90, 95)], 40)
    refs = [f"RUT 1:{verse}" for verse in range(1, 41)]
    context = Context("cop", [""], refs, ["Ruth"] * 39 + [HOSTILE], REFERENCE, curve)
    return comparison_page(
        Comparison(Scorer([REFERENCE], "syr", sources=SOURCES), systems), context
    )


def test_the_report_has_every_part_and_no_markup_from_its_input(report):
    for part in ("31,224", "527.0", "70/30", "By length", "By word frequency", "Ruth (39)"):
        assert part in report
    assert "<img" not in report and "<!--" not in report and report.count("</script>") == 2


@pytest.mark.heavy
def test_the_report_in_a_browser(report, tmp_path, unavailable):
    write_text(tmp_path / "report.html", report)
    with offline_page(tmp_path / "report.html", unavailable) as view:
        cards = view.locator("article")
        assert (view.inner_text("#count"), cards.count()) == ("40 of 40 verses", 30)
        assert fonts_used(view, "[lang=cop]") == {"Noto Sans Coptic": True}
        assert fonts_used(view, "[lang=syr]")["Noto Sans Syriac"]
        assert cards.nth(1).locator("[lang=cop]").inner_text() == HOSTILE
        moved, wrong = cards.first.locator("mark").all()
        assert (moved.inner_text(), moved.get_attribute("class")) == ("ܚܙܐ", "moved")
        assert (wrong.inner_text(), wrong.get_attribute("class")) == ("ܐܪܥܐ", None)
        assert moved.bounding_box()["x"] > wrong.bounding_box()["x"]  # the first word is rightmost
        view.click("#more")
        assert cards.count() == 40 and view.locator("#more").is_hidden()
        view.select_option("#order", label="Where smt leads")
        assert cards.first.locator("h3").inner_text() == "RUT 1:40"
        for query in ("ܡܰܠܟܳܐ", "ⲠⲢⲢⲞ"):
            view.fill("#search", query)
            assert cards.locator("h3").all_inner_texts() == ["RUT 1:1"]
        view.select_option("#hand-Syrc", label="Eastern")
        assert view.locator("[lang=syr-Syrn]").count() == 3
        view.set_viewport_size({"width": 380, "height": 700})
        assert view.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.heavy
def test_the_syriac_font_has_its_three_hands(tmp_path, unavailable):
    lines = (f'<p lang="{tag}">ܡܠܬܐ ܕܐܠܗܐ</p>' for tag in ("syr", "syr-Syrn", "syr-Syrj", "syr"))
    write_text(tmp_path / "hands.html", page("Hands", "".join(lines)))
    with offline_page(tmp_path / "hands.html", unavailable) as view:
        assert fonts_used(view, "[lang=syr-Syrn]")["Noto Sans Syriac"]
        measure = "p => { p.style.width = 'fit-content'; return p.getBoundingClientRect().width }"
        widths = [line.evaluate(measure) for line in view.locator("p").all()]
    assert len(set(widths)) == 3 and widths[0] == widths[3]
