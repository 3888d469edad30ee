import json
import random
import shutil

import pytest

from targman.corpus.table import Corpus, read_corpus, write_corpus
from targman.errors import UserError
from targman.experiment.compare import name_paths

WORDS = {"king": "ܡܠܟܐ", "sees": "ܚܙܐ", "city": "ܩܪܝܬܐ", "big": "ܪܒܐ", "dog": "ܟܠܒܐ", "and": "ܐܦ"}
DRAW = random.Random(3)
ENGLISH = list(dict.fromkeys(" ".join(DRAW.choices(list(WORDS), k=6)) for _ in range(320)))
SYRIAC = [" ".join(map(WORDS.get, line.split())) for line in ENGLISH]
CORPUS = Corpus({"en": ENGLISH, "syr": SYRIAC}, [f"RUT 1:{n + 1}" for n in range(len(ENGLISH))])


@pytest.fixture(scope="module")
def work(cli, tmp_path_factory):
    """One recipe at two ratios, as `targman run` leaves it."""
    folder = tmp_path_factory.mktemp("compare")
    write_corpus(folder / "toy.tsv", CORPUS)
    options = ("--pair", "en-syr", "--corpus", folder / "toy.tsv", "--work", folder)
    for name, base, split in (("large", "model1", 90), ("small", "model4", 70)):
        recipe = f'extends = "{base}"\nsplit = {split}\nconfidence_lines = 0\n'
        (folder / f"{name}.toml").write_text(recipe + "[settings]\ntuning_rounds = 1\n")
        result = cli("run", folder / f"{name}.toml", *options)
        assert result.exit_code == 0, result.stderr
    return folder / "toy-en-syr"


def test_models_and_outputs_with_a_learning_curve(cli, work, tmp_path):
    split = work / "split-90"
    systems = (split / "models/large", f"file={split / 'results/large/test.txt'}")
    outputs = [word for kind in ("html", "md", "tex") for word in ("-o", tmp_path / f"r.{kind}")]
    result = cli("compare", *systems, "--test", split / "data/test.tsv", "--json", *outputs)
    model, file = json.loads(result.stdout)["systems"]
    recorded = json.loads((split / "results/large/scores.json").read_text())
    assert model["bleu"] == file["bleu"] == recorded["bleu"] > 50
    assert model["engine"] == "smt" and model["training_seconds"] > 0 < model["verses_per_second"]
    assert (file["name"], file["engine"], file["p"]["bleu"]) == ("file", None, 1)
    page = (tmp_path / "r.html").read_text()
    assert "70/30" in page and "90/10" in page and f"the {model['verses']} verses that all" in page
    assert "Occurrences in the training set" in page
    assert (tmp_path / "r.md").read_text().startswith("| System | BLEU | p |")
    assert (tmp_path / "r.tex").read_text().startswith(r"\begin{tabular}{lrrrrrr}")


def test_a_model_that_saw_test_verses_is_refused_unless_they_are_dropped(cli, work):
    arguments = (work / "split-90/models/large", "--test", work / "split-70/data/test.tsv")
    refused = cli("compare", *arguments)
    assert refused.exit_code == 1 and "large was trained or tuned on" in refused.stderr
    kept = json.loads(cli("compare", *arguments, "--drop-seen", "--json").stdout)
    assert kept["verses"] == len(read_corpus(work / "split-90/data/test.tsv"))


def test_a_training_verse_is_found_under_another_edition_of_its_source(cli, work, tmp_path):
    seen = read_corpus(work / "split-90/data/train.tsv").select(range(3))
    revised = [f"{line} indeed" for line in seen.columns["en"]]
    refs = [*seen.refs[:2], "GEN 1:1"]  # an equal translation of another verse is no leak
    write_corpus(tmp_path / "test.tsv", Corpus(seen.columns | {"en": revised}, refs))
    refused = cli("compare", work / "split-90/models/large", "--test", tmp_path / "test.tsv")
    assert refused.exit_code == 1 and "trained or tuned on 2 of the verses" in refused.stderr


def test_an_output_of_another_test_set_of_the_same_size_is_refused(cli, work, tmp_path):
    size = len(read_corpus(work / "split-90/data/test.tsv"))
    write_corpus(tmp_path / "other.tsv", CORPUS.select(range(size)))
    output = work / "split-90/results/large/test.txt"
    result = cli("compare", output, "--test", tmp_path / "other.tsv")
    assert result.exit_code == 1 and "translates another test set" in result.stderr


def test_a_model_of_another_pair_is_refused(cli, work):
    split = work / "split-90"
    result = cli(
        "compare", split / "models/large", "--test", split / "data/test.tsv", "--tgt", "fr"
    )
    assert "large translates en to syr, not en to fr" in result.stderr


def test_forms_from_a_model_and_sentences_without_references(cli, work, tmp_path):
    (tmp_path / "new.txt").write_text("big dog\n\nking and city\n")
    model = work / "split-90/models/large"
    cli("human", "make", model, "--source", tmp_path / "new.txt", "-o", tmp_path / "study")
    items = json.loads((tmp_path / "study/key.json").read_text())["items"]
    assert [item["sentence"] for item in items] == ["Line 1", "Line 3"]
    assert set(items[0]["translation"].split()) == {"ܪܒܐ", "ܟܠܒܐ"}


@pytest.mark.parametrize(("lines", "norm"), [(SYRIAC, "syr"), (ENGLISH, "nfc")])
def test_the_direction_of_output_files_is_found(cli, tmp_path, lines, norm):
    write_corpus(tmp_path / "test.tsv", CORPUS)
    (tmp_path / "right.txt").write_text("\n".join(lines))
    (tmp_path / "mixed.txt").write_text("\n".join(lines[1:] + lines[:1]))
    files = (tmp_path / "right.txt", tmp_path / "mixed.txt")
    result = cli("compare", *files, "--test", tmp_path / "test.tsv")
    assert "right   100.00 ± 0.00" in result.stdout and f"norm:{norm}" in result.stdout
    assert "mixed.txt fits the verses" in result.stderr and "right.txt fits" not in result.stderr


def test_a_report_never_replaces_a_file_of_another_kind(cli, tmp_path):
    result = cli("compare", "a.txt", "--test", "test.tsv", "-o", tmp_path / "test.tsv")
    assert "end the name in .html" in result.stderr


def test_systems_get_names_that_tell_them_apart(work, tmp_path):
    shutil.copytree(work / "split-90/models/large", tmp_path / "split-80/models/large")
    paths = [work / "split-90/models/large", tmp_path / "split-80/models/large"]
    paths.append(work / "split-70/results/small/test.txt")
    assert list(name_paths([str(path) for path in paths])) == [
        "split-90/large",
        "split-80/large",
        "small",
    ]
    with pytest.raises(UserError, match="give each as NAME=PATH"):
        name_paths([str(paths[0])] * 2)
