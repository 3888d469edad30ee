"""Opening a PDF with pdfminer, within limits and with errors that a user can act on."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from pdfminer import pdftypes
from pdfminer.ascii85 import ascii85decode, asciihexdecode
from pdfminer.lzw import lzwdecode
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFStream
from pdfminer.runlength import rldecode

from targman.errors import UserError
from targman.files import MAX_FILE_BYTES

MAX_PAGES = 20_000
MAX_STREAM_BYTES = 64 << 20

# Each filter's decoder, and the most that it can expand its input.
_FILTERS = [
    (pdftypes.LITERALS_ASCII85_DECODE, ascii85decode, 4),
    (pdftypes.LITERALS_ASCIIHEX_DECODE, asciihexdecode, 1),
    (pdftypes.LITERALS_RUNLENGTH_DECODE, rldecode, 64),
    (pdftypes.LITERALS_LZW_DECODE, lzwdecode, 256),
]

# Without a handler, pdfminer's remarks on harmless oddities would reach standard error.
logging.getLogger("pdfminer").addHandler(logging.NullHandler())


class LimitError(Exception):
    """Part of a file is past a stated limit. The message says which."""


class _Stream(PDFStream):
    """A stream that is measured before it is unpacked. pdfminer would also pass over damage."""

    def decode(self) -> None:
        data = self.rawdata or b""
        if self.decipher:
            data = self.decipher(self.objid or 0, self.genno or 0, data, self.attrs)
        too_large = LimitError(f"a stream unpacks past the limit of {MAX_STREAM_BYTES >> 20} MiB")
        for name, _ in self.get_filters():
            if name in pdftypes.LITERALS_FLATE_DECODE:
                data = zlib.decompressobj().decompress(data, MAX_STREAM_BYTES + 1)
            for names, unpack, growth in _FILTERS:
                if name in names:
                    if len(data) * growth > 4 * MAX_STREAM_BYTES:
                        raise too_large
                    data = unpack(data)
            if len(data) > MAX_STREAM_BYTES:
                raise too_large
        super().decode()


class _Parser(PDFParser):
    def push(self, *entries: Any) -> None:
        for position, value in entries:
            if type(value) is PDFStream:
                value = _Stream(value.attrs, value.rawdata or b"", value.decipher)
            super().push((position, value))


class _Document(PDFDocument):
    def getobj(self, objid: int) -> object:
        """Keep no page's content or images, so that memory does not grow with the file."""
        value = super().getobj(objid)
        if isinstance(value, PDFStream) and "First" not in value:
            self._cached_objs.pop(objid, None)
        return value


@contextmanager
def open_pages(path: Path) -> Iterator[list[PDFPage]]:
    """The pages of a PDF, which can be read until the block ends."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path}: larger than the limit of 1 GiB; split the file")
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    with file:
        if b"%PDF-" not in file.read(1024):
            raise UserError(f"{path}: not a PDF; give the file its true ending, or get it again")
        damaged = UserError(f"{path}: the PDF is damaged or cut short; get or export it again")
        try:
            document = _Document(_Parser(file))
            pages = list(islice(PDFPage.create_pages(document), MAX_PAGES + 1))
            declared = pdftypes.dict_value(document.catalog.get("Pages")).get("Count")
        except PDFEncryptionError:
            raise UserError(
                f"{path}: the PDF is encrypted; open it with its password and save a copy without"
            ) from None
        except LimitError as error:
            raise UserError(f"{path}: {error}; export the file again") from None
        except Exception:  # pdfminer fails in many ways on a damaged file
            raise damaged from None
        if len(pages) > MAX_PAGES:
            raise UserError(f"{path}: more than the limit of {MAX_PAGES:,} pages; split the file")
        if not pages or (isinstance(declared, int) and declared > len(pages)):
            raise damaged
        yield pages
