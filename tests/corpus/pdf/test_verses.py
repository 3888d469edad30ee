"""Anchors, chapters and books."""

import pytest
from pdf_writer import column, line, show

from targman.corpus.pdf import read_pdf
from targman.corpus.verses import Ref
from targman.errors import UserError
from targman.text.profile import tidy

THREE = ["1 One went.", "2 Two went.", "3 Three went."]


@pytest.mark.parametrize("form", ["4:{}", "4.{}", "Ruth 4:{}", "{}", "{}.", "({})", "[{}]"])
def test_forms_of_anchor(verses, form):
    page = column(["Chapter 4", *(f"{form.format(n)} Verse of {n + 20} men." for n in (1, 2, 3))])
    assert verses(page) == {f"RUT 4:{n}": f"Verse of {n + 20} men." for n in (1, 2, 3)}


def test_a_number_inside_a_verse_is_no_anchor(verses):
    lines = [
        ("*1", " He took 2 rams and"),
        "3 goats, see 1:2. ",
        ("*2", " 4 ran. ", "*3", " 1,000 came."),
    ]
    assert list(verses(column(lines)).values()) == [
        "He took 2 rams and 3 goats, see 1:2.",
        "4 ran.",
        "1,000 came.",
    ]


def test_a_superscript_is_not_part_of_the_number_after_it(verses):
    page = column([("^1", "He came. ", "^2", "70 men left. ", "^3", "He sat.")])
    assert verses(page)["RUT 1:2"] == "70 men left."


def test_missing_bridged_and_transposed_verses(verses, capsys):
    numbers = ["1", "2", "3-4", "6", "7", "8", "9", "11", "10", "12", "13", "14", "15", "16", "17"]
    found = verses(column((f"^{number}", "Words.") for number in numbers))
    assert found == {f"RUT 1:{number}": "Words." for number in numbers}
    assert "skips RUT 1:5" in capsys.readouterr().err


@pytest.mark.parametrize("heading", ["Chapter 9", "CHAPITRE IX", "Ruth 9", "9", "Chapter 9: Home"])
def test_chapter_headings_and_what_stands_under_them(verses, heading):
    page = (
        column(THREE) + show(50, 160, heading, 13) + column(["A song of the sea.", *THREE], y=180)
    )
    found = verses(page)
    assert list(found) == [f"RUT {chapter}:{n}" for chapter in (8, 9) for n in (1, 2, 3)]
    assert found["RUT 8:3"] == "Three went."


def test_a_drop_cap_stands_for_the_first_verse(verses):
    page = show(50, 112, "7", 30) + column(["In those days there", "was a famine."], 70)
    page += line(50, 124, "^2", "They left. ", "^3", "They came.")
    assert verses(page) == {
        "RUT 7:1": "In those days there was a famine.",
        "RUT 7:2": "They left.",
        "RUT 7:3": "They came.",
    }


def test_section_headings_go_and_emphasis_stays(verses):
    page = column(["1 One went far away, and it was", "*very good.", "2 Two went.", "", "*Job"])
    found = verses(page + column(["3 Three went."], y=160))
    assert list(found.values()) == [
        "One went far away, and it was very good.",
        "Two went.",
        "Three went.",
    ]


def book(title, chapter=1):
    return show(50, 50, title, 18) + show(50, 80, f"Chapter {chapter}", 13) + column(THREE)


def test_books_by_title(verses):
    found = verses(book("Ruth"), book("1 Samuel"), book("The Gospel of Mark", 2), book=None)
    assert list(found)[::3] == ["RUT 1:1", "1SA 1:1", "MRK 2:1"]
    assert set(found.values()) == {"One went.", "Two went.", "Three went."}


def test_unknown_titles_must_be_named(verses):
    pages = book("Rut-Buch"), book("Mark"), book("Jona-Buch")
    with pytest.raises(UserError, match=r"pages 1, 3: 2 of the 3 books.*--book"):
        verses(*pages, book=None)
    assert list(verses(*pages, book="RUT,Jonah"))[::3] == ["RUT 1:1", "MRK 1:1", "JON 1:1"]


def test_prose_has_no_verses(verses):
    with pytest.raises(UserError, match="no verse numbers"):
        verses(column(["In 1901 some 40 men and 7 boys", "sailed 12 miles."]))


@pytest.mark.parametrize(
    "name",
    [
        "genesis.vocalised.chromium-2col",
        "genesis.vocalised.libreoffice",
        "ruth.en.libreoffice-2col",
        "ruth.syr.chromium",
        "ruth.syr.libreoffice-2col",
    ],
)
def test_real_files_come_out_exactly(shared, name):
    truth = (shared / "pdf" / f"{name.rpartition('.')[0]}.tsv").read_text(encoding="utf-8")
    rows = [row.split("\t") for row in truth.splitlines()[1:]]
    found = read_pdf(shared / "pdf" / f"{name}.pdf", "en" if ".en." in name else "syr")
    assert found == [(Ref.parse(ref), tidy(text)) for ref, text in rows]


def test_a_bold_chapter_number_stands_for_the_first_verse(verses):
    def chapter(number):
        return [(f"*{number}", " First. ", "^2", "Second. ", "^3", "Third. ", "^4", "Fourth.")]

    found = verses(column(chapter(5) + chapter(6)))
    assert [ref for ref, text in found.items() if text == "First."] == ["RUT 5:1", "RUT 6:1"]


def test_numbers_halfway_down_table_rows(verses):
    page = "".join(
        line(20, 76 + 30 * n, str(n)) + column(["It starts here", "and ends here."], y=70 + 30 * n)
        for n in (1, 2, 3)
    )
    assert verses(page) == {f"RUT 1:{n}": "It starts here and ends here." for n in (1, 2, 3)}
