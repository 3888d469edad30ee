import dataclasses
import json
import os
import re
from pathlib import Path

import pytest
import toy_corpus

from targman.errors import UserError
from targman.experiment.grid import local
from targman.experiment.grid.cells import Model, Workspace
from targman.experiment.grid.plan import Choices, make_plan
from targman.experiment.grid.study import Resources, built_in_studies, load_study
from targman.experiment.grid.tasks import Task, perform
from targman.experiment.recipe import load_recipe

HEAD = 'title = "A <study>"\npair = "syr-fr"\ncorpus = "corpus.tsv"\n[[tables]]\ntitle = "T"\n'
PLAIN = 'systems = [{ name = "Toy", recipe = "toy.toml" }]\n'
NOISE = """test_noise = [0, 1]
systems = [
    { name = "Plain", recipe = "toy.toml", vary = "noise.rate", values = [0, 0.5] },
    { name = "Restoring", recipe = "toy.toml", set = { restore = true } },
]
"""
PIVOT = """systems = [
    { name = "Direct", recipe = "toy.toml" },
    { name = "Pivot", recipe = "toy.toml", via = "en", then = { recipe = "toy.toml"%s } },
]
"""


class InProcess:
    """Does each task at once, but lets the first `deaths` of them die unheard."""

    def __init__(self):
        self.started, self.ended, self.deaths = [], [], 0

    def start(self, task):
        self.started.append(task.label)
        self.ended.append(task)
        if len(self.started) > self.deaths:
            perform(task.path)
        return True

    def wait(self):
        ended, self.ended = self.ended, []
        return ended

    def stop(self):
        pass


@pytest.fixture
def executor(monkeypatch):
    found = InProcess()
    monkeypatch.setattr(local, "LocalExecutor", lambda *_: found)
    return found


@pytest.fixture
def grid(cli, here):
    def run(tables, *options):
        Path("study.toml").write_text(HEAD + tables, encoding="utf-8")
        return cli("grid", "study.toml", "--split", 80, *options)

    return run


def records(name="study"):
    return json.loads(Path(f"work/studies/{name}/results.json").read_text())


def with_versions():
    _, *rows = (line.split("\t") for line in toy_corpus.corpus_text().splitlines())
    lines = [
        "\t".join([*row, row[2].replace("roi", "sire").replace("eau", "onde")]) for row in rows
    ]
    text = "\n".join(["ref\ten\tfr.plain\tsyr\tfr.grand", *lines])
    Path("corpus.tsv").write_text(text, encoding="utf-8")


def test_a_noise_study_shares_its_test_text_and_reports_drops(grid, executor):
    result = grid(NOISE)
    assert result.exit_code == 0, result.output
    bleu = {(r["system"], r["variant"], r["test_noise"]): r["scores"]["bleu"] for r in records()}
    clean, noisy = bleu["Plain", "0%", 0], bleu["Plain", "0%", 1]
    assert clean == bleu["Restoring", "", 0] >= bleu["Restoring", "", 1] > noisy
    assert re.search(rf"Plain +0% +{1 - noisy / clean:.1%}", result.stdout)
    texts = {Path(r["translation"]).with_name("source.txt").read_text() for r in records()}
    assert len(texts) == 2
    folder = Path("work/studies/study")
    page = (folder / "report.html").read_text()
    assert "A &lt;study&gt;" in page
    assert page.count("<svg") == len(list(folder.glob("figures/*.svg"))) == 4
    assert r"\begin{tabular}" in (folder / "tables.tex").read_text()
    assert "| Test noise | Train noise |" in (folder / "report.md").read_text()


def test_finished_work_is_shared_and_skipped(grid, executor, cli, toy):
    cli("run", "toy.toml", "--pair", "syr-fr", "--corpus", Path("corpus.tsv"), "--split", 80)
    first = grid(f'{NOISE}[[tables]]\ntitle = "Again"\n{PLAIN}')
    assert len(toy.trained_on) == 3  # no noise is the model that `run` made
    executor.started.clear()
    assert grid(f'{NOISE}[[tables]]\ntitle = "Again"\n{PLAIN}').stdout == first.stdout
    assert "to do" not in grid(NOISE, "--dry-run").stdout
    assert not executor.started
    assert "TER" in grid(PLAIN, "--metric", "ter").stdout
    assert executor.started == ["test toy (syr-fr)"]


