"""How well alignment finds faults that are planted in clean books.

One side of each corpus gets a fault in a third of its chapters, and is then renumbered as a
careless edition would be. A fault is handled when no wrong pair remains in its chapter.
"""

import random
import sys
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from rig import SHARED

from targman.corpus.align.pairing import align
from targman.corpus.align.pieces import prepare
from targman.corpus.readers import read_verses
from targman.corpus.verses import Ref, Verse

SOURCES = SHARED / "sources"
CASES = [
    ("New Testament", "en", "web.zip", "syr", "peshitta-nt", None),
    ("New Testament", "cop", "CopSahidica.zip", "fr", "FreJND.zip", None),
    ("Luke alone", "en", "web.zip", "syr", "peshitta-nt", "LUK"),
    ("Luke alone", "cop", "CopSahidica.zip", "fr", "FreJND.zip", "LUK"),
    ("James alone", "en", "web.zip", "syr", "peshitta-nt", "JAS"),
]

Piece = tuple[str, list[int]]  # a text, and the verses that it came from


class Outcome(NamedTuple):
    """Counts for one corpus."""

    verses: int
    faults: int = 0
    handled: int = 0
    misnumbered: int = 0  # verses that their refs alone would pair wrongly
    repaired: int = 0
    still_wrong: int = 0
    lost: int = 0  # of the other verses


def plant(chapter: list[Piece], rng: random.Random) -> None:
    """Merge two verses, split one, lose one, or put a stray one in."""
    at = rng.randrange(len(chapter) - 2)
    (text, origin), (next_text, next_origin) = chapter[at : at + 2]
    words = text.split()
    fault = rng.choice(["merge", "split", "loss", "stray"])
    if fault == "split" and len(words) > 5:
        cut = round(len(words) * rng.uniform(0.3, 0.7))
        chapter[at : at + 1] = [(" ".join(words[:cut]), origin), (" ".join(words[cut:]), origin)]
    elif fault == "loss":
        del chapter[at]
    elif fault == "stray":
        far = max(chapter, key=lambda piece: abs(piece[1][0] - origin[0]))
        chapter.insert(at, (far[0], [-1]))
    else:
        chapter[at : at + 2] = [(f"{text} {next_text}", origin + next_origin)]


def measure(
    first: list[Verse], second: list[Verse], languages: tuple[str, str], seed: int
) -> Outcome:
    """Plant faults in `second`, align, and compare with the truth."""
    rng = random.Random(seed)
    partners = dict(second)
    first = [verse for verse in first if verse.ref in partners]
    damaged: list[Verse] = []
    origins: list[list[int]] = []
    faulty = set()
    for place, group in groupby(range(len(first)), key=lambda n: first[n].ref[:2]):
        chapter = [(partners[first[n].ref], [n]) for n in group]
        numbers = [first[n].ref.verse for _, (n,) in chapter]
        if len(chapter) > 5 and rng.random() < 1 / 3:
            plant(chapter, rng)
            faulty.add(place)
        for number, (text, origin) in zip([*numbers, numbers[-1] + 1], chapter, strict=False):
            damaged.append(Verse(Ref(*place, number), text))
            origins.append(origin)

    parts = defaultdict(set)
    for piece, origin in enumerate(origins):
        for verse in origin:
            parts[verse].add(piece)

    def is_right(ones: tuple[int, ...], twos: tuple[int, ...]) -> bool:
        whole = set(twos) == {piece for verse in ones for piece in parts[verse]}
        return whole and set(ones) == {verse for piece in twos for verse in origins[piece]}

    places = {ref: piece for piece, (ref, _) in enumerate(damaged)}
    good = {
        n for n, (ref, _) in enumerate(first) if ref in places and is_right((n,), (places[ref],))
    }
    links = align(prepare(first, languages[0]), prepare(damaged, languages[1]))
    kept = [link.pair for link in links if link.kept]
    right = {verse for pair in kept if is_right(*pair) for verse in pair.first}
    wrong = {verse for pair in kept if not is_right(*pair) for verse in pair.first}
    unhandled = faulty & {first[verse].ref[:2] for verse in wrong}
    return Outcome(
        len(first),
        faults=len(faulty),
        handled=len(faulty - unhandled),
        misnumbered=len(first) - len(good),
        repaired=len(right - good),
        still_wrong=len(wrong - good),
        lost=len(good - right),
    )


def row(name: str, outcomes: list[Outcome]) -> str:
    """One line of the table, for the sum of several plantings."""
    total = Outcome(*map(sum, zip(*outcomes, strict=True)))
    bad = total.misnumbered
    cells = [
        f"{outcomes[0].verses:,}",
        f"{total.handled} of {total.faults} ({total.handled / total.faults:.1%})",
        f"{bad:,}",
        f"{total.repaired / bad:.1%}",
        f"{(bad - total.repaired - total.still_wrong) / bad:.1%}",
        f"{total.still_wrong / bad:.1%}",
        f"{total.lost / (total.verses - bad):.2%}",
    ]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    """Print the table. The argument is the number of plantings for each corpus."""
    plantings = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    print("| Corpus | Verses | Faults handled | Misnumbered verses | Repaired | Dropped ", end="")
    print("| Still wrong | Good pairs lost |\n|---|---|---|---|---|---|---|---|")
    for name, one, one_file, two, two_file, book in CASES:
        texts = (
            read_verses(SOURCES / one_file, one, book),
            read_verses(SOURCES / two_file, two, book),
        )
        seeds = range(plantings * (3 if book else 1))
        print(row(f"{name}, {one}-{two}", [measure(*texts, (one, two), seed) for seed in seeds]))


if __name__ == "__main__":
    main()
