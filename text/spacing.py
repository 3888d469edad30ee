"""Detokenising: where a text puts spaces around its punctuation, learnt from that text."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from targman.text.tokens import is_word

_CLOSING = ".,;:!?%…،؛؟·"


@dataclass(frozen=True)
class Spacing:
    """For each mark seen in training, whether it touches the word before and the word after."""

    touches_before: dict[str, bool]
    touches_after: dict[str, bool]
    apostrophe: str = "'"

    @classmethod
    def learn(cls, lines: Iterable[str]) -> "Spacing":
        """Take the majority habit for each punctuation mark."""
        before: Counter[str] = Counter()
        after: Counter[str] = Counter()
        apostrophes: Counter[str] = Counter("'")
        for chunk, count in Counter(word for line in lines for word in line.split()).items():
            for index, mark in enumerate(chunk):
                if unicodedata.category(mark)[0] not in "PS":
                    continue
                left, right = chunk[:index][-1:], chunk[index + 1 : index + 2]
                if mark in "'’-" and left.isalpha() and right.isalpha():
                    apostrophes[mark] += count * (mark != "-")
                    continue
                before[mark] += count * (-1 if not left else left.isalnum())
                after[mark] += count * (-1 if not right else right.isalnum())
        return cls(
            {mark: votes > 0 for mark, votes in sorted(before.items()) if votes},
            {mark: votes > 0 for mark, votes in sorted(after.items()) if votes},
            apostrophes.most_common(1)[0][0],
        )

    def spaced(self, tokens: Sequence[str]) -> list[str]:
        """Each token as it is written, with the space before it if it has one."""
        written = []
        attach = True
        in_quotes = False
        for token in tokens:
            if is_word(token):
                before, after = token[0] == "'", token[-1] == "'"
                token = token.replace("'", self.apostrophe)
            elif token == '"':
                before, after = in_quotes, not in_quotes
                in_quotes = not in_quotes
            else:
                mark, kind = token[0], unicodedata.category(token[0])
                before = self.touches_before.get(mark, mark in _CLOSING or kind in ("Pe", "Pf"))
                after = self.touches_after.get(mark, kind in ("Ps", "Pi"))
            written.append(token if attach or before else f" {token}")
            attach = after
        return written