def test_a_changed_corpus_is_never_answered_from_old_results(grid, executor):
    grid(PLAIN)
    before = records()
    Path("corpus.tsv").write_text(toy_corpus.corpus_text(seed=2), encoding="utf-8")
    assert "No scores yet" in grid(PLAIN, "--collect").stdout
    grid(PLAIN)
    assert records()[0]["signatures"] != before[0]["signatures"]


def test_a_failed_cell_spares_the_others(grid, executor):
    result = grid(
        PLAIN.replace("}]", '}, { name = "X", recipe = "toy.toml", set.max_length = 1 }]')
    )
    assert result.exit_code == 1
    assert "1 of 2 cells failed" in result.stderr
    good, bad = records()
    assert good["scores"]["bleu"] > 50
    assert "no pairs are left" in bad["error"]
    assert "no pairs are left" in result.stdout


def test_a_metric_that_cannot_run_spares_the_others(grid, executor):
    result = grid(PLAIN, "--metric", "bleu=absent", "--metric", "chrf")
    assert result.exit_code == 1
    assert list(records()[0]["scores"]) == ["chrf"]


@pytest.mark.parametrize(("deaths", "status"), [(2, 0), (3, 1)])
def test_a_job_that_dies_is_tried_three_times(grid, executor, deaths, status):
    executor.deaths = deaths
    assert grid(PLAIN).exit_code == status
    assert executor.started[:3] == ["train toy (syr-fr)"] * 3


def test_each_version_scores_best_against_itself(grid, executor):
    with_versions()
    grid("by_version = true\n" + PLAIN.replace(" }", ', vary = "versions", values = "each" }'))
    bleu = {(r["variant"], r["version"]): r["scores"]["bleu"] for r in records()}
    assert len(bleu) == 6
    assert bleu["Plain only", "plain"] > bleu["Grand only", "plain"]
    assert bleu["Grand only", "grand"] > bleu["Plain only", "grand"]


def test_a_pivot_is_scored_unless_a_leg_has_seen_the_test_verses(grid, executor):
    assert grid(PIVOT % "").exit_code == 0
    assert records()[1]["scores"]["bleu"] > 50
    assert "learnt from test verses" in grid(PIVOT % ", set.seed = 7").stdout


def test_another_pair_leaves_out_what_cannot_apply(grid, executor):
    result = grid(PIVOT % "", "--pair", "en-fr")
    assert result.exit_code == 0
    assert "Pivot is left out: it would translate en into itself" in result.stdout
    assert len(records("study-en-fr")) == 1


def test_a_users_test_file(grid, executor):
    tables = PLAIN.replace(" }", ', test = "mine" }')
    assert "--test mine=FILE" in grid(tables).stdout
    Path("mine.tsv").write_text("syr\tfr\nܡܠܟܐ ܝܡܐ\troi mer\n", encoding="utf-8")
    assert grid(tables, "--test", "mine=mine.tsv").exit_code == 0
    assert Path(records()[0]["translation"]).read_text().lower() == "roi mer\n"


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ("systems = [", (), "not valid TOML"),
        ("systems = []", (), "at least one system"),
        (PLAIN.replace("recipe", "recipy"), (), "unknown key 'recipy'"),
        (PLAIN.replace("toy.toml", "absent"), (), "no such recipe"),
        (PLAIN.replace(" }", ', via = "en" }'), (), "both `via` and `then`"),
        (PLAIN.replace(" }", ', vary = "seed" }'), (), "list of `values`"),
        (PLAIN.replace(" }", ", trained = false }"), (), "names no checkpoint"),
        ("test_noise = [50]\n" + PLAIN, (), "from 0 to 1"),
        ('look_alikes = "absent"\n' + PLAIN, (), "no such look-alike table"),
        (PLAIN, ("--small",), "no [small] table"),
        (PLAIN, ("--metric", "blue"), "unknown metric"),
        (PLAIN, ("--set", "settings.stak=1"), "has that setting"),
        (PLAIN, ("--test", "x=y"), "takes no such file"),
        (PLAIN, ("--resource", "gpu=1"), "unknown key 'gpu'"),
        (PLAIN, ("--slurm", "partition=a"), "--executor slurm"),
    ],
)
def test_mistakes_stop_the_grid_before_any_job(grid, executor, tables, options, message):
    result = grid(tables, *options)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not executor.started


