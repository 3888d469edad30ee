import json
import shutil
from pathlib import Path

import pytest
import toy_corpus

from targman import Translator
from targman.experiment.model import Manifest, find_seen
from targman.experiment.preparation import Bitext

RUN = ("run", "toy.toml", "--corpus", "corpus.tsv")
SPLIT = Path("work/corpus-en-syr/split-95")


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_a_model_is_movable_and_leaves_nothing_unfinished(train, here):
    assert train().exit_code == 0
    assert not Path("model.unfinished").exists()
    shutil.move("model", "elsewhere")
    assert Translator.load("elsewhere").translate(["King house."])[0].startswith("ܡܠܟܐ ܒܝܬܐ")
    files = [path for path in Path("elsewhere").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".npy", ".tsv"}
    assert not any(str(here).encode() in path.read_bytes() for path in files)


def test_the_manifest_describes_the_training(train):
    train("--credit", "Mine. Licence: CC0.")
    manifest = Manifest.read(Path("model"))
    assert (manifest.format, manifest.source, manifest.target) == (1, "en", "syr")
    assert (manifest.data["pairs"], manifest.data["tuning_verses"]) == (108, 12)
    assert manifest.recipe["settings"] == {"base": "", "updates": 1, "neural": False}
    assert manifest.credits == ("Mine. Licence: CC0.",)
    assert manifest.libraries.keys() >= {"targman", "numpy"}


def test_seen_verses_are_found_whatever_their_case_and_punctuation(train):
    train()
    seen = toy_corpus.corpus_text().split("\n")[1].split("\t")[1]
    sources = ["never seen", f"“{seen.upper()}!”", ""]
    assert find_seen(Path("model"), Bitext("en", "syr", [], sources, {})) == [1]


def test_a_seen_verse_is_found_under_another_edition_of_its_source(train):
    train()
    ref, *_, target = toy_corpus.corpus_text().split("\n")[1].split("\t")
    versions = {"syr.a": ["", "", ""], "syr.b": [target, target, ""]}
    text = Bitext("en", "syr", ["REV 22:21", ref, ref], ["never seen"] * 3, versions)
    assert find_seen(Path("model"), text) == [1]


@pytest.mark.parametrize("files", [("a.en", "a.syr"), ("a.syr", "a.en")])
def test_an_empty_line_drops_one_pair_and_shifts_none(train, toy, files):
    write("a.en", "a\n\nc\n"), write("a.syr", "x\ny\nz\n")
    result = train(corpus=files)
    assert toy.trained_on[0].train[:2] == (["a", "c"], ["x", "z"])
    assert "1 (missing side)" in result.stderr
    assert Translator.load("model").translate(["a", "", "c"]) == ["x", "", "z"]


def test_unusable_data_gets_one_line(train):
    for corpus, message in [
        ((write("a", "a\nb\n"), write("b", "x\n")), "same number of lines"),
        ((write("empty.tsv", ""),), "empty"),
        ((write("bare.tsv", "en\tsyr\n"),), "no pairs"),
        ((write("other.tsv", "en\tde\na\tb\n"),), "no column for 'syr'"),
    ]:
        result = train(corpus=corpus)
        assert result.exit_code == 1
        assert message in result.stderr.splitlines()[-1]
    assert not Path("model").exists()


def test_limits_filter_the_training_set_alone(train, toy):
    tune = write("tune.tsv", "en\tsyr\nsea sea sea sea sea sea\tܝܡܐ\n")
    train("--set", "max_length=4", "--tune", tune)
    data = toy.trained_on[0]
    assert max(len(line.split()) for line in data.train.sources) == 4
    assert data.tune_sources == ["sea sea sea sea sea sea"]
    dropped = Path("model/dropped.tsv").read_text().count("too long")
    assert dropped == 120 - len(data.train.sources) > 0


def test_held_out_verses_leave_the_training_set(train, toy):
    lines = toy_corpus.corpus_text().split("\n")
    tune, test = ("\n".join([lines[0], *part]) for part in (lines[1:6], lines[6:9]))
    result = train("--tune", write("tune.tsv", tune), "--test", write("test.tsv", test))
    assert len(toy.trained_on[0].train.sources) == 112
    assert "on 3 verses" in result.stdout
    assert Manifest.read(Path("model")).scores["test"]["verses"] == 3


