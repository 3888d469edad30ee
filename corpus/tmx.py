"""TMX 1.4, the exchange format of translation memories."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

from targman import __version__
from targman.corpus.table import Corpus
from targman.corpus.xmlfile import read_xml
from targman.errors import UserError
from targman.files import write_lines

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
MAX_COLUMNS = 200


def read_tmx(path: Path) -> Corpus:
    """A row for each unit, with its `tuid` as the ref. Notes and inline codes are left out."""
    rows = []
    units = read_xml(path).findall(".//{*}tu")
    for number, unit in enumerate(units, 1):
        row: dict[str, str] = {}
        for variant in unit.findall("{*}tuv"):
            language = variant.get(_XML_LANG) or variant.get("lang")
            segment = variant.find("{*}seg")
            if not language or segment is None:
                raise UserError(f"{path}: unit {number} has a <tuv> without xml:lang or <seg>")
            version = variant.findtext("{*}prop[@type='x-version']", "").strip()
            column = language.strip().replace("_", "-") + (f".{version}" if version else "")
            row.setdefault(column.lower(), " ".join("".join(_words(segment)).split()))
        rows.append(row)
    names = list(dict.fromkeys(name for row in rows for name in row))
    if not names:
        raise UserError(f"{path}: no translation units; is it a TMX file?")
    if len(names) > MAX_COLUMNS:
        raise UserError(f"{path}: more languages than the limit of {MAX_COLUMNS}; export fewer")
    refs = [unit.get("tuid", "") for unit in units]
    columns = {name: [row.get(name, "") for row in rows] for name in names}
    return Corpus(columns, refs if any(refs) else None, str(path))


def _words(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag.rpartition("}")[2] == "hi":
            yield from _words(child)
        yield child.tail or ""


def write_tmx(path: Path, corpus: Corpus) -> None:
    """Write a unit for each row. A version's name travels as the property `x-version`."""
    write_lines(path, (_NOT_IN_XML.sub(" ", line) for line in _lines(corpus)))


def _lines(corpus: Corpus) -> Iterator[str]:
    source = next(iter(corpus.columns)).partition(".")[0]
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<tmx version="1.4">'
    yield (
        f'  <header creationtool="targman" creationtoolversion="{__version__}" segtype="sentence"'
        f' o-tmf="tsv" adminlang="en" srclang={quoteattr(source)} datatype="plaintext"/>'
    )
    yield "  <body>"
    for row in range(len(corpus)):
        ref = corpus.refs[row] if corpus.refs else ""
        yield f"    <tu tuid={quoteattr(ref)}>" if ref else "    <tu>"
        for column, texts in corpus.columns.items():
            if texts[row]:
                language, _, version = column.partition(".")
                prop = f'<prop type="x-version">{escape(version)}</prop>' if version else ""
                segment = f"<seg>{escape(texts[row])}</seg>"
                yield f"      <tuv xml:lang={quoteattr(language)}>{prop}{segment}</tuv>"
        yield "    </tu>"
    yield "  </body>"
    yield "</tmx>"