def test_a_study_cannot_include_itself(here):
    Path("loop.toml").write_text('include = ["loop.toml"]')
    with pytest.raises(UserError, match="includes itself"):
        load_study("loop.toml")


def planned(name, small=False, **choices):
    with_versions()
    choices = Choices("syr-fr", Path("corpus.tsv"), **choices)
    return make_plan(load_study(name, small), choices, Workspace(Path("work")))


@pytest.mark.parametrize("name", ["coptic", "syriac"])
def test_the_built_in_presets_expand_on_another_pair(here, name):
    assert all(row.cells or row.left_out for rows in planned(name, True).rows for row in rows)
    assert {name, "demo", "coptic-noise"} <= set(built_in_studies())


def test_the_coptic_studies_name_the_papers_checkpoints_and_share_them(here):
    plan = planned("coptic")
    trained = [model.recipe for model in plan.models() if model.trained]
    assert {recipe.settings["base"] for recipe in trained} == {
        "megalaa/coptic-english-translator",
        "Helsinki-NLP/opus-mt-tc-bible-big-mul-mul",
        "google-t5/t5-base",
        "mattiadc/hiero-transformer",
    }
    assert len(trained) == 4 + 2 * (2 + 4)  # each alone on two versions, and at four noise rates
    assert {recipe.settings["epochs"] for recipe in trained if recipe.versions} == {2 * 15}


def test_another_engine_trains_one_model_in_place_of_four_checkpoints(here):
    plan = planned("coptic-base", engine="smt", overrides=("settings.stack=5",))
    assert [model.recipe.settings["stack"] for model in plan.models()] == [5]


def test_only_neural_jobs_ask_slurm_for_gpus(here, monkeypatch):
    from targman.experiment.grid.slurm import job_parameters

    tasks = [Task("w", (Model(load_recipe(n, "en", "fr"), "en-fr"),)) for n in ("nmt", "model1")]
    asked = [job_parameters(task, Resources(gpus=2), {})["gres"] for task in tasks]
    assert asked == ["gpu:2", None]


def test_local_jobs_take_turns_on_the_gpus(here, monkeypatch):
    given = []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(local.subprocess, "Popen", lambda *_, env, **__: given.append(env))
    executor, recipe = local.LocalExecutor(Resources(), jobs=4), load_recipe("nmt", "en", "fr")
    tasks = [Task("w", (Model(dataclasses.replace(recipe, seed=n), "en-fr"),)) for n in range(3)]
    for task in tasks:
        task.prepare()
    assert list(map(executor.start, tasks)) == [True, True, False]
    assert [env["CUDA_VISIBLE_DEVICES"] for env in given] == ["3", "5"]


def test_jobs_run_as_processes(grid, here, monkeypatch):
    (here / "sitecustomize.py").write_text(
        "from targman.experiment import engines\n"
        "engines.ENGINES['toy'] = engines.Entry('toy_engine', 'toy')\n"
    )
    monkeypatch.setenv("PYTHONPATH", f"{here}{os.pathsep}{Path(toy_corpus.__file__).parent}")
    result = grid(PLAIN)
    assert result.exit_code == 0, result.output
    assert records()[0]["scores"]["bleu"] > 50
    assert "training pairs" in next(Path("work/grid/jobs").glob("train-*.log")).read_text()
