"""Links between columns as the rows of a corpus, with a reader's corrections applied."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from targman import progress
from targman.corpus.align.declared import Pair, Span
from targman.corpus.align.pairing import Link
from targman.corpus.corrections import Correction
from targman.corpus.duplicates import Drop
from targman.corpus.table import Corpus
from targman.corpus.verses import Ref, Verse
from targman.errors import UserError


class Column:
    """One text's verses, addressed by place or by ref."""

    def __init__(self, name: str, verses: Sequence[Verse]) -> None:
        self.name, self.verses = name, verses

    def text(self, span: Span) -> str:
        """These verses as one text."""
        return " ".join(self.verses[verse].text for verse in span)

    def ref(self, span: Span) -> str:
        """These verses as one ref. A span that leaves its chapter is named for its start."""
        first = self.verses[span[0]].ref
        if len(span) == 1:
            return str(first)
        refs = [ref for verse in span if (ref := self.verses[verse].ref)[:2] == first[:2]]
        start, last = min(r.verse for r in refs), max(max(r.verse, r.last) for r in refs)
        return str(first._replace(verse=start, last=last if last > start else 0))

    def refs(self, span: Span) -> str:
        """Every one of these verses, in a form that `find` reads."""
        return " + ".join(dict.fromkeys(str(self.verses[verse].ref) for verse in span))

    def find(self, refs: str) -> Span:
        """The verses at `MRK 9:1`, `MRK 9:1-2` or `MRK 8:38 + MRK 9:1`."""
        singles = [single for ref in refs.split(" + ") for single in Ref.parse(ref).singles()]
        return tuple(dict.fromkeys(v for single in singles for v in self._places.get(single, ())))

    @cached_property
    def _places(self) -> dict[Ref, list[int]]:
        places = defaultdict(list)
        for verse, (ref, _) in enumerate(self.verses):
            for single in ref.singles():
                places[single].append(verse)
        return places


def check_columns(corrections: Sequence[Correction], names: Sequence[str]) -> None:
    """Refuse a correction for a column that the corpus lacks, before any work is done."""
    for fix in corrections:
        allowed = names[1:] if fix.action == "pair" else names
        if fix.column and fix.column not in allowed:
            raise UserError(f"{fix.place}: the column must be one of {', '.join(allowed)}")


def corrected_links(
    anchor: Column,
    other: Column,
    links: list[Link],
    corrections: Sequence[Correction],
    log: list[Drop],
) -> list[Link]:
    """The links after each `drop` and `pair`. A pair made by hand has an infinite score."""
    for fix in corrections:
        if fix.action == "text" or fix.column not in ("", anchor.name, other.name):
            continue
        first = anchor.find(fix.ref)
        second = other.find(fix.value) if fix.action == "pair" else ()
        if not first or (fix.action == "pair" and not second):
            progress.warn(
                f"{fix.place}: no verse {fix.value if first else fix.ref!r}; it is ignored"
            )
            continue
        ones, twos = set(first), set(second)
        links = [
            link
            for link in links
            if ones.isdisjoint(link.pair.first) and twos.isdisjoint(link.pair.second)
        ]
        if fix.action == "pair":
            links.append(Link(Pair(first, second), math.inf, True, "sound"))
        else:
            log.append(Drop(fix.ref, other.name, "correction", fix.place, anchor.text(first)))
    return links


def assemble(
    anchor: Column,
    others: Sequence[Column],
    links: Mapping[str, list[Link]],
    corrections: Sequence[Correction],
    log: list[Drop],
) -> Corpus:
    """A row for each verse of `anchor` that has a partner, or for verses that some column joins."""
    kept = {name: [link.pair for link in found if link.kept] for name, found in links.items()}
    rows = sorted(_joined(kept), key=lambda row: _reading_order(anchor, row))
    columns = {anchor.name: [anchor.text(row) for row in rows]}
    for other in others:
        owners = {verse: pair for pair in kept[other.name] for verse in pair.first}
        columns[other.name] = [_cell(row, owners, anchor, other, log) for row in rows]
    row_of = {verse: number for number, row in enumerate(rows) for verse in row}
    for fix in corrections:
        if fix.action == "text":
            targets = {row_of[verse] for verse in anchor.find(fix.ref) if verse in row_of}
            if len(targets) == 1:
                columns[fix.column][targets.pop()] = fix.value
            else:
                progress.warn(f"{fix.place}: {fix.ref!r} is not one row; it is ignored")
    return Corpus(columns, [anchor.ref(row) for row in rows])


def _reading_order(anchor: Column, row: Span) -> tuple[object, ...]:
    ref = anchor.verses[row[0]].ref
    return (0, *ref.sort_key(), row[0]) if ref.chapter else (1, row[0])


def _joined(kept: Mapping[str, list[Pair]]) -> Iterator[Span]:
    """The smallest sets of first-column verses that no pair cuts through."""
    groups: dict[int, Span] = {}
    for pairs in kept.values():
        for first, _ in pairs:
            members = {member for verse in first for member in groups.get(verse, (verse,))}
            in_order = first if len(members) == len(first) else tuple(sorted(members))
            groups.update(dict.fromkeys(members, in_order))
    return iter(dict.fromkeys(groups.values()))


def _cell(
    row: Span, owners: dict[int, Pair], anchor: Column, other: Column, log: list[Drop]
) -> str:
    pairs = list(dict.fromkeys(owners[verse] for verse in row if verse in owners))
    text = " ".join(other.text(pair.second) for pair in pairs)
    if pairs and not all(verse in owners for verse in row):
        log.append(Drop(anchor.ref(row), other.name, "part of a merged row", "", text))
        return ""
    return text
