"""A synthetic book in two made-up languages, word for word."""

import random

from targman.corpus.verses import Ref, Verse


def parallel_book(book="GEN", chapters=12, verses=20, seed=1):
    rng = random.Random(seed)

    def word(letters):
        return "".join(rng.choices(letters, k=rng.randint(3, 7)))

    lexicon = [(word("abcdefghiklmnop"), word("αβγδεζηθικλμν")) for _ in range(150)]
    weights = [1 / (rank + 5) for rank in range(len(lexicon))]
    first, second = [], []
    for chapter in range(1, chapters + 1):
        for verse in range(1, verses + 1):
            words = rng.choices(lexicon, weights, k=rng.randint(6, 20))
            for side, texts in zip((first, second), zip(*words, strict=True), strict=True):
                side.append(Verse(Ref(book, chapter, verse), " ".join(texts)))
    return first, second


def renumbered(verses):
    """Each chapter numbered from 1 again, as if nothing had been lost or added."""
    result = []
    for ref, text in verses:
        same = result and result[-1].ref.chapter == ref.chapter
        result.append(Verse(ref._replace(verse=result[-1].ref.verse + 1 if same else 1), text))
    return result
