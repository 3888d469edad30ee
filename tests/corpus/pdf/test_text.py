"""From glyphs to lines in reading order."""

import pytest
from pdf_writer import column, hexadecimal, show

from targman.corpus.pdf.operators import operators


def span(text, content):
    return f"/Span << /ActualText {hexadecimal(chr(0xFEFF) + text)} >> BDC {content} EMC\n"


@pytest.mark.parametrize(
    ("language", "seen", "read"),
    [
        ("syr", "ܗܕ 12 ܓܒܐ", "ܐܒܓ 12 ܕܗ"),
        ("syr", ".ܗܕ 3:16 ܓܒܐ", "ܐܒܓ 3:16 ܕܗ."),
        ("syr", "ܗܕ New York ܓܒܐ", "ܐܒܓ New York ܕܗ"),
        ("syr", "ܗܕ (ܒܐ) ܓ", "ܓ (ܐܒ) ܕܗ"),
        ("syr", "ܗܕ )ܒܐ( ܓ", "ܓ (ܐܒ) ܕܗ"),
        ("ar", "ب ١٢-١٠ ا", "ا ١٠-١٢ ب"),
        ("he", "ג 10-12 בא", "אב 10-12 ג"),
        ("en", "the words ܗܕ ܓܒܐ mean", "the words ܐܒܓ ܕܗ mean"),
        ("en", "ﬁrst ﬂock", "first flock"),
    ],
)
def test_reading_order(paragraphs, language, seen, read):
    assert paragraphs(show(50, 100, seen), language=language) == [read]


@pytest.mark.parametrize("seen", ["ܡܰܠܟܳܐ ܪܰܒܳܐ ܗܽܘ̣"[::-1], "ܘ̣ܗܽ ܐܒܳܪܰ ܐܟܳܠܡܰ"])
def test_marks_join_their_letters_drawn_before_or_after_them(paragraphs, seen):
    assert paragraphs(show(50, 100, seen), language="syr") == ["ܡܰܠܟܳܐ ܪܰܒܳܐ ܗܽܘ̣"]


def test_marks_drawn_after_the_whole_line_are_placed_by_position(paragraphs):
    page = show(50, 100, "ⲛⲧⲉ ⲙⲡⲉ ⲁⲩⲱ") + show(53, 98, "\u0304") + show(73, 98, "\u0304")
    assert paragraphs(page, language="cop") == ["ⲛ̄ⲧⲉ ⲙ̄ⲡⲉ ⲁⲩⲱ"]


def test_letters_drawn_from_the_right_one_at_a_time(paragraphs):
    page = "".join(show(200 - 5 * at, 100, char) for at, char in enumerate("ܐܒܓ ܕܗ") if char != " ")
    assert paragraphs(page, language="syr") == ["ܐܒܓ ܕܗ"]


def test_actual_text_replaces_the_glyphs_it_covers(paragraphs):
    page = show(50, 100, "ܐ") + span("ܡܰ", show(55, 100, "xy")) + show(65, 100, "ܫ")
    assert paragraphs(page, language="syr") == ["ܫܡܰܐ"]
    named = show(50, 100, "a") + f"/Span /Named BDC {show(55, 100, '?')} EMC"
    assert paragraphs(named) == ["act"]


def test_a_cluster_repeated_by_each_of_its_glyphs_counts_once(paragraphs):
    page = show(50, 100, "ܐ") + span("ܡܰ", show(57, 98, "\u0730")) + span("ܡܰ", show(55, 100, "ܡ"))
    assert paragraphs(page, language="syr") == ["ܡܰܐ"]


def test_spaces_are_inferred_where_none_are_drawn(paragraphs):
    words = f"[{hexadecimal('ke')} 30 {hexadecimal('rn')} -250 {hexadecimal('gap')}]"
    assert paragraphs(f"BT /Text 10 Tf 50 700 Td {words} TJ ET") == ["kern gap"]


def test_an_accent_drawn_over_a_letter(paragraphs):
    assert paragraphs(show(60, 100, "´") + show(60, 100, "e") + show(50, 100, "bl")) == ["blé"]


def test_shadows_watermarks_and_clipped_text_are_left_out(paragraphs):
    page = show(50, 100, "bold words") + show(50.3, 100, "bold words")
    page += f"q 0.7 0.7 -0.7 0.7 300 0 cm {show(50, 600, 'DRAFT')} Q"
    page += f"q 0 600 600 200 re W n {show(50, 300, 'clipped')} Q" + show(50, 900, "outside")
    assert paragraphs(page) == ["bold words"]


def test_turned_pages_and_forms(paragraphs):
    text = column(["one two three four", "five six."])
    assert paragraphs(f"0 1 -1 0 800 0 cm {column(['one two', 'six.'], y=300)}") == ["one two six."]
    assert paragraphs("/Form Do", form=text) == ["one two three four five six."]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (rb"(a\(b\) (c) \101\n) Tj", [(b"Tj", [b"a(b) (c) A\n"])]),
        (b"[<4 1>-.5(x)]TJ % (note\nET", [(b"TJ", [[b"A", -0.5, b"x"]]), (b"ET", [])]),
        (b"/A#20B<</K true>>BDC", [(b"BDC", ["A B", ["K", None]])]),
        (b"BI /W 1 ID (\xff EI Q", [(b"BI", []), (b"ID", ["W", 1.0]), (b"Q", [])]),
    ],
)
def test_operators(content, expected):
    assert list(operators(content)) == expected