def test_versions_train_together_or_as_chosen(train, toy):
    corpus = [write("v.tsv", "en\tsyr.a\tsyr.b\nking\tܐ\tܒ\nsea\t\tܓ\n")]
    train("--set", "settings.neural=true", corpus=corpus)
    train("--set", 'versions=["a"]', "-o", "one", corpus=corpus)
    assert toy.trained_on[0].train == (["king", "king", "sea"], ["ܐ", "ܒ", "ܓ"], ["a", "b", "b"])
    assert toy.trained_on[1].train == (["king"], ["ܐ"], ["a"])
    translator = Translator.load("model")
    assert translator.versions == ("a", "b")
    [result] = translator.explain(["king"], similar=1, version="syr.b")
    assert result.sentences[0].similar[0].target == "ܒ"


def test_dropout_is_redrawn_each_epoch_from_the_seed(train, toy):
    train("--set", "source.segment=bpe", "--set", "source.dropout=0.3")
    redraw = toy.trained_on[0].redraw
    assert redraw(1) == redraw(1) != redraw(2)


def test_a_side_prepared_in_its_own_process_is_the_same(train, toy, monkeypatch):
    train("--set", "source.segment=bpe")
    monkeypatch.setattr("targman.experiment.sides._OWN_PROCESS_FROM", 0)
    monkeypatch.setattr("targman.experiment.sides._write", None)
    train("--set", "source.segment=bpe", "-o", "other")
    assert toy.trained_on[0].train == toy.trained_on[1].train


def test_an_imported_checkpoint_translates_without_a_memory(cli, here):
    result = cli(
        "model", "import", "org/net", "--recipe=toy.toml", "--src=en", "--tgt=fr", "-omodel"
    )
    assert result.exit_code == 0
    translator = Translator.load("model")
    assert translator.manifest.recipe["settings"].items() >= {("base", "org/net"), ("updates", 0)}
    [result] = translator.explain(["king"], similar=2)
    assert (result.text, result.confidence, result.sentences[0].similar) == ("king", None, ())


def test_run_scores_once_and_then_reuses_every_step(cli, here, toy):
    first, second = (json.loads(cli(*RUN, "--json").stdout) for _ in range(2))
    assert first == second
    assert (first["verses"], len(toy.trained_on)) == (6, 1)
    assert len((SPLIT / "results/toy/test.txt").read_text(encoding="utf-8").splitlines()) == 6


def test_run_stops_after_a_step(cli, here, toy):
    write("corpus.tsv", toy_corpus.corpus_text().replace("ܡܝܐ", "ܡ̈ܝܐ"))
    steps = ("extract", "devocalize", "splits", "bpe")
    paths = [Path(cli(*RUN, "--until", step).stdout.strip()) for step in steps]
    assert ["ܡ̈ܝܐ" in path.read_text(encoding="utf-8") for path in paths[:2]] == [True, False]
    assert (paths[2] / "tune.tsv").is_file()
    assert {"train.en", "tune.syr", "test.syr"} <= {path.name for path in paths[3].iterdir()}
    assert not toy.trained_on


def test_run_splits_by_books_unless_a_ratio_is_given(cli, here):
    books = (*RUN, "--until", "splits", "--set", 'test_books=["MRK"]')
    rows = (Path(cli(*books).stdout.strip()) / "test.tsv").read_text(encoding="utf-8").splitlines()
    assert [row[:3] for row in rows[1:]] == ["MRK"] * 40
    assert "split-80" in cli(*books, "--split", 80).stdout


def test_a_dry_run_prints_the_toolkits_commands_and_trains_nothing(cli, here):
    result = cli("run", "model5", "--corpus", "corpus.tsv", "--engine", "moses", "--dry-run")
    assert "train-model.perl" in result.stdout
    assert "OSM-Train.perl" in result.stdout
    assert not (SPLIT / "models").exists()
    assert "no outside commands" in cli(*RUN, "--dry-run").stderr


def test_the_table_has_six_rows_and_a_common_test_set(cli, here, monkeypatch):
    from targman.experiment import engines

    monkeypatch.setitem(engines.ENGINES, "toy", engines.Entry("toy_engine", str(here / "toy.toml")))
    result = cli("table", "--corpus", "corpus.tsv", "--engine", "toy")
    rows = [line.split() for line in result.stdout.splitlines()[1:7]]
    assert [row[4] for row in rows] == ["6", "12", "24", "36", "6", "6"]
    assert rows[0][1] == rows[4][1] != rows[1][1]
    assert rows[0][9] == rows[0][-3]
    assert "on the 6 verses that are in every test set" in result.stdout
