import functools
import importlib.util

import pytest
from neural_samples import tiny_checkpoint

from targman.nmt import engine


@pytest.fixture(scope="session")
def neural(unavailable):
    """Ask for this to need the neural extra."""
    if not all(map(importlib.util.find_spec, ("torch", "ctranslate2", "transformers"))):
        unavailable("needs the nmt extra")


@pytest.fixture(scope="session")
def tiny_base(neural, tmp_path_factory):
    """The folder of a family's tiny checkpoint."""
    return functools.cache(lambda family: tiny_checkpoint(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def train_model(neural, tmp_path_factory):
    """Train in a new folder, or in `place` again. Returns the model's folder and the facts."""

    def run(data, settings, place=None):
        place = place or tmp_path_factory.mktemp("run")
        (place / "model").mkdir(exist_ok=True)
        return place / "model", engine.train(data, settings, place / "model", place / "work")

    return run
