"""The Makefile, and the whole pipeline on the real phrase-based engine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from targman import Translator
from targman.experiment.sample import sample_corpus

MAKEFILE = Path(__file__).parents[2] / "Makefile"


@pytest.fixture
def make(unavailable, tmp_path):
    if not shutil.which("make"):
        unavailable("needs make")
    # Not the variables of the make that runs these tests.
    clean = {"PATH": os.environ["PATH"]}

    def run(*arguments):
        command = ["make", "-f", MAKEFILE, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=clean, text=True)

    return run


def test_the_sample_is_seeded_and_distinct():
    corpus = sample_corpus(200)
    assert corpus == sample_corpus(200) != sample_corpus(200, seed=1)
    assert len(set(corpus.columns["en"])) == 200
    assert not re.search("[a-z{}]", " ".join(corpus.columns["syr"]))


def test_the_demo_learns_the_grammar(cli, tmp_path):
    result = cli("demo", "--work", tmp_path)
    assert float(re.search(r"BLEU ([\d.]+)", result.stdout)[1]) > 85
    translator = Translator.load(tmp_path / "synthetic-en-syr/split-90/models/demo")
    line = "Moses went up to the mountain."
    assert translator.translate([line]) == ["ܣܠܩ ܡܘܫܐ ܠܛܘܪܐ"]
    assert translator.translate([line], glossary={"Moses": "ܐܠܝܐ"}) == ["ܣܠܩ ܐܠܝܐ ܠܛܘܪܐ"]
    usual, strange = translator.explain([line, "Moses swam across a lake."])
    assert usual.confidence > strange.confidence
    assert {(0, 1), (5, 2)} <= set(usual.sentences[0].links)


def test_every_target_in_the_help_has_a_rule(make):
    targets = re.findall(r"^  (\S+)", make("help"), re.MULTILINE)
    assert {"install", "test", "lint", "demo", "table", "docker", "bench"} <= set(targets)
    assert "targman" in make("--dry-run", *targets)


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        (
            "model5 SPLIT=80 ENGINE=moses",
            'run model5 --pair en-syr --split 80 --work "work" --engine moses',
        ),
        ("bpe", 'run model1 --pair en-syr --work "work" --until bpe'),
        (
            "finetune BASE=org/net PAIR=cop-fr",
            'run finetune --set "settings.base=org/net" --pair cop-fr',
        ),
        ("finetune BASE=mine.toml", 'run "mine.toml" --pair'),
        ("demo ENGINE=fairseq", "create-fairseq"),
    ],
)
def test_targets_pass_their_variables_on(make, arguments, command):
    assert command in " ".join(make("--dry-run", *arguments.split()).split())


def test_nothing_is_installed_where_targman_already_is(make, tmp_path):
    make("install-nmt", "install-dev", "TARGMAN_INSTALLED=1", f"VENV={tmp_path / 'venv'}")
    assert not list(tmp_path.iterdir())
