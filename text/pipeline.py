"""One side's way from readable text to an engine's tokens, and back."""

import dataclasses
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from targman.files import read_json, write_json
from targman.settings import bounded
from targman.text.affixes import Affixes, induce_affixes
from targman.text.boundaries import Boundaries, Example
from targman.text.casing import Casing
from targman.text.merges import learn_merges
from targman.text.profile import get_profile
from targman.text.spacing import Spacing
from targman.text.subwords import BytePairs, join_pieces
from targman.text.tokens import is_word, moses_splitter, split_tokens, straighten

_CACHED_WORDS = 1 << 18
_SPLITTERS: dict[str, type] = {"affixes": Affixes, "boundaries": Boundaries}
_SPLIT_APOSTROPHE = re.compile(r"(?<=\w)' | '(?=\w)")


@dataclass(frozen=True)
class TextSettings:
    """A recipe's `[source]` or `[target]` table: how far that side's text is prepared."""

    romanize: bool = False
    # "none" leaves normalised text as it is, for a model that brings its own tokenizer.
    tokenize: Literal["words", "moses", "none"] = "words"
    case: Literal["true", "lower", "keep"] = "true"
    segment: Literal["bpe", "affixes", "examples", "none"] = "bpe"
    merges: int = bounded(10_000, 0)
    # For "affixes". Left out, they are the language's own, or else are found in the text.
    prefixes: tuple[str, ...] | None = None
    suffixes: tuple[str, ...] | None = None
    examples: str = ""  # for "examples": a path or a catalogued text, with groups split into words
    # Without joiners a source reads the same whether or not its pieces were written apart.
    joiners: bool = True
    dropout: float = bounded(0.0, 0, 1)  # subword dropout in training, drawn each epoch


class Words(NamedTuple):
    """A line as an engine sees it and as a reader does."""

    pieces: list[str]  # the engine's tokens
    words: list[str]  # words and punctuation as written, each with any space before it
    owners: list[int]  # the index in `words` of each piece

    @property
    def text(self) -> str:
        """The readable line."""
        return "".join(self.words)


