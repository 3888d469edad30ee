"""Finding pairs of names in aligned text, to learn transliteration from."""

from collections.abc import Sequence

import numpy as np

from targman.smt.agreement import link_posteriors
from targman.smt.bitext import Bitext, Vocabulary, encode, row_numbers
from targman.smt.unknown import letters_of

_RARE = 100  # a name's count at most
_FEWEST = 30
_ROUNDS = 4


def name_pairs(
    text: Bitext, sources: Sequence[str], targets: Sequence[str]
) -> list[tuple[str, str]]:
    """Linked rare words whose letters correspond, as lines of letters. Too few count as none."""
    f, e = text.source.values[text.links.values], text.target.values[row_numbers(text.links)]
    rare = (np.bincount(text.source.values)[f] <= _RARE) & (
        np.bincount(text.target.values)[e] <= _RARE
    )
    linked = (
        (sources[a], targets[b])
        for a, b in dict.fromkeys(zip(f[rare].tolist(), e[rare].tolist(), strict=True))
    )
    words = [pair for pair in linked if all(word.isalpha() and 2 < len(word) < 30 for word in pair)]
    capitalised = [pair for pair in words if any(word.istitle() for word in pair)]
    # Most capitalised pairs are names already. Without capitals, far more must be weeded out.
    words, share = (capitalised, 0.9) if len(capitalised) >= 2 * _FEWEST else (words, 0.6)
    pairs = [(letters_of(source), letters_of(target)) for source, target in words]
    for _ in range(_ROUNDS):
        if len(pairs) * share < _FEWEST:
            break
        pairs = _most_alike(pairs, int(len(pairs) * share))
    return pairs if len(words) >= 2 * _FEWEST else []


def _most_alike(pairs: list[tuple[str, str]], count: int) -> list[tuple[str, str]]:
    """The pairs in which both directions of a letter alignment agree on the most letters."""
    source, target = (encode(side, Vocabulary()) for side in zip(*pairs, strict=True))
    positions, _, posteriors = link_posteriors(source, target)
    agreed = np.bincount(row_numbers(source)[positions], posteriors**2, len(pairs))
    likeness = (agreed - 2) / (np.diff(source.starts) + np.diff(target.starts) - 4)
    return [pairs[row] for row in np.sort(np.argsort(-likeness, kind="stable")[:count])]
