"""Mixed precision and resuming on a GPU. Without one these are skipped, in CI too."""

from dataclasses import replace

import pytest
from neural_samples import FAMILIES, toy_data

from targman.engine import Query
from targman.nmt import engine
from targman.nmt.settings import Language, Settings, Shape

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("gpu")]

SETTINGS = Settings(
    shape=Shape(1, 1, 32, 64, 2),
    source=Language("en"),
    target=Language("syr"),
    updates=150,
    batch_tokens=128,
    learning_rate=1e-2,
    validations=3,
    device="cuda",
    processes=1,
)


@pytest.fixture(scope="module")
def gpu(neural):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")


def translate(folder, text):
    return engine.load(folder, SETTINGS).decode([Query(text)])[0][0].text


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_an_interrupted_run_resumes_to_the_same_model(precision, train_model, tmp_path):
    data, fail_at = toy_data(), [9]

    def redraw(epoch):
        if epoch in fail_at:
            raise KeyboardInterrupt
        return data.train

    noisy = replace(data, redraw=redraw)
    settings = replace(SETTINGS, optimizer="muon", precision=precision)
    with pytest.raises(KeyboardInterrupt):
        train_model(noisy, settings, tmp_path)
    assert (tmp_path / "work/state.pt").exists()
    fail_at.clear()
    resumed, facts = train_model(noisy, settings, tmp_path)
    assert facts["hardware"].endswith(precision)
    assert translate(resumed, "king great") == "ܡܠܟܐ ܪܒܐ"
    whole, _ = train_model(noisy, settings)
    assert (resumed / "model.bin").read_bytes() == (whole / "model.bin").read_bytes()


@pytest.mark.parametrize(("family", "rank"), [*((name, 0) for name in FAMILIES), ("mbart50", 8)])
def test_fine_tuning_writes_syriac(family, rank, tiny_base, train_model):
    settings = replace(
        SETTINGS, base=str(tiny_base(family)), lora_rank=rank, gradient_checkpointing=rank > 0
    )
    folder, _ = train_model(toy_data(), replace(settings, learning_rate=5e-3, validations=1))
    assert "ܡܠܟܐ" in translate(folder, "king")