class Pipeline:
    """Normalises, tokenises, cases and segments one language, as learnt from training text."""

    def __init__(
        self,
        language: str,
        settings: TextSettings,
        spacing: Spacing,
        casing: Casing,
        merges: Sequence[str] = (),
        splitter: Affixes | Boundaries | None = None,
    ) -> None:
        self.language, self.settings = language, settings
        self.profile = get_profile(language)
        self._spacing, self._casing, self._merges = spacing, casing, merges
        self._byte_pairs, self._splitter = BytePairs(merges), splitter
        self._pieces = lru_cache(_CACHED_WORDS)(lambda word: " ".join(self._split(word)))

    @classmethod
    def learn(
        cls,
        language: str,
        settings: TextSettings,
        lines: Sequence[str],
        examples: Sequence[Example] = (),
    ) -> "Pipeline":
        """Learn spacing, casing and subwords from raw training lines, or subwords from examples."""
        plain = cls(language, settings, Spacing({}, {}), Casing((), ()))
        if settings.tokenize == "none":
            return plain
        normal = [plain.normalize(line) for line in lines]
        tokens = [plain._tokenize(line) for line in normal]
        if settings.case == "true":
            plain._casing = Casing.learn(tokens)
        counts = Counter(word for line in tokens for word in plain._case(line))
        merges = learn_merges(counts, settings.merges) if settings.segment == "bpe" else []
        affixes = plain._learn_affixes(counts) if settings.segment == "affixes" else None
        splitter = Boundaries.learn(examples) if settings.segment == "examples" else affixes
        return cls(language, settings, Spacing.learn(normal), plain._casing, merges, splitter)

    def _learn_affixes(self, counts: Counter[str]) -> Affixes | None:
        def first_given(*choices: Sequence[str] | None, suffixes: bool) -> Sequence[str]:
            given = [choice for choice in choices if choice is not None]
            return [*filter(None, given[0])] if given else induce_affixes(counts, suffixes=suffixes)

        prefixes = first_given(self.settings.prefixes, self.profile.prefixes, suffixes=False)
        suffixes = first_given(self.settings.suffixes, self.profile.suffixes, suffixes=True)
        words = {word: count for word, count in counts.items() if is_word(word)}
        return Affixes.learn(words, prefixes, suffixes) if prefixes or suffixes else None

    @classmethod
    def load(cls, path: Path) -> "Pipeline":
        """Open a file that `save` wrote."""
        state = read_json(path)
        splitters = (kind(**state[name]) for name, kind in _SPLITTERS.items() if state.get(name))
        return cls(
            state["language"],
            TextSettings(**state["settings"]),
            Spacing(**state["spacing"]),
            Casing(**state["casing"]),
            state["merges"],
            next(splitters, None),
        )

    def save(self, path: Path) -> None:
        """Write everything learnt as one JSON file."""
        state: dict[str, object] = {
            "language": self.language,
            "settings": dataclasses.asdict(self.settings),
            "spacing": dataclasses.asdict(self._spacing),
            "casing": dataclasses.asdict(self._casing),
            "merges": self._merges,
        }
        for name, kind in _SPLITTERS.items():
            state[name] = vars(self._splitter) if isinstance(self._splitter, kind) else None
        write_json(path, state)

    def normalize(self, line: str) -> str:
        """The line in its language's normal form, romanised if the recipe says so."""
        line = self.profile.normalize(line)
        if self.settings.romanize:
            from targman.text.romanize import romanize

            return romanize(line, self.profile.code)
        return line

    def prepare(self, line: str, dropout: random.Random | None = None) -> str:
        """A raw line as the engine's tokens. `dropout` draws subword dropout."""
        line = self.normalize(line)
        if self.settings.tokenize == "none":
            return line
        words = self._case(self._tokenize(line))
        if dropout and self.settings.dropout:
            return " ".join(piece for word in words for piece in self._split(word, dropout))
        return " ".join(map(self._pieces, words))

    def analyze(self, line: str) -> Words:
        """A raw line's tokens, each traced to its word in the normalised line."""
        pieces = self.prepare(line).split()
        rest = self.normalize(line)
        if self.settings.tokenize == "none":
            return _unsegmented(pieces)
        words = []
        tokens = self._tokenize(rest)
        for token in tokens:
            end = len(token) + rest.startswith(" ")
            words.append(rest[:end])
            rest = rest[end:]
        sizes = (self._pieces(word).count(" ") + 1 for word in self._case(tokens))
        return Words(pieces, words, [word for word, size in enumerate(sizes) for _ in range(size)])

    def compose(self, prepared: str) -> Words:
        """An engine's output as readable words: subwords joined, cased and spaced."""
        pieces = prepared.split()
        if self.settings.tokenize == "none":
            return _unsegmented(pieces)
        words, owners = join_pieces(pieces)
        return Words(pieces, self._spacing.spaced(self._casing.capitalise_openings(words)), owners)

    def restore(self, prepared: str) -> str:
        """An engine's output as a readable line."""
        return self.compose(prepared).text

    def words(self, prepared: str) -> str:
        """Prepared text as space-separated words, which is what tuning counts BLEU on."""
        if self.settings.tokenize == "none":
            words = split_tokens(straighten(prepared), self.profile)
        else:
            words = join_pieces(prepared.split())[0]
        return _SPLIT_APOSTROPHE.sub("'", " ".join(words))  # the scorer keeps l'homme whole

    def _tokenize(self, line: str) -> list[str]:
        if self.settings.tokenize == "moses":
            return moses_splitter(self.profile.code)(straighten(line))
        return split_tokens(straighten(line), self.profile)

    def _case(self, tokens: list[str]) -> list[str]:
        if self.settings.case == "true":
            return self._casing.lower_openings(tokens)
        return [token.lower() for token in tokens] if self.settings.case == "lower" else tokens

    def _split(self, word: str, dropout: random.Random | None = None) -> list[str]:
        if self.settings.segment == "bpe":
            pieces = self._byte_pairs.split(word, dropout, self.settings.dropout)
        else:
            pieces = self._splitter.split(word) if self._splitter else [word]
        return pieces if self.settings.joiners else [join_pieces([p])[0][0] for p in pieces]


def _unsegmented(pieces: list[str]) -> Words:
    words = [f" {piece}" if index else piece for index, piece in enumerate(pieces)]
    return Words(pieces, words, list(range(len(pieces))))
