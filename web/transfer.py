"""Documents into the page, and corrected verses out of it."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from targman.corpus.books import find_book
from targman.corpus.table import Corpus, write_corpus
from targman.errors import UserError
from targman.experiment.documents import Segment, read_segments
from targman.files import fingerprint
from targman.text.profile import tidy
from targman.web import limits

_LEADING_REF = re.compile(r"\s*+((.{2,30}?)\s\d{1,3}:\d{1,3}(?:[-–]\d{1,3})?[a-z]?)\s++(.+)")
_REF_CELL = re.compile(r"([^\t]{0,40}\d[a-z]?)\t\s*+(.+)")  # two columns, pasted without a header
_UNSAFE_IN_A_NAME = re.compile(r"[^\w .()-]")


def read_document(data: bytes, name: str, language: str) -> list[Segment]:
    """The segments that have text, from anything that `targman translate` reads."""
    name = _UNSAFE_IN_A_NAME.sub("_", name)[-60:].lstrip(". ") or "text"
    if name.lower().endswith(".conf"):  # it points to files around it, which were not sent
        raise UserError(f"{name}: a SWORD module is several files; open its zip")
    with tempfile.TemporaryDirectory(prefix="targman-") as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        try:
            segments = [s for s in read_segments(path, language) if s.text.strip()]
        except UserError as error:
            raise UserError(str(error).replace(str(path), name)) from None
    if not segments:
        raise UserError(f"{name}: it has no text")
    if len(segments) > limits.MAX_SEGMENTS:
        raise UserError(f"{name}: over the limit of {limits.MAX_SEGMENTS:,} lines; open a part")
    return [_with_ref(segment) for segment in segments]


def _with_ref(segment: Segment) -> Segment:
    """A plain line may start with its ref, as in `Ruth 1:16 Where you go`."""
    ref, text = segment
    if not ref and (match := _REF_CELL.fullmatch(text)):
        ref, text = match.groups()
    elif not ref and (match := _LEADING_REF.fullmatch(text)) and find_book(match[2]):
        ref, text = match[1], match[3]
    return Segment(tidy(ref), text.strip())


def export_rows(rows: Sequence[Sequence[str]], source: str, target: str, suffix: str) -> bytes:
    """A corpus file of (ref, source, target) rows. `suffix` is `.tsv` or `.tmx`.

    Building a corpus needs a ref of its own on every row, so a row that has none, a bare line
    number or another row's gets one from its texts.
    """
    refs: dict[str, tuple[str, str]] = {}
    for ref, text, translation in ([tidy(cell) for cell in row] for row in rows):
        if text and translation:
            if not ref or ref.isdecimal() or ref in refs:
                ref = f"line-{fingerprint([text, translation])[:10]}"
            refs[ref] = text, translation
    if not refs:
        raise UserError("there is nothing to export: no row has a translation")
    sides = map(list, zip(*refs.values(), strict=True))
    corpus = Corpus(dict(zip((source, target), sides, strict=True)), list(refs))
    with tempfile.TemporaryDirectory(prefix="targman-") as folder:
        path = Path(folder, f"corpus{suffix}")
        write_corpus(path, corpus)
        return path.read_bytes()
