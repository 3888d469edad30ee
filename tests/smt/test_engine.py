"""Training, saving, loading and exporting whole models."""

import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest
from phrase_samples import toy_pairs, training_data

from targman.engine import Query
from targman.errors import UserError
from targman.moses.reader import import_model
from targman.moses.writer import export_model
from targman.smt import engine, tuning
from targman.smt.settings import Settings

QUICK = Settings("agreement", osm=True, tuning_rounds=2)
EVERYTHING = dataclasses.replace(
    QUICK,
    stem_alignments=(2,),
    count_features=True,
    classes=(8,),
    joint=True,
    neighbours=3,
    guess_unknown=True,
    tuner="risk",
)
PAIRS, TUNING, UNSEEN = toy_pairs(400, 1), toy_pairs(30, 2), toy_pairs(40, 3)
SYNTAX = "a|b ||| [] &amp; <s> </s> <unk> _TO_ ^_^"


def train(folder, pairs=PAIRS, settings=QUICK, tune=TUNING):
    (folder / "work").mkdir(parents=True, exist_ok=True)
    engine.train(training_data(pairs, tune), settings, folder / "model", folder / "work")
    return engine.load(folder / "model", settings)


def best(decoder, lines):
    return [found[0] for found in decoder.decode([*map(Query, lines)])]


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "model").iterdir()}


@pytest.mark.parametrize(
    "settings",
    [
        dataclasses.replace(QUICK, aligner="eflomal"),
        dataclasses.replace(QUICK, aligner="ibm4", tuner="mira"),
        dataclasses.replace(QUICK, aligner="hmm", osm=False, lm_order=8),
        EVERYTHING,
    ],
)
def test_it_learns_a_toy_language_with_reordering(tmp_path, settings):
    found = best(train(tmp_path, settings=settings), [source for source, _ in UNSEEN])
    assert sum(one.text == target for one, (_, target) in zip(found, UNSEEN, strict=True)) >= 36


@pytest.mark.parametrize("settings", [dataclasses.replace(QUICK, aligner="eflomal"), EVERYTHING])
def test_the_model_does_not_depend_on_the_number_of_threads(tmp_path, monkeypatch, settings):
    for threads in "17":
        monkeypatch.setenv("TARGMAN_THREADS", threads)
        train(tmp_path / threads, settings=settings)
    assert files(tmp_path / "1") == files(tmp_path / "7")


def test_interrupted_tuning_resumes_to_the_same_model(tmp_path, monkeypatch):
    settings = dataclasses.replace(QUICK, tuning_rounds=4)
    train(tmp_path / "whole", settings=settings)
    calls, optimise = [], tuning.optimise

    def fail_once(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return optimise(*arguments)

    monkeypatch.setattr(tuning, "optimise", fail_once)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", settings=settings)
    train(tmp_path / "broken", settings=settings)
    assert len(calls) == 4
    assert files(tmp_path / "broken") == files(tmp_path / "whole")


@pytest.mark.parametrize("settings", [Settings(osm=True), EVERYTHING])
@pytest.mark.parametrize("pairs", [[("a", "x")], [("a b", "x y"), ("c", "z")]])
def test_a_tiny_corpus_gives_a_model(tmp_path, pairs, settings):
    (found,) = best(train(tmp_path, pairs, settings, pairs), [pairs[0][0]])
    assert found.text
    assert np.isfinite(found.score)


def test_an_export_translates_as_the_model_does_and_keeps_syntax_as_text(tmp_path):
    marked = [
        (f"{source} {word}", f"{target} {word}")
        for word in SYNTAX.split()
        for source, target in toy_pairs(9, word)
    ]
    decoder = train(tmp_path, PAIRS + marked)
    ini = export_model(decoder.model, tmp_path / "export")
    ini.parent.rename(tmp_path / "moved")
    import_model(tmp_path / "moved" / ini.name, tmp_path / "again")
    lines = [source for source, _ in UNSEEN] + [
        f"the n1 v1 the n2 . {word}" for word in SYNTAX.split()
    ]
    ours, theirs = best(decoder, lines), best(engine.load(tmp_path / "again", QUICK), lines)
    assert [(one.text, one.links) for one in theirs] == [(one.text, one.links) for one in ours]
    assert [one.score for one in theirs] == pytest.approx([one.score for one in ours], abs=1e-3)
    for word, one in zip(SYNTAX.split(), ours[len(UNSEEN) :], strict=True):
        assert word in one.text.split()
        assert not one.unknown


def test_export_refuses_what_moses_cannot_run_and_keeps_a_full_folder(tmp_path):
    with pytest.raises(UserError, match="Moses lacks"):
        export_model(train(tmp_path / "a", settings=EVERYTHING).model, tmp_path / "out")
    with pytest.raises(UserError, match="already exists"):
        export_model(train(tmp_path / "b").model, tmp_path / "a")


def test_a_new_process_compiles_nothing(tmp_path):
    best(train(tmp_path), ["the n1"])
    script = f"""
from numba.core.event import install_recorder
from pathlib import Path
from targman.engine import Query
from targman.smt import engine
with install_recorder("numba:compile") as compiled:
    engine.load(Path({str(tmp_path / "model")!r}), engine.Settings()).decode([Query("the n1")], 3)
print(len(compiled.buffer))
"""
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True) == "0\n"


@pytest.mark.heavy
def test_no_kernel_reads_out_of_bounds(request):
    tests = request.config.rootpath / "tests"
    paths = [
        tests / "smt",
        *tests.glob("moses/test_truth_*.py"),
        tests / "moses" / "test_formats.py",
    ]
    run = subprocess.run(
        [sys.executable, "-P", "-m", "pytest", "-qx", "-m", "not heavy", *paths],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-3000:]
