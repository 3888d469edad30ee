import json
from pathlib import Path

import pytest

from targman import Translator
from targman.experiment.recipe import load_recipe

SEEN, MEANT = "ܡܠܒܐ ܡܪܝ[]ܬܐ ܠܚܡܐ", "ܡܠܟܐ ܡܕܝܢܬܐ ܠܚܡܐ"
FROM_SYRIAC = ("--src", "syr", "--tgt", "fr")


@pytest.fixture(scope="module")
def robust(models):
    return models("syr", "en", "restore=true")


def test_training_noise_touches_only_the_training_sources(train, toy):
    train(*FROM_SYRIAC)
    train(*FROM_SYRIAC, "--replace", "--set", "noise.rate=0.5")
    clean, noisy = toy.trained_on
    changed = sum(a != b for a, b in zip(clean.train.sources, noisy.train.sources, strict=True))
    assert 0.25 < changed / len(clean.train.sources) < 0.6
    assert (noisy.train.targets, noisy.tune_sources) == (clean.train.targets, clean.tune_sources)
    assert noisy.redraw is None


def test_noise_can_be_drawn_afresh_in_each_epoch(train, toy):
    train(*FROM_SYRIAC, "--set", "noise.rate=1", "--set", "noise.redraw=true")
    (data,) = toy.trained_on
    assert data.redraw(1) == data.redraw(1) != data.redraw(2)
    assert data.redraw(1).targets == data.train.targets


def test_an_edited_look_alike_table_makes_another_model(train, toy):
    options = (*FROM_SYRIAC, "--replace", "--set", "noise.rate=1", "--set", "noise.table=mine.toml")
    for letter in "ܓܙ":
        Path("mine.toml").write_text(f'"ܐ" = "{letter}"', encoding="utf-8")
        train(*options)
        assert letter in "".join(toy.trained_on[-1].train.sources)


def test_the_papers_final_recipe_has_every_version_and_half_noise():
    recipe = load_recipe("coptic-final", "cop", "fr")
    assert (recipe.versions, recipe.noise.rate, recipe.noise.redraw) == ((), 0.5, False)


def test_damaged_text_translates_as_the_sound_text_does(robust):
    translator = Translator.load(robust)
    (sound,) = translator.translate([MEANT])
    assert translator.translate([SEEN]) == [sound] != translator.translate([SEEN], restore=False)
    (result,) = translator.explain([SEEN])
    assert (result.text, result.sentences[0].source) == (sound, SEEN)
    assert "".join(result.whole().source_words) == MEANT
    assert result.whole().restored == (("ܡܠܒܐ", "ܡܠܟܐ"), ("ܡܪܝ[]ܬܐ", "ܡܕܝܢܬܐ"))


def test_a_pivot_keeps_what_was_restored(robust, models):
    (result,) = Translator.load(robust, models("en", "fr")).explain([SEEN])
    assert len(result.whole().restored) == 2


def test_the_command_shows_what_was_restored(cli, robust, models):
    def translate(*options, model=robust):
        return cli("translate", "-m", model, *options, stdin=f"{SEEN}\n{MEANT}\n")

    first, second = (line.split("\t") for line in translate("--restored").stdout.splitlines())
    assert first == [second[0], "ܡܠܒܐ→ܡܠܟܐ, ܡܪܝ[]ܬܐ→ܡܕܝܢܬܐ"]
    assert second[1] == ""
    assert "--restored shows" in translate().stderr
    assert translate("--no-restore").stdout != translate().stdout
    record = json.loads(translate("--json").stdout.splitlines()[0])
    assert record["sentences"][0]["restored"][0] == ["ܡܠܒܐ", "ܡܠܟܐ"]
    assert "restore=true" in translate("--restored", model=models("en", "fr")).stderr
