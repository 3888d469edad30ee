from pathlib import Path

import pytest
import toy_corpus
import toy_engine

from targman.experiment import engines


@pytest.fixture(scope="module", autouse=True)
def toy():
    """The toy engine, under the name `toy`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(engines.ENGINES, "toy", engines.Entry("toy_engine", "toy"))
        yield toy_engine


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A current folder with `toy.toml` and `corpus.tsv` in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TARGMAN_WORK", raising=False)
    Path("toy.toml").write_text(toy_corpus.RECIPE)
    Path("corpus.tsv").write_text(toy_corpus.corpus_text(), encoding="utf-8")
    toy_engine.trained_on.clear()
    return tmp_path


@pytest.fixture
def train(cli, here):
    """Train English to Syriac into `model`. Later arguments win."""

    def run(*more, corpus=("corpus.tsv",)):
        fixed = ("train", "toy.toml", "--src", "en", "--tgt", "syr", "-o", "model")
        return cli(*fixed, "--train", *corpus, *more)

    return run


@pytest.fixture(scope="module")
def models(cli, toy, tmp_path_factory):
    """Trains a toy model, once for each pair and settings, and returns its folder."""
    folder = tmp_path_factory.mktemp("models")
    (folder / "toy.toml").write_text(toy_corpus.RECIPE)
    (folder / "corpus.tsv").write_text(toy_corpus.corpus_text(400), encoding="utf-8")

    def model(source="en", target="syr", *overrides):
        path = folder / "-".join([source, target, *overrides])
        if not path.exists():
            options = [word for override in overrides for word in ("--set", override)]
            data = ["--src", source, "--tgt", target, "--train", folder / "corpus.tsv"]
            result = cli("train", folder / "toy.toml", *data, "-o", path, *options)
            assert result.exit_code == 0, result.output
        return path

    return model
