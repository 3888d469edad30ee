"""Nothing finished is lost, nothing stale is used, and a rerun gives the undisturbed result."""

import errno
import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import toy_corpus

from targman import Translator, UserError

TRAIN = ("train", "toy.toml", "--src", "en", "--tgt", "syr", "--train", "corpus.tsv", "-o", "model")
RUN = ("run", "toy.toml", "--corpus", "corpus.tsv")
MODELS = Path("work/corpus-en-syr/split-95/models")
KILLED, UNDISTURBED = 137, 99

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def contents(folder):
    """Every file but the manifest, which holds the training time."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {p.relative_to(folder): p.read_bytes() for p in files if p.name != "manifest.json"}


def in_child(work):
    if child := os.fork():
        return child
    code = 70
    try:
        code = work()
    finally:
        os._exit(code)


def exit_code(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def disturbed(cli, arguments, moment, fault):
    """Run a command that is killed, or finds the disk full, from its nth change to a file."""

    def work():
        changes = itertools.count()

        def hook(event, details):
            writes = event in ("os.mkdir", "os.rename") or (event == "open" and details[2] & 3)
            removes = fault == "kill" and event in ("os.remove", "os.rmdir")
            if (writes or removes) and next(changes) >= moment:
                if fault == "kill":
                    os._exit(KILLED)
                raise OSError(errno.ENOSPC, "No space left on device")

        sys.dont_write_bytecode = True
        sys.addaudithook(hook)
        result = cli(*arguments)
        if next(changes) <= moment:
            return UNDISTURBED
        return result.exit_code if "No space left" in result.stderr.splitlines()[-1] else 70

    return exit_code(in_child(work))


@forks
@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize(("arguments", "model"), [(TRAIN, "model"), (RUN, MODELS / "toy")])
def test_a_rerun_after_a_fault_gives_the_undisturbed_result(cli, here, fault, arguments, model):
    printed, expected = cli(*arguments).stdout, contents(model)
    for moment in itertools.count(fault == "kill", 9):
        for folder in ("work", "model", "model.unfinished"):
            shutil.rmtree(folder, ignore_errors=True)
        code = disturbed(cli, arguments, moment, fault)
        if code == UNDISTURBED:
            break
        assert code == (KILLED if fault == "kill" else 1)
        assert not Path(model).exists() or contents(model) == expected
        assert cli(*arguments).stdout == printed
        assert contents(model) == expected
        assert not list(here.rglob(".partial-*"))
        assert not Path("model.unfinished").exists()
    assert moment > 30


@forks
def test_a_replacement_that_is_killed_loses_neither_model(cli, here):
    cli(*TRAIN)
    shutil.copytree("model", "old")
    replace = (*TRAIN, "--set", "seed=1", "--replace")
    cli(*replace, "-o", "new")
    for moment in itertools.count(30, 5):
        if disturbed(cli, replace, moment, "kill") == UNDISTURBED:
            break
        if Path("model").exists():
            assert contents("model") in (contents("old"), contents("new"))
        else:
            assert contents("model.unfinished/replaced") == contents("old")
        cli(*replace)
        assert contents("model") == contents("new")
        shutil.rmtree("model")
        shutil.copytree("old", "model")


@forks
@pytest.mark.parametrize("arguments", [TRAIN, RUN])
def test_commands_in_one_folder_at_once_train_once(cli, here, toy, arguments):
    def work():
        return 10 * cli(*arguments).exit_code + len(toy.trained_on)

    children = [in_child(work) for _ in range(3)]
    assert sorted(map(exit_code, children)) == [0, 0, 1]


def test_the_engine_resumes_from_its_work(train, toy, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("targman.experiment.training.save_seen", interrupt)
        assert train().exit_code == 1
    monkeypatch.setattr(toy, "_best_words", interrupt)
    monkeypatch.setattr("targman.text.pipeline.Pipeline.learn", interrupt)
    assert train().exit_code == 0


def test_any_truncated_or_missing_file_is_named(train):
    train()
    for path in [path for path in Path("model").rglob("*") if path.is_file()]:
        whole = path.read_bytes()
        for damage in (lambda p=path, w=whole: p.write_bytes(w[: len(w) // 2]), path.unlink):
            damage()
            with pytest.raises(UserError, match=path.name):
                Translator.load("model")
        path.write_bytes(whole)


def test_a_newer_format_asks_for_an_upgrade(train):
    train()
    manifest = Path("model/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format": 2, "new": 1}))
    with pytest.raises(UserError, match="upgrade targman"):
        Translator.load("model")


def test_run_rebuilds_a_damaged_model(cli, here):
    cli(*RUN)
    expected = contents(MODELS / "toy")
    (MODELS / "toy/engine/table.json").write_text("{")
    assert cli(*RUN).exit_code == 0
    assert contents(MODELS / "toy") == expected


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("toy.toml", "max_length = 4\n" + toy_corpus.RECIPE),
        ("corpus.tsv", toy_corpus.corpus_text().replace("ܡܠܟܐ", "ܡܠܟܬ")),
    ],
    ids=["recipe", "source"],
)
def test_a_change_between_runs_keeps_the_earlier_model(cli, here, toy, name, changed):
    cli(*RUN)
    first, original = contents(MODELS / "toy"), Path(name).read_bytes()
    Path(name).write_text(changed, encoding="utf-8")
    assert "the earlier one is kept" in cli("-q", *RUN).stderr
    assert contents(MODELS / "toy") != first
    Path(name).write_bytes(original)
    cli(*RUN)
    assert contents(MODELS / "toy") == first
    assert len(toy.trained_on) == 2


def test_again_trains_afresh_and_keeps_the_earlier_model(cli, here, toy):
    cli(*RUN)
    cli(*RUN, "--again")
    assert len(toy.trained_on) == 2
    assert [contents(path) for path in MODELS.glob(".earlier/toy-*")] == [contents(MODELS / "toy")]


def test_a_model_is_replaced_only_on_request(train, toy):
    train()
    first = contents("model")
    assert "up to date" in train().stderr
    assert "add --replace" in train("--set", "seed=1").stderr
    Path("model/notes.txt").write_text("mine")
    assert "notes.txt: not part of the model" in train("--set", "seed=1", "--replace").stderr
    Path("model/notes.txt").unlink()
    assert (contents("model"), len(toy.trained_on)) == (first, 1)
    assert train("--set", "seed=1", "--replace").exit_code == 0
    assert contents("model") != first


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json"])
@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        ((*TRAIN, "--replace"), "model"),
        (TRAIN, "model.unfinished"),
        (RUN, MODELS / "toy"),
        ((*RUN, "--again"), MODELS.with_name("data")),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(cli, here, arguments, folder, name):
    Path(folder).mkdir(parents=True)
    (Path(folder) / name).write_text('{"name": "mine"}')
    assert cli(*arguments).exit_code == 1
    assert [path.read_text() for path in Path(folder).iterdir()] == ['{"name": "mine"}']
