import json

import pytest

from targman.corpus.lengths import length_fault
from targman.corpus.split import hold_out, split_by_books, split_by_ratio
from targman.corpus.table import Corpus, read_aligned, read_corpus, write_corpus
from targman.errors import UserError
from targman.files import read_lines


def numbered(size):
    columns = {code: [f"{code} {n}" for n in range(size)] for code in ("en", "fr")}
    return Corpus(columns, [f"{('MAT', 'MRK')[n % 2]} {n // 10 + 1}:{n % 10}" for n in range(size)])


def test_the_papers_sizes_and_nested_test_sets():
    corpus = numbered(38_847)
    large, small = split_by_ratio(corpus, 95), split_by_ratio(corpus, 70)
    assert [len(part) for part in large] == [35_905, 1000, 1942, 0]
    assert len(small.train) == 26_193
    assert set(large.test.refs) < set(small.test.refs)
    assert large.tune == small.tune


def test_duplicates_are_judged_on_normalised_text():
    corpus = Corpus(
        {"en": ["Go!", "go", "Water", "Waters", ""], "syr": ["ܐ", "ܒ", "ܡ̈ܝܐ.", "ܡܝܐ", "ܓ"]}
    )
    split = hold_out(corpus)
    assert split.train.columns["en"] == ["Go!", "Water"]
    assert [drop.reason for drop in split.dropped] == ["duplicate", "duplicate", "missing side"]


def test_hold_out_takes_a_tenth():
    assert [len(part) for part in hold_out(numbered(250))] == [225, 25, 0, 0]


def test_a_repeat_of_a_test_verse_leaves_the_training_set():
    corpus = numbered(60)
    corpus.columns["fr"][0] = corpus.columns["fr"][59]
    split = split_by_books(corpus, ["Mark"], ["MAT 5-6"])
    assert [len(part) for part in split] == [19, 10, 30, 1]
    assert split.dropped[0].ref == "MAT 1:0"


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (lambda: split_by_ratio(numbered(5), 95), "none to test on"),
        (lambda: split_by_ratio(numbered(50), 100), "percentage"),
        (lambda: split_by_books(numbered(9), ["GAL"]), "no verse of 'GAL'; the books are MAT, MRK"),
        (lambda: split_by_books(numbered(9), ["MAT", "MRK"]), "nothing to train on"),
        (lambda: split_by_books(Corpus({"en": ["a"]}), ["MAT"]), "needs a ref column"),
    ],
)
def test_impossible_splits(split, message):
    with pytest.raises(UserError, match=message):
        split()


@pytest.mark.parametrize("suffix", ["tsv", "tmx"])
def test_a_corpus_reads_back(tmp_path, suffix):
    columns = {"cop": ["ⲁ", "<&>"], "fr.segond": ['"Va', ""], "fr.darby": ["b", 'c"']}
    corpus = Corpus(columns, ["MRK 1:1", "MRK 1:2"])
    write_corpus(tmp_path / f"c.{suffix}", corpus)
    read = read_corpus(tmp_path / f"c.{suffix}")
    assert read == corpus
    assert read.fingerprint() == corpus.fingerprint() != corpus.select([1, 0]).fingerprint()
    assert list(read.texts("FRA")) == ["segond", "darby"]
    assert list(read.texts("fr.darby")) == ["darby"]


def test_a_column_of_notes_is_not_a_language(tmp_path):
    (tmp_path / "c.csv").write_text("Status,English,FR\nok,a,b\nok,c,d\n")
    assert hold_out(read_corpus(tmp_path / "c.csv")).train.languages == ["en", "fr"]


def test_line_aligned_files(tmp_path):
    for name, text in {"a": "a\n\nc\n\n", "b": "x\ny\nz", "c": "x\ny\n"}.items():
        (tmp_path / name).write_text(text)
    corpus = read_aligned([("en", tmp_path / "a"), ("fr", tmp_path / "b")])
    assert corpus.columns == {"en": ["a", "", "c"], "fr": ["x", "y", "z"]}
    with pytest.raises(UserError, match=r"b has 3, .*c has 2"):
        read_aligned([("en", tmp_path / "b"), ("fr", tmp_path / "c")])


def test_lengths_are_filtered_as_moses_filters_them(shared):
    folder = shared / "moses-truth" / "pipeline-fr-en"

    def pairs(stage):
        sides = (read_lines(folder / f"train-data-{stage}.{code}") for code in ("fr", "en"))
        return [tuple(" ".join(line.split()) for line in pair) for pair in zip(*sides, strict=True)]

    kept = [pair for pair in pairs("token") if not length_fault(*pair, longest=50)]
    assert kept == pairs("clean")
    assert len(kept) == 765


def test_split_and_stats_commands(cli, tmp_path):
    write_corpus(tmp_path / "c.tsv", numbered(200))
    result = cli("corpus", "split", tmp_path / "c.tsv", "--ratio", 90, "-o", tmp_path / "s")
    assert result.stdout == "train 160, tune 20, test 20, dropped 0\n"
    report = json.loads(cli("corpus", "stats", tmp_path / "s", "--json").stdout)
    assert report["columns"][-1]["unknown_words"] == 50
    assert not any(overlap["texts"] or overlap["refs"] for overlap in report["overlaps"])
    leaky = cli("corpus", "stats", tmp_path / "c.tsv", tmp_path / "s" / "test.tsv").stdout
    assert leaky.splitlines()[-1].split() == ["test", "c", "20", "20"]
    assert cli("corpus", "split", tmp_path / "s/train.tsv", "-o", tmp_path / "s").exit_code == 1
