"""Whatever a file holds, the reader gives text or a one-line error, and loses no letter."""

import textwrap
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pdf_writer import SCAN, column, show, write_pdf

from targman.corpus.pdf import ocr, read_pdf, read_pdf_paragraphs
from targman.corpus.pdf.bidi import Brackets
from targman.corpus.pdf.glyphs import Glyph
from targman.corpus.pdf.lines import find_lines
from targman.corpus.pdf.words import find_words
from targman.errors import UserError

PIECES = [
    *("1", "2", "3", "1:1", "1:2", "2:1", "0", "999", "4-5", "(2)", "²", "١", "IV", "Chapter 2"),
    *("Ruth", "1 John", "word", "har-", "-", "—", "*", ".", " ", "\xad", "´", "ܐܒ", "\u0730", "ـ"),
]
PIECE = st.tuples(
    st.integers(0, 40).map(lambda n: 10 * n),
    st.integers(5, 40).map(lambda n: 4 * n),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map(" ".join),
    st.sampled_from([10, 10, 10, 6, 8, 14, 30]),
    st.sampled_from(["Text", "Text", "Text", "Bold"]),
)
PAGE = st.lists(PIECE, max_size=25).map(lambda pieces: "".join(show(*piece) for piece in pieces))
OPERATORS = "BT ET q Q cm Tm Td TD T* Tj TJ ' \" Tz Tc Ts Tr BDC EMC Do re W n rg [ ] << >> ( ) ID"
OPERANDS = f"/Text /Form /ActualText 0 1 -1 10 {'9' * 400} <0031> <0041> <0730> (ab)"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ocr, "obstacle", lambda profile: "no OCR")
        yield tmp_path_factory.mktemp("fuzz") / "fuzz.pdf"


def survives(path, language="xx"):
    with suppress(UserError):
        assert all(text == text.strip() != "" for text in read_pdf_paragraphs(path, language))
        assert all(text and ref.chapter for ref, text in read_pdf(path, language))


@given(
    st.lists(st.one_of(PAGE, PAGE, st.just(SCAN)), min_size=1, max_size=4),
    st.sampled_from(["xx", "syr"]),
)
def test_any_layout(path, pages, language):
    survives(write_pdf(path, *pages), language)


@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map(" ".join), max_size=30)
)
def test_any_numbers(path, lines):
    survives(write_pdf(path, column(lines[:15]), SCAN, column(lines[15:])))


@given(st.lists(st.sampled_from(f"{OPERATORS} {OPERANDS}".split()), max_size=30))
def test_any_operators(path, tokens):
    survives(write_pdf(path, f"BT /Text 10 Tf 50 50 Td {' '.join(tokens)} <00310020> Tj ET"))


@given(st.lists(st.tuples(st.integers(0, 1900), st.integers(0, 255)), min_size=1, max_size=5))
def test_any_damage(path, changes):
    data = bytearray(write_pdf(path, column(["1 One.", "2 Two."])).read_bytes())
    for at, byte in changes:
        data[at % len(data)] = byte
    path.write_bytes(data)
    survives(path)


@given(st.sets(st.tuples(st.integers(0, 30), st.integers(0, 30))), st.booleans(), st.randoms())
def test_layout_keeps_every_letter_once(places, right_to_left, random):
    glyphs = [
        Glyph(random.choice("abܐܒ1"), 6.0 * x, 6.0 * x + 5, 5.0 * y, random.choice([6, 10, 20]), "")
        for x, y in places
    ]
    lines = find_lines(find_words(glyphs), 1, right_to_left, Brackets())
    found = "".join(line.text for line in lines).replace(" ", "")
    assert Counter(found) == Counter(glyph.text for glyph in glyphs)


WORD = st.sampled_from(["grain", "went", "field", "house", "seven", "40", "300"])
VERSE = st.lists(WORD, max_size=12).map(lambda words: " ".join(["Then", *words, "ended."]))


@given(
    st.lists(st.lists(VERSE, min_size=3, max_size=8), min_size=1, max_size=3), st.integers(20, 45)
)
def test_verses_survive_any_line_and_column_breaks(path, chapters, width):
    truth = {
        f"RUT {c}:{v}": text
        for c, texts in enumerate(chapters, 1)
        for v, text in enumerate(texts, 1)
    }
    lines = textwrap.wrap(" ".join(f"{ref[4:]} {text}" for ref, text in truth.items()), width)
    half = (len(lines) + 1) // 2
    page = column(lines[:half], y=20) + column(lines[half:], 70 + 5 * width, 20)
    assert {str(ref): text for ref, text in read_pdf(write_pdf(path, page), "en", "RUT")} == truth
