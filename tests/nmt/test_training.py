"""The trainer and the decoder, on a Transformer that learns a toy language from scratch."""

import pickle
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest
from neural_samples import WORDS, toy_data

from targman.engine import Pairs, Query
from targman.errors import UserError
from targman.files import read_json
from targman.nmt import engine
from targman.nmt.settings import Settings, Shape

pytestmark = pytest.mark.heavy

TINY = Settings(
    shape=Shape(1, 2, 32, 64, 2),
    updates=200,
    batch_tokens=128,
    optimizer="muon",
    learning_rate=1e-2,
    dropout=0.05,
    word_dropout=0.02,
    validations=2,
    device="cpu",
    precision="float32",
    quantization="float32",
)
VERSIONS = ("plain", "backward")


def weights(folder):
    return (folder / "model.bin").read_bytes()


def best(decoder, text, version=""):
    return decoder.decode([Query(text, version=version)])[0][0]


@pytest.fixture(scope="module")
def trained(train_model):
    return train_model(toy_data(versions=VERSIONS), replace(TINY, updates=300))


@pytest.fixture(scope="module")
def decoder(trained):
    return engine.load(trained[0], TINY)


@pytest.mark.parametrize("version", range(2))
def test_it_learns_each_version_under_its_tag(decoder, version):
    data = toy_data(versions=VERSIONS)
    found = decoder.decode([Query(line, version=VERSIONS[version]) for line in data.tune_sources])
    right = [f[0].text == row[version] for f, row in zip(found, data.tune_references, strict=True)]
    assert sum(right) >= 18
    with pytest.raises(UserError, match="no version 'other'; it has plain, backward"):
        best(decoder, "king", "other")


def test_the_folder_holds_a_falling_loss_curve_and_no_pickle(trained):
    folder, facts = trained
    losses = read_json(folder / "curve.json")["loss"]
    assert losses[-1][1] < losses[0][1] / 4
    assert (facts["updates"], facts["stopped_by"]) == (300, "budget")
    others = {path.name for path in folder.iterdir() if path.suffix != ".json"}
    assert others == {"model.bin", "curve.png"}


def test_the_export_scores_as_the_network_does(trained, decoder):
    import torch
    from safetensors.torch import load_file

    from targman.nmt.network import open_network

    folder, facts = trained
    work = folder.parent / "work"
    network = open_network(work / "start", TINY, 0).eval()
    kept = [load_file(work / f"weights-{n}.safetensors") for n in facts["weights_from_updates"]]
    network.load_state_dict({name: sum(w[name] for w in kept) / len(kept) for name in kept[0]})
    sources, targets = ["king great day", "son"], ["ܝܘܡܐ ܡܠܟܐ", "ܒܪܐ ܒܪܐ ܪܒܐ ܡܝܐ"]
    for *pair, score in zip(sources, targets, decoder.score(sources, targets), strict=True):
        ids = (torch.tensor([line]) for line in decoder.codec.encode(*pair, ""))
        assert score.total == pytest.approx(-network(*ids, 0.0).item(), abs=1e-3)
        assert len(score.tokens) == len(pair[1].split())


def test_n_best_lists_are_distinct_ordered_and_agree_with_scoring(decoder):
    [found] = decoder.decode([Query("king house water")], 8)
    assert len({one.text for one in found}) == 8
    assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)
    scores = decoder.score(["king house water"] * 8, [one.text for one in found])
    for one, score in zip(found, scores, strict=True):
        assert one.token_scores == pytest.approx(score.tokens, abs=1e-4)
        length = (len(score.tokens) + 1) ** decoder.codec.layout.length_penalty
        # The search shares out the probability of the tokens that it may not write.
        assert one.score == pytest.approx(score.total / length, abs=0.05)


def test_links_and_unknown_words(decoder):
    assert {target for _, target in best(decoder, "king water", "plain").links} == {0, 1}
    assert best(decoder, "king </s> water <unk>").unknown == (1, 3)


def test_a_long_source_is_translated_in_parts_to_its_end(decoder):
    found = best(decoder, " ".join(["king"] * 144 + ["peace"]), "plain")
    assert found.text.endswith(WORDS["peace"])
    assert len(found.token_scores) == len(found.text.split())
    assert max(found.links)[0] == 144
    with pytest.raises(UserError, match="too long to score"):
        decoder.score(["king " * 5000], ["ܡܠܟܐ"])


def test_a_line_translates_alike_alone_in_a_batch_and_across_threads(decoder):
    lines = [*toy_data().tune_sources, "king " * 20]
    together = [found[0].text for found in decoder.decode(list(map(Query, lines)), details=False)]
    with ThreadPoolExecutor(4) as pool:
        assert [one.text for one in pool.map(lambda line: best(decoder, line), lines)] == together
    assert decoder.decode([]) == decoder.score([], []) == []


