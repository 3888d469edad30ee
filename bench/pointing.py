"""Words pointed exactly right in held-out verses, beside two simple rules."""

from collections import Counter, defaultdict

import regex
from rig import SHARED

from targman.eval.tables import Table
from targman.experiment.documents import read_segments
from targman.text.pointing import Pointer
from targman.text.profile import tidy

SOURCES = SHARED / "sources"
TEXTS = {"Urmia 1893 (vowels)": "urmia-1893.tsv", "Peshitta Old Testament (dots)": "peshitta-ot"}
SEYAME = "\u0308"
HEADER = ("Text", "Words", "Left bare", "Commonest form", "targman", "Unseen words", "Plural mark")


def bare(text: str) -> str:
    return regex.sub(r"\p{M}", "", text)


def measure(title: str, name: str) -> list[str]:
    """Every tenth distinct verse is held out."""
    texts = dict.fromkeys(tidy(text) for _, text in read_segments(SOURCES / name, "syr"))
    verses = [regex.findall(r"(?:\p{L}\p{M}*)+", text) for text in texts]
    learnt = [words for number, words in enumerate(verses, 1) if number % 10]
    pointer, forms = Pointer(map(" ".join, learnt)), defaultdict(Counter)
    for word in (word for words in learnt for word in words):
        forms[bare(word)][word] += 1
    commonest = {word: counts.most_common(1)[0][0] for word, counts in forms.items()}
    pairs = [
        pair
        for words in verses[9::10]
        for pair in zip(words, pointer.point(bare(" ".join(words))).split(), strict=True)
    ]
    outcomes = (
        [truth == bare(truth) for truth, _ in pairs],
        [truth == commonest.get(bare(truth), bare(truth)) for truth, _ in pairs],
        [truth == guess for truth, guess in pairs],
        [truth == guess for truth, guess in pairs if bare(truth) not in forms],
        [(SEYAME in truth) == (SEYAME in guess) for truth, guess in pairs],
    )
    return [title, f"{len(pairs):,}", *(f"{sum(right) / len(right):.1%}" for right in outcomes)]


if __name__ == "__main__":
    print(Table(HEADER, [measure(*text) for text in TEXTS.items()]).render("markdown"))
