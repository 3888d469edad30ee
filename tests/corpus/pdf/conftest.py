import pytest
from pdf_writer import write_pdf

from targman.corpus.pdf import read_pdf, read_pdf_paragraphs


@pytest.fixture
def verses(tmp_path):
    """The verses, by ref, of a PDF with these pages."""

    def read(*pages, language="en", book="RUT", **options):
        path = write_pdf(tmp_path / "book.pdf", *pages, **options)
        return {str(ref): text for ref, text in read_pdf(path, language, book)}

    return read


@pytest.fixture
def paragraphs(tmp_path):
    """The paragraphs of a PDF with these pages."""

    def read(*pages, language="en", **options):
        return read_pdf_paragraphs(write_pdf(tmp_path / "book.pdf", *pages, **options), language)

    return read