def test_a_moved_model_translates_without_torch(trained, tmp_path):
    shutil.copytree(trained[0], tmp_path / "moved")
    program = (
        "import sys, pathlib; from targman.nmt import engine; from targman.engine import Query\n"
        "decoder = engine.load(pathlib.Path('moved'), engine.Settings())\n"
        "assert decoder.decode([Query('king')])[0][0].text == 'ܡܠܟܐ'\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_damaged_model_is_named(trained, tmp_path):
    folder = shutil.copytree(trained[0], tmp_path / "model")
    (folder / "model.bin").write_bytes(weights(folder)[:5000])
    with pytest.raises(UserError, match="damaged model"):
        engine.load(folder, TINY)


def test_validating_leaves_torch_its_threads(train_model, monkeypatch):
    import torch

    monkeypatch.setenv("TARGMAN_THREADS", "2")
    train_model(toy_data(), replace(TINY, updates=30, validations=1))
    assert torch.get_num_threads() == 2


def test_a_killed_run_resumes_to_the_same_model(train_model, tmp_path):
    data, settings = toy_data(), replace(TINY, updates=120, validations=4, patience=0)
    (tmp_path / "job").write_bytes(pickle.dumps((data, settings)))
    program = (
        "import pickle, pathlib; from targman.nmt import engine; P = pathlib.Path\n"
        "engine.train(*pickle.loads(P('job').read_bytes()), P('never-made'), P('work'))"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as process:
        while not (tmp_path / "work/state.pt").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    import torch

    assert torch.load(tmp_path / "work/state.pt")["progress"]["update"] < 120
    assert weights(train_model(data, settings, tmp_path)[0]) == weights(
        train_model(data, settings)[0]
    )


def test_a_full_disk_is_reported_as_such(train_model, monkeypatch):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    monkeypatch.setattr("targman.nmt.learner.atomic_path", lambda _: nullcontext(Path("/dev/full")))
    with pytest.raises(OSError, match="No space left"):
        train_model(toy_data(), replace(TINY, updates=30, validations=1))


def test_each_epoch_is_drawn_afresh_and_resumes_in_mid_epoch(train_model, tmp_path):
    data, epochs, fail_at = toy_data(), [], [2]

    def redraw(epoch):
        if epoch in fail_at:
            raise KeyboardInterrupt
        epochs.append(epoch)
        return Pairs(*(column[epoch:] for column in data.train))

    noisy = replace(data, redraw=redraw)
    settings = replace(TINY, epochs=5, validations=4, precision="bfloat16")
    with pytest.raises(KeyboardInterrupt):
        train_model(noisy, settings, tmp_path)
    fail_at.clear()
    resumed, facts = train_model(noisy, settings, tmp_path)
    assert set(epochs) >= set(range(5))
    assert facts["epochs"] == pytest.approx(5, abs=0.2)
    assert weights(resumed) == weights(train_model(noisy, settings)[0])


def test_two_processes_learn_what_one_does(train_model):
    import torch

    settings = replace(
        TINY, updates=40, optimizer="adamw", dropout=0.0, word_dropout=0.0, pass_tokens=32
    )
    states = []
    for processes in 1, 2:
        folder, facts = train_model(toy_data(), replace(settings, processes=processes))
        states.append(torch.load(folder.parent / "work/state.pt")["weights"])
    assert facts["hardware"] == "CPU, float32, 2 processes"
    torch.testing.assert_close(*states, atol=2e-3, rtol=0)


def test_validating_an_int8_export_leaves_the_training_alone(train_model):
    import torch

    states = []
    for changes in {"validations": 1}, {"validations": 3, "quantization": "int8"}:
        folder, _ = train_model(toy_data(), replace(TINY, updates=90, **changes))
        states.append(torch.load(folder.parent / "work/state.pt")["weights"])
    torch.testing.assert_close(*states, atol=0, rtol=0)
    assert best(engine.load(folder, Settings()), "king").text == WORDS["king"]


def test_gradient_checkpointing_changes_nothing(train_model):
    settings = replace(TINY, updates=30, validations=1)
    plain, _ = train_model(toy_data(), settings)
    recomputed, _ = train_model(toy_data(), replace(settings, gradient_checkpointing=True))
    assert weights(plain) == weights(recomputed)


def test_patience_and_the_time_limit_stop_early(train_model):
    _, facts = train_model(toy_data(), replace(TINY, updates=2000, validations=40, patience=1))
    assert facts["stopped_by"] == "patience"
    assert facts["updates"] < 1000
    _, facts = train_model(toy_data(), replace(TINY, updates=10**6, warmup=0.0, minutes=0.02))
    assert facts["stopped_by"] == "time"


def test_long_pairs_are_left_out_with_a_warning(train_model, capsys):
    data = toy_data()
    for column, value in zip(data.train, ("king " * 300, "ܡܠܟܐ", ""), strict=True):
        column.append(value.strip())
    _, facts = train_model(data, replace(TINY, updates=30, validations=1))
    assert facts["pairs_too_long"] == 1
    assert "1 training pairs have more than 256 tokens" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shape": Shape(1, 1, 30, 8, 4)}, "multiple of twice"),
        ({"updates": 0}, "need a pre-trained model"),
        ({"precision": "float16"}, "needs a GPU"),
    ],
)
def test_settings_that_cannot_work_are_refused(train_model, changes, message):
    with pytest.raises(UserError, match=message):
        train_model(toy_data(), replace(TINY, **changes))


def test_the_loss_has_the_gradient_of_label_smoothed_cross_entropy(neural):
    import torch

    from targman.nmt.network import Network

    torch.manual_seed(0)
    logits = torch.randn(2, 3, 7, requires_grad=True)
    target = torch.tensor([[0, 4, 2, 1], [0, 6, 1, -1]])
    network = Network()
    network.logits = lambda source, target: logits.flatten(0, 1)
    [ours] = torch.autograd.grad(network(None, target, 0.2) / 2, logits)
    loss = torch.nn.CrossEntropyLoss(ignore_index=-1, reduction="sum", label_smoothing=0.2)
    [theirs] = torch.autograd.grad(loss(logits.mT, target[:, 1:]) / 2, logits)
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_muon_evens_out_singular_values(neural, shape):
    import torch

    from targman.nmt.optimizers import orthogonalize

    torch.manual_seed(0)
    uneven = torch.randn(3, *shape) * torch.logspace(0, 1, shape[1])
    values = torch.linalg.svdvals(orthogonalize(uneven))
    assert 0.6 < values.min() <= values.max() < 1.3
