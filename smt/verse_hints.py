"""The translations of the nearest training verses, as hints for the decoder."""

from collections.abc import Sequence

import numpy as np

from targman.smt.bitext import Bitext
from targman.smt.hints import Hint
from targman.smt.kernels import Array
from targman.text.neighbours import Neighbours

WHOLE, SUPPORTED, KINDS = 0, 1, 2
_NO_WORD = -2


def verse_hints(
    neighbours: Neighbours, count: int, text: Bitext, tokens: Sequence[str], words: Array
) -> list[Hint]:
    """Each near verse whole, and again with only the words whose source the input has too."""
    verses, cosines = neighbours.nearest(tokens, count)
    shares = cosines**3 / (cosines**3).sum()
    present = set(words.tolist())
    hints = []
    for verse, cosine, share in zip(
        verses.tolist(), cosines.tolist(), shares.tolist(), strict=True
    ):
        first, last = text.target.starts[verse : verse + 2]
        target, cuts = text.target.values[first:last], text.links.starts[first : last + 1]
        linked = text.source.values[text.links.values[cuts[0] : cuts[-1]]].tolist()
        absent = np.cumsum([0] + [word not in present for word in linked])[cuts - cuts[0]]
        supported = np.where(absent[1:] > absent[:-1], _NO_WORD, target)
        hints.append(Hint(target.tolist(), WHOLE, 2 * share * cosine**2))
        hints.append(Hint(supported.tolist(), SUPPORTED, share * cosine**0.5))
    return hints
