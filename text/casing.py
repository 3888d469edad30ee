"""Truecasing: a word loses the capital that it has only because it opens a sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from targman.text.tokens import is_word

_ENDS = frozenset(".!?")
_OPENERS = frozenset('“‘«":')
_MIN_EVIDENCE = 3


def _cues(tokens: Sequence[str]) -> list[str | None]:
    """For each word that may open a sentence, the mark before it ("" at the start of a line)."""
    cues: list[str | None] = []
    cue: str | None = ""
    for token in tokens:
        if is_word(token):
            cues.append(cue)
            cue = None
        else:
            cues.append(None)
            if token in _ENDS or (token in _OPENERS and cue is None):
                cue = token
    return cues


@dataclass(frozen=True)
class Casing:
    """The words that keep their capital everywhere, and the marks that a capital follows."""

    capitalised: tuple[str, ...]
    capital_after: tuple[str, ...]

    @classmethod
    def learn(cls, lines: Iterable[Sequence[str]]) -> "Casing":
        """Judge each word by how it is written inside sentences."""
        inside: Counter[str] = Counter()
        opening: Counter[tuple[str, str]] = Counter()
        for tokens in lines:
            for token, cue in zip(tokens, _cues(tokens), strict=True):
                if cue is None:
                    inside[token] += 1
                else:
                    opening[cue, token] += 1
        names = {word for word, count in inside.items() if count > inside[word.lower()]}
        votes: Counter[str] = Counter()
        for (cue, word), count in opening.items():
            if word not in names:
                votes[cue] += count * (word[0].isupper() - word[0].islower())
        # A word seen only at the start of sentences is more often a name than not.
        names |= {word for _, word in opening if word.istitle() and not inside[word.lower()]} - {
            word for (_, word), count in opening.items() if count >= _MIN_EVIDENCE
        }
        return cls(tuple(sorted(names)), tuple(sorted(c for c, n in votes.items() if n > 0)))

    def __post_init__(self) -> None:
        self.__dict__["_names"] = frozenset(self.capitalised)

    def lower_openings(self, tokens: Sequence[str]) -> list[str]:
        """The tokens without capitals that only mark the start of a sentence."""
        names = self.__dict__["_names"]
        return [
            token
            if cue is None or token in names or token[1:] != token[1:].lower()
            else token.lower()
            for token, cue in zip(tokens, _cues(tokens), strict=True)
        ]

    def capitalise_openings(self, tokens: Sequence[str]) -> list[str]:
        """The tokens with a capital wherever the training text usually has one."""
        return [
            token[0].title() + token[1:] if cue in self.capital_after else token
            for token, cue in zip(tokens, _cues(tokens), strict=True)
        ]
