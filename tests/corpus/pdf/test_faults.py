"""Files that cannot be read, limits, and OCR."""

import shutil
import subprocess

import pytest
from pdf_writer import SCAN, column, hexadecimal, show, write_pdf

from targman.corpus.pdf import document, ocr, read_pdf
from targman.errors import UserError
from targman.text.profile import get_profile

FIRST = column(["1 One went.", "2 Two went.", "3 Three went on and"])


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "not a PDF"),
        (lambda data: b"<html>Not found</html>", "not a PDF"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data.replace(b"/Count 1", b"/Count 2"), "damaged"),
    ],
)
def test_broken_files(tmp_path, change, message):
    path = write_pdf(tmp_path / "a.pdf", FIRST)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(UserError, match=rf"a\.pdf.*{message}"):
        read_pdf(path, "en")


def test_encrypted_file(verses):
    key = f"<{'ab' * 32}>"
    trailer = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >>"
    with pytest.raises(UserError, match="encrypted"):
        verses(FIRST, trailer=trailer)


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (SCAN, "page 2: no usable text layer; for OCR, install"),
        (show(50, 100, "no map", font="Unmapped"), "page 2: no usable text layer"),
        ("BT (never closed", "page 2: damaged"),
    ],
)
def test_an_unread_page_is_named_and_spoils_no_verse(verses, no_ocr, capsys, page, message):
    last = column(["end of another.", "8 Eight.", "9 Nine.", "", "Chapter 4", "1 One.", "2 Two."])
    found = verses(FIRST, page, last)
    assert list(found) == ["RUT 1:1", "RUT 1:2", "RUT 3:8", "RUT 3:9", "RUT 4:1", "RUT 4:2"]
    warnings = capsys.readouterr().err
    assert message in warnings
    assert "left out RUT 1:3" in warnings


def test_a_verse_with_an_unknown_glyph_is_left_out(verses, capsys):
    assert list(verses(FIRST + show(110, 112, "x", font="Unmapped"))) == ["RUT 1:1", "RUT 1:3"]
    assert "page 1: left out RUT 1:2" in capsys.readouterr().err


def test_nothing_readable(verses, no_ocr):
    with pytest.raises(UserError, match=r"pages 1-2: no usable text layer.*tesseract-ocr-syr"):
        verses(SCAN, SCAN, language="syr")
    with pytest.raises(UserError, match="no Syriac letters"):
        verses(FIRST, language="syr")
    with pytest.raises(UserError, match="has no text"):
        verses("")


@pytest.mark.parametrize(
    ("page", "options", "message"),
    [
        (lambda: b" " * (65 << 20), {}, "unpacks past the limit of 64 MiB"),
        (lambda: f"BT /Text 9 Tf {hexadecimal('a' * 200_001)} Tj", {}, "200,000 glyphs"),
        (lambda: "/Form Do", {"form": "/Form Do"}, "nest past the limit of 32"),
        (
            lambda: FIRST,
            {"to_unicode": "1 beginbfrange <00000000> <7fffffff> <0000> endbfrange"},
            "codes",
        ),
    ],
)
def test_limits(verses, page, options, message):
    with pytest.raises(UserError, match=f"page 1: .*{message}"):
        verses(page(), **options)


def test_page_limit(verses, monkeypatch):
    monkeypatch.setattr(document, "MAX_PAGES", 2)
    with pytest.raises(UserError, match="limit of 2 pages"):
        verses(FIRST, FIRST, FIRST)


@pytest.mark.heavy
def test_a_scan_goes_to_tesseract(shared, tmp_path, unavailable, capsys):
    if obstacle := ocr.obstacle(get_profile("en")):
        unavailable(obstacle)
    source = shared / "pdf" / "ruth.en.libreoffice-2col.pdf"
    command = ["pdftoppm", "-gray", "-l", "1", "-scale-to-x", "2400", "-scale-to-y", "3200", source]
    pixels = subprocess.run(command, capture_output=True, check=True).stdout[-2400 * 3200 :]
    found = read_pdf(write_pdf(tmp_path / "scan.pdf", SCAN, picture=(2400, 3200, pixels)), "en")
    assert len(set(found) & set(read_pdf(source, "en"))) >= 0.8 * len(found) >= 10
    assert "page 1: read by OCR" in capsys.readouterr().err


def test_a_page_number_alone_is_no_verse(verses, no_ocr):
    with pytest.raises(UserError, match="no verse numbers"):
        verses(SCAN, show(50, 20, "2"))
