"""Segmentation that is learnt from groups split into words."""

import dataclasses

import pytest

from targman.corpus import catalogue
from targman.corpus.table import Corpus
from targman.errors import UserError
from targman.experiment.examples import read_examples
from targman.experiment.recipe import load_recipe
from targman.experiment.training import Job
from targman.text.pipeline import TextSettings


def treebank(path, *groups, document="letter"):
    lines, number = [f"# newdoc id = {document}"], 1
    for text, *words in map(str.split, groups):
        lines.append(f"{number}-{number + len(words) - 1}\t{text}")
        lines += [f"{number + place}\t{word}" for place, word in enumerate(words)]
        number += len(words)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def read(name, language="cop"):
    return read_examples(TextSettings(segment="examples", examples=str(name)), language)


def test_groups_are_normalised_and_those_spelt_unlike_their_words_left_out(tmp_path):
    path = treebank(tmp_path / "a.conllu", "ⲘⲠⲎⲒ Ⲙ Ⲡ ⲎⲒ", "ⲑⲉ ⲧ ϩⲉ")
    assert read(path).groups == (("ⲙ", "ⲡ", "ⲏⲓ"),)


def test_books_of_the_bible_are_left_out(tmp_path):
    bible = treebank(tmp_path / "a.conllu", "ⲡⲏⲓ ⲡ ⲏⲓ", document="Mark_01")
    with pytest.raises(UserError, match="outside books of the Bible"):
        read(bible)
    treebank(tmp_path / "b.conllu", "ⲧⲡⲉ ⲧ ⲡⲉ")
    assert read(tmp_path).groups == (("ⲧ", "ⲡⲉ"),)


@pytest.mark.parametrize(("name", "language"), [("", "cop"), ("scriptorium-words", "syr")])
def test_a_name_that_fits_nothing_is_refused(name, language):
    with pytest.raises(UserError, match="neither a file nor a catalogued text"):
        read(name, language)


def test_a_failed_download_says_how_to_do_without(monkeypatch):
    source = dataclasses.replace(catalogue.SOURCES["scriptorium-words"], url="")
    monkeypatch.setitem(catalogue.SOURCES, source.name, source)
    monkeypatch.delenv(catalogue.SOURCES_VARIABLE, raising=False)
    with pytest.raises(UserError, match=r'cannot be downloaded.*segment = "affixes"'):
        read(source.name)


def test_a_job_splits_as_its_examples_do_and_changes_with_them(tmp_path):
    path = tmp_path / "a.conllu"
    changes = ["source.segment=examples", f"source.examples={path}"]
    recipe = load_recipe("smt-best", "cop", "fr", changes)
    corpus = Corpus({"cop": ["ⲡⲏⲓ"], "fr": ["la maison"]}, None)
    results = []
    for group in "ⲡⲏⲓ ⲡ ⲏⲓ", "ⲡⲏⲓ ⲡⲏ ⲓ":
        treebank(path, group)
        job = Job.of(recipe, "cop", "fr", corpus, corpus)
        results.append((job.key, *job.prepared(tmp_path / "cache").data.train.sources))
    (first_key, first), (second_key, second) = results
    assert (first, second) == ("ⲡ ⲏⲓ", "ⲡⲏ ⲓ")
    assert first_key != second_key


def test_the_catalogued_examples_are_credited(shared, monkeypatch):
    monkeypatch.setenv(catalogue.SOURCES_VARIABLE, str(shared / "sources"))
    groups, [credit] = read("scriptorium-words")
    assert ("ⲙ", "ⲡ", "ⲛⲟⲩⲧⲉ") in groups
    assert "Coptic SCRIPTORIUM" in credit
