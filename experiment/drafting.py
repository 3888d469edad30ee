"""What `translate` writes: lines, tables, JSON lines or USFM, as soon as each part is ready."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from targman import progress
from targman.errors import UserError
from targman.experiment.documents import Document, Segment, read_segments
from targman.experiment.translator import Split, Translator

if TYPE_CHECKING:
    from targman.experiment.translation import Sentence, Translation
    from targman.text.pointing import Pointer


@dataclass(frozen=True)
class Details:
    """The columns to give after the translation."""

    confidence: bool = False
    unknown: bool = False
    alignments: bool = False
    alternatives: int = 0
    similar: int = 0
    restored: bool = False

    def header(self) -> list[str]:
        """Their names."""
        return [
            *["confidence", "doubtful words"] * self.confidence,
            *["unknown words"] * self.unknown,
            *["word alignments"] * self.alignments,
            *["restored"] * self.restored,
            *(f"alternative {number + 1}" for number in range(self.alternatives)),
            *(f"similar {number + 1}" for number in range(self.similar)),
        ]

    def cells(self, line: "Sentence") -> list[str]:
        """Their values for one line."""
        words, sources = ([w.strip() for w in side] for side in (line.words, line.source_words))
        confidence = "" if line.confidence is None else f"{line.confidence:.2f}"
        verses = [f"{v.ref} ({v.similarity:.2f}) {v.source} → {v.target}" for v in line.similar]
        return [
            *[confidence, " ".join(words[j] for j in line.doubtful)] * self.confidence,
            *[" ".join(dict.fromkeys(sources[i] for i in line.unknown))] * self.unknown,
            *[" ".join(f"{sources[i]}→{words[j]}" for i, j in line.links)] * self.alignments,
            *[", ".join(map("→".join, line.restored))] * self.restored,
            *(list(line.alternatives) + [""] * self.alternatives)[: self.alternatives],
            *(verses + [""] * self.similar)[: self.similar],
        ]


@dataclass(frozen=True)
class Drafter:
    """A translator with the options of one command."""

    translator: Translator
    details: Details = dataclasses.field(default_factory=Details)
    glossary: Mapping[str, str] | None = None
    version: str = ""
    split: Split = "long"
    pointer: "Pointer | None" = None
    with_source: bool = False
    style: str = "tsv"  # of tables: tsv or csv; json applies to every document
    restore: bool = True

    def translate(self, lines: Sequence[str]) -> list[str]:
        """One translation for each line."""
        texts = self.translator.translate(
            lines,
            glossary=self.glossary,
            version=self.version,
            split=self.split,
            restore=self.restore,
        )
        return list(map(self.pointer.point, texts)) if self.pointer else texts

    def explain(self, lines: Sequence[str]) -> list["Translation"]:
        """One translation for each line, in detail."""
        results = self.translator.explain(
            lines,
            alternatives=self.details.alternatives,
            similar=self.details.similar,
            glossary=self.glossary,
            version=self.version,
            split=self.split,
            restore=self.restore,
        )
        return [pointed(result, self.pointer) for result in results] if self.pointer else results

    @property
    def needs_rows(self) -> bool:
        """Whether the output has more in it than USFM can hold."""
        return bool(self.details.header()) or self.with_source or self.style == "json"

    def write(self, documents: Iterable[Document]) -> Iterator[str]:
        """The output, a batch at a time. Tables that follow each other share one header."""
        previous = ""
        for document in documents:
            if document.kind == "usfm":
                yield self._usfm(document)
            elif self.style == "json":
                yield from map(self._json, document.batches)
            else:
                if document.kind == "table" != previous:
                    pair = [self.translator.source, self.translator.target]
                    texts = pair if self.with_source else ["text"]
                    yield self._table([["ref", *texts, *self.details.header()]])
                for batch in document.batches:
                    rows = self._rows(batch)
                    yield (
                        self._table(rows)
                        if document.kind == "table"
                        else _tabs(r[1:] for r in rows)
                    )
            previous = document.kind

    def _usfm(self, document: Document) -> str:
        from targman.experiment.usfm import translate_usfm

        if self.needs_rows:
            raise UserError(
                f"{document.name}: USFM has no place for these columns; "
                "give it as a file with --read verses to get a table"
            )
        return translate_usfm(
            document.text,
            document.name,
            self.translate,
            lambda lines: [result.whole() for result in self.explain(lines)],
        )

    def _json(self, batch: Sequence[Segment]) -> str:
        results = self.explain([text for _, text in batch])
        return "".join(
            json.dumps({"ref": ref} | dataclasses.asdict(result), ensure_ascii=False) + "\n"
            for (ref, _), result in zip(batch, results, strict=True)
        )

    def _rows(self, batch: Sequence[Segment]) -> list[list[str]]:
        lines = [text for _, text in batch]
        if self.details.header():
            cells = [[r.text, *self.details.cells(r.whole())] for r in self.explain(lines)]
        else:
            cells = [[text] for text in self.translate(lines)]
        return [
            [ref, *[text] * self.with_source, *more]
            for (ref, text), more in zip(batch, cells, strict=True)
        ]

    def _table(self, rows: Iterable[Sequence[str]]) -> str:
        if self.style != "csv":
            return _tabs(rows)
        import csv
        import io

        out = io.StringIO()
        # A spreadsheet would run a cell that starts like a formula.
        safe = ([f"'{c}" if c.startswith(tuple("=+-@")) else c for c in row] for row in rows)
        csv.writer(out, lineterminator="\n").writerows(safe)
        return out.getvalue()


def _tabs(rows: Iterable[Sequence[str]]) -> str:
    return "".join("\t".join(cell.replace("\t", " ") for cell in row) + "\n" for row in rows)


def pointed(translation: "Translation", pointer: "Pointer") -> "Translation":
    """The translation with vowels and dots on its words and its alternatives."""
    sentences = []
    for sentence in translation.sentences:
        words = pointer.point("\0".join(sentence.words)).split("\0") if sentence.words else []
        alternatives = tuple(map(pointer.point, sentence.alternatives))
        sentences.append(
            dataclasses.replace(
                sentence, text="".join(words), words=tuple(words), alternatives=alternatives
            )
        )
    return translation.of(translation.source, sentences)


def load_pointer(path: Path, language: str) -> "Pointer":
    """Learn from a pointed text in any format, and report the accuracy on held-out verses."""
    from targman.text.pointing import Pointer, held_out_accuracy

    lines = [segment.text for segment in read_segments(path, language)]
    pointer = Pointer(lines)
    if not pointer.size:
        raise UserError(f"{path}: has no vowels or dots to learn from; give a pointed text")
    accuracy, words = held_out_accuracy(lines)
    if words:
        progress.note(
            f"Pointing: {accuracy:.1%} of {words:,} held-out words of {path} exactly right"
        )
    return pointer
