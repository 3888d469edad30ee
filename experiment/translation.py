"""A translation with all that a reader needs to check it. `dataclasses.asdict` gives its JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice


@dataclass(frozen=True)
class Verse:
    """A training verse that resembles a sentence."""

    ref: str
    source: str
    target: str
    similarity: float  # 0 to 1


@dataclass(frozen=True)
class Sentence:
    """One unit of translation. Each word carries the space before it, so they join into a line."""

    source: str
    text: str
    source_words: tuple[str, ...] = ()  # normalised, as the model read them
    words: tuple[str, ...] = ()
    links: tuple[tuple[int, int], ...] = ()  # (source word, word)
    unknown: tuple[int, ...] = ()  # source words that the training text lacks
    confidence: float | None = None  # expected chrF, 0 to 1; None for a model with no fit
    word_confidence: tuple[float, ...] = ()  # chance that a reference has the word; may be empty
    doubtful: tuple[int, ...] = ()  # words to check first
    alternatives: tuple[str, ...] = ()
    similar: tuple[Verse, ...] = ()
    restored: tuple[tuple[str, str], ...] = ()  # damaged source words, and what was read instead


@dataclass(frozen=True)
class Translation:
    """One line, in as many sentences as it was split into. An empty line has none."""

    source: str
    text: str
    confidence: float | None
    sentences: tuple[Sentence, ...]

    @classmethod
    def of(cls, source: str, sentences: Sequence[Sentence]) -> "Translation":
        """Join sentences. Their confidences count in proportion to their lengths."""
        rated = [(s.confidence, len(s.source)) for s in sentences if s.confidence is not None]
        total = sum(size for _, size in rated)
        confidence = round(sum(value * size for value, size in rated) / total, 3) if total else None
        text = " ".join(sentence.text for sentence in sentences if sentence.text)
        return cls(source, text, confidence, tuple(sentences))

    def whole(self) -> Sentence:
        """The line as one sentence, its words numbered through."""
        source_words: list[str] = []
        words: list[str] = []
        links: list[tuple[int, int]] = []
        unknown: list[int] = []
        doubtful: list[int] = []
        for sentence in self.sentences:
            links += [(i + len(source_words), j + len(words)) for i, j in sentence.links]
            unknown += [i + len(source_words) for i in sentence.unknown]
            doubtful += [j + len(words) for j in sentence.doubtful]
            for line, more in ((source_words, sentence.source_words), (words, sentence.words)):
                line += [f" {w}" if line and not index else w for index, w in enumerate(more)]
        return Sentence(
            self.source,
            self.text,
            tuple(source_words),
            tuple(words),
            tuple(links),
            tuple(unknown),
            self.confidence,
            tuple(value for sentence in self.sentences for value in sentence.word_confidence),
            tuple(doubtful),
            self._alternatives(),
            self._similar(),
            tuple(change for sentence in self.sentences for change in sentence.restored),
        )

    def _alternatives(self) -> tuple[str, ...]:
        """The line with one sentence changed, taking each sentence's best alternative first."""
        texts = [sentence.text for sentence in self.sentences]
        count = max((len(sentence.alternatives) for sentence in self.sentences), default=0)
        changes = (
            " ".join([*texts[:index], sentence.alternatives[rank], *texts[index + 1 :]])
            for rank in range(count)
            for index, sentence in enumerate(self.sentences)
            if rank < len(sentence.alternatives)
        )
        return tuple(islice(changes, count))

    def _similar(self) -> tuple[Verse, ...]:
        count = max((len(sentence.similar) for sentence in self.sentences), default=0)
        verses = (verse for sentence in self.sentences for verse in sentence.similar)
        distinct: dict[str, Verse] = {}
        for verse in sorted(verses, key=lambda verse: -verse.similarity):
            distinct.setdefault(verse.ref, verse)
        return tuple(distinct.values())[:count]
