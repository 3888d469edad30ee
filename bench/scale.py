"""Each command's cost on a Bible and on ten times that: scale.py [COPIES ...] [WORD ...].

The larger corpus is synthetic. Each further copy of the benchmark's training verses renames a third
of the words outside the commonest 200, so the vocabulary and the tables keep growing.
Words pick the commands whose names hold them.
"""

import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from rig import BENCHMARKS, TARGMAN, timed

from targman.corpus.table import read_corpus
from targman.corpus.verses import Ref
from targman.eval.tables import Table
from targman.files import write_lines
from targman.tables import write_table

DATA = BENCHMARKS / "en-syr"
LETTERS = {"en": "bdfgkmpvxz", "syr": "ܓܙܚܛܣܥܦܨܩܫ"}
COMMON_WORDS = 200


def grown(lines: list[str], language: str, copies: int) -> list[str]:
    counts = Counter(word for line in lines for word in line.split())
    rare = [word for word, _ in counts.most_common()[COMMON_WORDS:]]
    result = list(lines)
    for copy in range(copies - 1):
        letter = LETTERS[language][copy % 10] * (1 + copy // 10)
        chosen = (word for word in rare if zlib.crc32(f"{copy}{word}".encode()) % 3 == 0)
        names = {word: word[:2] + letter + word[2:] for word in chosen}
        result += [" ".join(names.get(word, word) for word in line.split()) for line in lines]
    return result


def write_bible(path: Path, language: str, refs: list[str], lines: list[str]) -> str:
    """One side as verses in order. Each copy follows the last as further chapters."""
    own = list(map(Ref.parse, refs))
    ends = {ref.book: ref.chapter for ref in sorted(own)}
    moved = (
        ref._replace(chapter=ref.chapter + copy * ends[ref.book])
        for copy in range(len(lines) // len(refs))
        for ref in own
    )
    verses = sorted(zip(moved, lines, strict=True))
    write_table(path, ("ref", language), ((str(ref), line) for ref, line in verses))
    return f"{language}={path}"


def measure(folder: Path, copies: int, words: list[str]) -> list[list[str]]:
    train = read_corpus(DATA / "train.tsv")
    english, syriac = (grown(train.columns[language], language, copies) for language in LETTERS)
    bibles = [
        write_bible(folder / f"{language}.tsv", language, train.refs, lines)
        for language, lines in zip(LETTERS, (english, syriac), strict=True)
    ]
    corpus, text, other = folder / "corpus.tsv", folder / "syr.txt", folder / "other.txt"
    write_table(corpus, LETTERS, zip(english, syriac, strict=True))
    write_lines(text, syriac)
    write_lines(other, [line.partition(" ")[2] for line in syriac])
    write_lines(folder / "third.txt", [line.rpartition(" ")[0] for line in syriac])
    brief = "--set=settings.updates=20", "--set=settings.validations=1", "--set=confidence_lines=0"
    training = ["--src=en", "--tgt=syr", "--train", corpus, "--tune", DATA / "tune.tsv", "-o"]
    commands: dict[str, list[str | Path]] = {
        "corpus build": ["corpus", "build", *bibles, "-o", folder / "built.tsv"],
        "corpus split": ["corpus", "split", corpus, "-o", folder / "split"],
        "corpus stats": ["corpus", "stats", folder / "split"],
        "score": ["score", "--lang=syr", "--hyp", other, "--ref", text],
        "compare": ["compare", "--tgt=syr", "--test", corpus, other, folder / "third.txt"],
        "train nmt": ["train", "nmt", *brief, *training, folder / "nmt"],
        "train model5": ["train", "model5", *training, folder / "model5"],
        "train smt-best": ["train", "smt-best", *training, folder / "smt-best"],
    }
    rows = []
    for name, command in commands.items():
        if words and not any(word in name for word in words):
            continue
        cost = timed([*TARGMAN, *command])
        figures = f"{len(english):,} {cost.wall:.1f} {cost.cpu:.1f} {cost.megabytes:,}"
        rows.append([f"`{name}`", *figures.split()])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    return rows


if __name__ == "__main__":
    rows, words = [], [word for word in sys.argv[1:] if not word.isdecimal()]
    for copies in [int(word) for word in sys.argv[1:] if word.isdecimal()] or (1, 11):
        with tempfile.TemporaryDirectory() as scratch:
            rows += measure(Path(scratch), copies, words)
    header = "Command", "Pairs", "Seconds", "CPU seconds", "Peak MiB"
    print(Table(header, sorted(rows, key=lambda row: row[0])).render("markdown"))
