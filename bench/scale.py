"""Time and memory of each command on a Bible and on ten times that: scale.py [COPIES ...].

The larger corpus is synthetic. Each further copy of the benchmark's training verses renames a third
of the words outside the commonest 200, so the vocabulary and the tables keep growing.
"""

import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from rig import BENCHMARKS, TARGMAN, timed

from targman.corpus.table import read_corpus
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


def measure(folder: Path, copies: int) -> list[list[str]]:
    texts = read_corpus(DATA / "train.tsv").columns
    english, syriac = (grown(texts[language], language, copies) for language in LETTERS)
    corpus, text, other = folder / "corpus.tsv", folder / "syr.txt", folder / "other.txt"
    write_table(corpus, LETTERS, zip(english, syriac, strict=True))
    write_lines(text, syriac)
    write_lines(other, [line.partition(" ")[2] for line in syriac])
    training = ["--src=en", "--tgt=syr", "--train", corpus, "--tune", DATA / "tune.tsv", "-o"]
    commands: dict[str, list[str | Path]] = {
        "corpus split": ["corpus", "split", corpus, "-o", folder / "split"],
        "corpus stats": ["corpus", "stats", folder / "split"],
        "score": ["score", "--lang=syr", "--hyp", other, "--ref", text],
        "train model5": ["train", "model5", *training, folder / "model5"],
        "train smt-best": ["train", "smt-best", *training, folder / "smt-best"],
    }
    rows = []
    for name, command in commands.items():
        cost = timed([*TARGMAN, *command])
        figures = f"{len(english):,} {cost.wall:.1f} {cost.cpu:.1f} {cost.megabytes:,}"
        rows.append([f"`{name}`", *figures.split()])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    return rows


if __name__ == "__main__":
    rows = []
    for copies in map(int, sys.argv[1:] or (1, 11)):
        with tempfile.TemporaryDirectory() as scratch:
            rows += measure(Path(scratch), copies)
    header = "Command", "Pairs", "Seconds", "CPU seconds", "Peak MiB"
    print(Table(header, sorted(rows, key=lambda row: row[0])).render("markdown"))
