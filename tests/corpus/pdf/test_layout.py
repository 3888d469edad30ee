"""Columns, margins, notes, hyphens and paragraphs."""

import pytest
from pdf_writer import column, line, show

WORDS = ["barley", "fields", "gleans", "sandal", "elders", "famine", "return", "reaper", "sheave"]


def numbered(first, count):
    return [f"{n} the {WORDS[n % 9]} is {WORDS[n // 9 % 9]}." for n in range(first, first + count)]


def expected(count):
    return {f"RUT 1:{n}": text.split(" ", 1)[1] for n, text in enumerate(numbered(1, count), 1)}


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("rows", [2, 9])
def test_columns_under_a_title(verses, count, rows):
    page = show(100, 60, "The Book of Ruth", 18)
    page += "".join(column(numbered(1 + rows * n, rows), 30 + 135 * n) for n in range(count))
    assert verses(page, book=None) == expected(rows * count)


def test_columns_drawn_row_by_row(verses):
    rows = enumerate(zip(numbered(1, 9), numbered(10, 9), strict=True))
    page = "".join(line(50, 100 + 12 * n, a) + line(200, 100 + 12 * n, b) for n, (a, b) in rows)
    assert verses(page) == expected(18)


def test_right_to_left_columns_start_on_the_right(verses):
    page = column(["ܒܒܒܒ ܐܐܐܐ 1", "ܓܓܓܓ ܐܐܐܐ 2"], 300) + column(["ܕܕܕܕ ܐܐܐܐ 3", "ܗܗܗܗ ܐܐܐܐ 4"])
    assert [text[-1] for text in verses(page, language="syr").values()] == list("ܒܓܕܗ")


def test_hanging_numbers_are_no_column(verses):
    page = column(map(str, range(1, 10)), 30) + column(expected(9).values(), 60)
    assert verses(page) == expected(9)


def test_a_column_in_another_script_is_left_out(verses):
    page = column(f"ܓܓܓܓ ܒܒܒܒ ܐܐܐܐ {n}" for n in range(1, 10)) + column(numbered(1, 9), 300)
    assert verses(page) == expected(9)
    assert set(verses(page, language="syr").values()) == {"ܐܐܐܐ ܒܒܒܒ ܓܓܓܓ"}


def test_running_heads_and_page_numbers_are_left_out_but_name_the_book(verses):
    pages = [
        line(50, 60, f"RUTH 1:{1 + 5 * n}")
        + column(numbered(1 + 5 * n, 5))
        + line(90, 760, f"{6 + n}")
        for n in range(3)
    ]
    assert verses(*pages, book=None) == expected(15)


@pytest.mark.parametrize("call", ["^a", "^2", "†"])
def test_footnotes_and_their_calls_are_left_out(verses, call):
    text = [("^1", "She went to the field", call, " and"), ("gleaned. ", "^2", "She came home and")]
    note = show(50, 700, f"{call[-1]} Or 3 fields", 8)
    assert verses(column(text) + note, column([("slept. ", "^3", "She rose.")])) == {
        "RUT 1:1": "She went to the field and gleaned.",
        "RUT 1:2": "She came home and slept.",
        "RUT 1:3": "She rose.",
    }


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["the harvest, a har-", "vest"], "the harvest, a harvest"),
        (["son-in-law, son-in-", "law"], "son-in-law, son-in-law"),
        (["they went to Beth-", "Shemesh"], "they went to Beth-Shemesh"),
        (["they were glean\xad", "ing"], "they were gleaning"),
        (["a—b and then c—", "d"], "a—b and then c—d"),
        (["a — b and so c —", "d"], "a — b and so c — d"),
    ],
)
def test_line_ends(paragraphs, lines, text):
    assert paragraphs(column(lines)) == [text]


def test_paragraphs_run_over_pages(paragraphs):
    first = ["A long opening line of words here", "ends.", "The second one goes on and on to"]
    pages = show(50, 70, "Title", 16) + column(first), column(["the next page."])
    assert paragraphs(*pages) == [
        "Title",
        "A long opening line of words here ends.",
        "The second one goes on and on to the next page.",
    ]
