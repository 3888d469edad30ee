"""From texts to a parallel corpus: clean, align, correct and remove duplicates, logging it all."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from targman import progress
from targman.cores import thread_map
from targman.corpus.align.pairing import Link, align
from targman.corpus.align.pieces import prepare
from targman.corpus.books import book_order
from targman.corpus.catalogue import Pair
from targman.corpus.cleaning import clean
from targman.corpus.corrections import Correction
from targman.corpus.duplicates import Drop, deduplicate
from targman.corpus.review import Doubt, review_page
from targman.corpus.rows import Column, assemble, check_columns, corrected_links
from targman.corpus.table import Corpus, write_corpus
from targman.corpus.verses import Verse
from targman.errors import UserError
from targman.files import write_text
from targman.tables import write_table


@dataclass(frozen=True)
class Build:
    """A corpus, and the record of how it was made."""

    corpus: Corpus
    dropped: list[Drop]
    doubts: list[Doubt]  # repaired, doubtful and rejected pairs, worst first
    corrections: Sequence[Correction]

    def summary(self) -> list[str]:
        """A few lines on what was kept, repaired and left out."""
        counts = {name: sum(map(bool, texts)) for name, texts in self.corpus.columns.items()}
        kinds = Counter(doubt.status for doubt in self.doubts)
        reasons = Counter(drop.reason for drop in self.dropped).most_common()
        return [
            f"{len(self.corpus):,} rows: " + ", ".join(f"{n} {c:,}" for n, c in counts.items()),
            f"To review: {kinds['repaired']:,} repaired pairs, {kinds['doubtful']:,} doubtful, "
            f"{kinds['dropped']:,} dropped",
            "Logged: "
            + (", ".join(f"{reason} {count:,}" for reason, count in reasons) or "nothing"),
        ]


def build_pair(pair: Pair, corrections: Sequence[Correction] = ()) -> Build:
    """Build a catalogued pair from downloads, or from the folder in `TARGMAN_SOURCES`."""
    return build_corpus(pair.read(), corrections)


def build_corpus(
    texts: Mapping[str, Sequence[Verse]], corrections: Sequence[Correction] = ()
) -> Build:
    """Align each column with the first, whose numbering the corpus takes."""
    check_columns(corrections, list(texts))
    log: list[Drop] = []
    columns = [
        Column(name, clean(verses, name, log)) for name, verses in _comparable(texts).items()
    ]
    anchor, *others = columns
    with progress.stage("Learning subwords for alignment"):
        prepared = thread_map(lambda column: prepare(column.verses, column.name), columns)
    links: dict[str, list[Link]] = {}
    doubts: list[Doubt] = []
    for other, text in zip(others, prepared[1:], strict=True):
        with progress.stage(f"Aligning {other.name} with {anchor.name}"):
            found = align(prepared[0], text)
        if not any(link.kept for link in found):
            raise UserError(
                f"no verse of {other.name} ({_extent(other)}) matches one of {anchor.name} "
                f"({_extent(anchor)}); check that both have the same books, or pass --book"
            )
        links[other.name] = corrected_links(anchor, other, found, corrections, log)
        doubts += _doubts(anchor, other, links[other.name])
        log += _unpaired(anchor, other, links[other.name])
    linked = {verse for found in links.values() for link in found for verse in link.pair.first}
    log += _unlinked(anchor, linked, "no other column has it")
    corpus, repeats = deduplicate(assemble(anchor, others, links, corrections, log))
    return Build(corpus, log + repeats, sorted(doubts, key=lambda d: d.score), corrections)


def companion(path: Path, ending: str) -> Path:
    """A file that belongs with a corpus: `corpus.tsv` has `corpus.dropped.tsv`."""
    return path.with_name(f"{path.stem}.{ending}")


def write_build(path: Path, build: Build) -> None:
    """Write the corpus, and beside it the log of what was dropped and the review page."""
    if path.is_file() or not path.exists():  # a device has no place for companions
        write_table(companion(path, "dropped.tsv"), Drop._fields, build.dropped)
        name = companion(path, "corrections.tsv").name
        page = review_page(build.doubts, build.corpus, build.corrections, name)
        write_text(companion(path, "review.html"), page)
    write_corpus(path, build.corpus)


def _comparable(texts: Mapping[str, Sequence[Verse]]) -> Mapping[str, Sequence[Verse]]:
    """Check that line-aligned texts agree in length, and give a single work a single name."""
    if len(texts) < 2:
        raise UserError("a corpus needs two texts or more, such as en=a.txt syr=b.txt")
    if all(str(n) == ref.book for vs in texts.values() for n, (ref, _) in enumerate(vs, 1)):
        if len({len(verses) for verses in texts.values()}) > 1:
            counts = ", ".join(f"{name} has {len(verses):,}" for name, verses in texts.items())
            raise UserError(f"line-aligned texts need the same number of lines, but {counts}")
        return texts
    books = [{verse.ref.book for verse in verses} for verses in texts.values()]
    names = [name for found in books for name in found]
    known = {name for name in names if name in book_order()}
    if any(len(found) != 1 for found in books) or len(known) > 1:
        return texts
    book = known.pop() if known else names[0]
    return {
        name: [Verse(ref._replace(book=book) if ref.chapter else ref, text) for ref, text in verses]
        for name, verses in texts.items()
    }


def _extent(column: Column) -> str:
    if not column.verses:
        return "empty"
    first, last = column.verses[0].ref, column.verses[-1].ref
    return f"{first} to {last}" if first.chapter else "without verse numbers"


def _doubts(anchor: Column, other: Column, links: list[Link]) -> Iterator[Doubt]:
    for link in links:
        if link.verdict != "sound" or not link.by_ref:
            first, second = link.pair
            status = "dropped" if not link.kept else "doubtful" if link.by_ref else "repaired"
            refs = anchor.refs(first), other.refs(second)
            texts = anchor.text(first), other.text(second)
            yield Doubt(link.score, status, other.name, refs, texts)


def _unpaired(anchor: Column, other: Column, links: list[Link]) -> Iterator[Drop]:
    for (first, second), score, _, verdict in (link for link in links if not link.kept):
        text = f"{anchor.text(first)} | {other.text(second)}"
        detail = f"with {other.refs(second)}, score {score:.1f}"
        yield Drop(anchor.ref(first), other.name, verdict, detail, text)
    linked = {verse for link in links for verse in link.pair.second}
    yield from _unlinked(other, linked, f"{anchor.name} lacks it")


def _unlinked(column: Column, linked: set[int], detail: str) -> Iterator[Drop]:
    for verse, (ref, text) in enumerate(column.verses):
        if verse not in linked:
            yield Drop(str(ref), column.name, "missing side", detail, text)
