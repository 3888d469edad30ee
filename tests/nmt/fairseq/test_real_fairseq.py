"""The real fairseq: from scratch, and from a small checkpoint that is built like mBART-50."""

import dataclasses
import json
import os
import pickle
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from targman.engine import Pairs, Query, TrainingData
from targman.errors import UserError
from targman.experiment.sample import sample_corpus
from targman.files import read_json, read_lines, write_lines
from targman.nmt.fairseq import engine
from targman.nmt.fairseq.environment import PLUGIN, Environment
from targman.nmt.settings import Language, Settings, Shape
from targman.text.donors import get_donor
from targman.text.profile import get_profile

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).resolve().parents[3]
EMBEDDING = "encoder.embed_tokens.weight"
MULTILINGUAL = (
    "--task translation_multi_simple_epoch --lang-dict langs.txt --lang-pairs eng_Latn-arb_Arab "
    "--encoder-langtok src --decoder-langtok --cpu --num-workers 0"
)


@pytest.fixture(scope="module")
def fairseq(unavailable):
    """Runs a line with a program of fairseq's environment, in a folder, and returns its output."""
    environment = Environment.find()
    if not environment.installed:
        unavailable("needs fairseq: run make fairseq")

    def run(line, folder, *more, trust=False):
        program, *words = line.split()
        variables = environment.variables | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": str(int(trust))}
        command = [environment.prefix / "bin" / program, *words, *more]
        result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TARGMAN_THREADS", "1")  # quicker, for networks this small
        yield run


@pytest.fixture(scope="module")
def text():
    """Synthetic English and Syriac, and the Syriac respelt in Arabic letters."""
    columns = sample_corpus(4000).columns
    short = [pair for pair in zip(columns["en"], columns["syr"], strict=True) if len(pair[0]) < 48]
    english, syriac = [en for en, _ in short], [get_profile("syr").normalize(s) for _, s in short]
    spelling = str.maketrans(get_donor("syr").spellings[0])
    return english, syriac, [line.translate(spelling) for line in syriac]


@pytest.fixture(scope="module")
def base(fairseq, text, tmp_path_factory):
    """An English-"Arabic" model that fairseq's own multilingual task trained, without our help."""
    import sentencepiece

    folder = tmp_path_factory.mktemp("base")
    english, _, arabic = text
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(english + arabic),
        model_prefix=folder / "sentence.bpe",
        model_type="bpe",
        vocab_size=500,
        character_coverage=1.0,
        minloglevel=2,
    )
    splitter = sentencepiece.SentencePieceProcessor(str(folder / "sentence.bpe.model"))
    for code, lines in ("eng_Latn", english), ("arb_Arab", arabic):
        pieces = [" ".join(line) for line in splitter.encode(lines, out_type=str)]
        write_lines(folder / f"train.{code}", pieces[40:])
        write_lines(folder / f"valid.{code}", pieces[:40])
        symbols = splitter.id_to_piece(list(range(3, len(splitter))))
        write_lines(folder / f"dict.{code}.txt", (f"{symbol} 1" for symbol in symbols))
    write_lines(folder / "langs.txt", ["arb_Arab", "eng_Latn", "fra_Latn"])
    fairseq(
        "fairseq-preprocess -s eng_Latn -t arb_Arab --trainpref train --validpref valid "
        "--srcdict dict.eng_Latn.txt --tgtdict dict.arb_Arab.txt --destdir data",
        folder,
    )
    shape = " ".join(
        f"--{part}-layers 1 --{part}-embed-dim 64 --{part}-ffn-embed-dim 128 "
        f"--{part}-attention-heads 4 --{part}-normalize-before --{part}-learned-pos"
        for part in ("encoder", "decoder")
    )
    fairseq(
        f"fairseq-train data {MULTILINGUAL} --arch transformer {shape} --dropout 0 --seed 1 "
        "--share-all-embeddings --layernorm-embedding --activation-fn gelu "
        "--max-source-positions 128 --max-target-positions 128 --optimizer adam --lr 0.005 "
        "--lr-scheduler inverse_sqrt --warmup-updates 100 --max-update 700 --max-tokens 400 "
        "--disable-validation --no-epoch-checkpoints --save-interval 1000 --save-dir .",
        folder,
    )
    return folder


def training_data(sources, targets, versions=None):
    train = Pairs(sources[40:], targets[40:], versions or [""] * len(sources[40:]))
    return TrainingData(train, sources[:40], [[line] for line in targets[:40]], words=str)


def fine_tuning(base, target, **changes):
    settings = Settings(str(base), source=Language("en"), target=target, device="cpu")
    return dataclasses.replace(settings, quantization="float32", length_penalty=1.0, **changes)


def train(data, settings, folder):
    (folder / "model").mkdir(parents=True)
    return engine.train(data, settings, folder / "model", folder / "work: here")


def translate(folder, settings, lines, version=""):
    found = engine.load(folder, settings).decode([Query(line, version=version) for line in lines])
    return [best.text for best, *_ in found]


def test_make_demo_trains_and_translates(fairseq, tmp_path):
    make = ["make", "-f", ROOT / "Makefile", "demo", "ENGINE=fairseq", "TARGMAN_INSTALLED=1"]
    result = subprocess.run(make, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert float(re.search(r"BLEU ([\d.]+)", result.stdout)[1]) > 80
    (model,) = tmp_path.glob("work/*/*/models/demo-fairseq")
    assert "fairseq_cli.train" in (model / "engine/logs/train.log").read_text()
    assert not [path for path in model.rglob("*") if path.suffix in (".pt", ".pkl")]


def test_an_imported_checkpoint_translates_as_fairseq_generate_does(fairseq, base, text, tmp_path):
    output = fairseq(
        f"fairseq-generate data {MULTILINGUAL} -s eng_Latn -t arb_Arab --gen-subset valid "
        "--path checkpoint_last.pt --beam 5 --remove-bpe sentencepiece",
        base,
        trust=True,
    )
    theirs = {int(n): (s, t) for n, s, t in re.findall(r"^H-(\d+)\t(\S+)\t(.*)", output, re.M)}
    settings = fine_tuning(base, Language("ar"), updates=0)
    train(training_data([], []), settings, tmp_path)
    decoder = engine.load((tmp_path / "model").rename(tmp_path / "moved"), settings)
    found = decoder.decode([Query(line) for line in text[0][:40]], 3)
    assert [best.text for best, *_ in found] == [theirs[n][1] for n in range(40)]
    assert all(len({one.text for one in some}) == len(some) > 1 for some in found)
    best = found[0][0]
    assert len(best.token_scores) == len(best.text.split())
    right, wrong = decoder.score([text[0][0]] * 2, [best.text, text[2][50]])
    assert right.total > wrong.total and right.tokens == pytest.approx(best.token_scores, abs=1e-4)


def test_the_token_fix_makes_the_checkpoint_write_syriac(base, text, tmp_path):
    from sacrebleu import corpus_chrf
    from safetensors.numpy import load_file

    english, syriac, _ = text
    budget = {"updates": 150, "batch_tokens": 400, "learning_rate": 3e-3, "validations": 1}
    budget |= {"schedule": "cosine", "gradient_checkpointing": True}
    settings = fine_tuning(base, Language("syr"), **budget)
    train(training_data(english, syriac), settings, tmp_path)
    start, model = tmp_path / "work: here" / "start", tmp_path / "model"

    tokens, rows = (
        read_json(start / "target_vocabulary.json"),
        load_file(start / "weights.safetensors"),
    )
    old = [line.split()[0] for line in read_lines(base / "dict.eng_Latn.txt")]
    assert tokens[4:505] == [*old, "__arb_Arab__", "__eng_Latn__", "__fra_Latn__", "__syr_Syrc__"]
    assert "▁ܡܠܟܐ" in tokens and len(rows[EMBEDDING]) == len(tokens)
    np.testing.assert_allclose(rows[EMBEDDING][504], rows[EMBEDDING][501], atol=1e-6)
    assert read_json(model / "layout.json")["target_prefix"] == ["__syr_Syrc__"]

    output = translate(model, settings, english[:40])
    assert all(re.fullmatch(r"[\u0710-\u072c ]+", line) for line in output)
    assert corpus_chrf(output, [syriac[:40]]).score > 80


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (Language(code="syr_Syrc"), "does not know the target language code __syr_Syrc__"),
        (Language("ar"), "does not survive the checkpoint's tokenizer, which loses ܐ"),
    ],
)
def test_without_the_fix_the_run_stops_before_training(target, message, base, text, tmp_path):
    with pytest.raises(UserError, match=message):
        train(training_data(*text[:2]), fine_tuning(base, target, extend=False), tmp_path)
    assert not (tmp_path / "work: here" / "train").exists()


def test_a_bases_files_are_checked(base, tmp_path):
    from targman.nmt.fairseq.base import Base

    with pytest.raises(UserError, match="cannot use a hub name"):
        engine.check(Settings("facebook/nllb-200-distilled-600M"))
    folder = Path(shutil.copytree(base, tmp_path / "copy"))
    (folder / "langs.txt").unlink()
    assert Base.find(str(folder)).tokens({"langs": "a_A,b_B"}, 504)[-3:-1] == ["__a_A__", "__b_B__"]
    with pytest.raises(UserError, match=r"803 embedding rows.*language list"):
        Base.find(str(folder)).tokens({}, 803)
    write_lines(folder / "dict.other.txt", ["a 1"])
    with pytest.raises(UserError, match=r"dict\.other\.txt differ"):
        Base.find(str(folder))


def test_an_old_checkpoint_opens_and_one_that_would_run_code_does_not(fairseq, base, tmp_path):
    script = """
import argparse, collections, numpy, sys, torch, types
meters = sys.modules["fairseq.meters"] = types.ModuleType("fairseq.meters")
sys.modules["fairseq"] = types.ModuleType("fairseq")
meters.AverageMeter = type("AverageMeter", (), {"__module__": "fairseq.meters"})
meter = meters.AverageMeter()
meter.avg = numpy.float64(1)
model = collections.OrderedDict(w=torch.ones(2).half())
state = {"args": argparse.Namespace(langs="x,y"), "model": model, "extra_state": {"m": meter}}
torch.save(state, "old.pt", _use_new_zipfile_serialization=False)
"""
    fairseq("python -c", tmp_path, script)
    fairseq("python", tmp_path, PLUGIN / "checkpoints.py", "out", "old.pt", "old.pt")
    assert read_json(tmp_path / "out/options.json") == {"langs": "x,y"}

    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = Path(shutil.copytree(base, tmp_path / "hostile"))
    with zipfile.ZipFile(folder / "checkpoint_last.pt", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(Hostile(), 2))
        archive.writestr("archive/version", "3")
    with pytest.raises(UserError, match="could run code"):
        train(training_data([], []), fine_tuning(folder, Language("ar"), updates=0), tmp_path)
    assert not (tmp_path / "ran").exists()


def test_an_interrupted_run_ends_as_an_undisturbed_one(fairseq, text, tmp_path, monkeypatch):
    """With versions, fresh noise each epoch, fairseq's syntax as text, and no tuning set."""
    from targman.nmt.fairseq.stages import Training

    sources = [f"<s> {number % 7} </s>" for number in range(200)]
    pairs = Pairs(sources, ["<unk> %20", "b\u200b|"] * 100, ["one", "two"] * 100)

    def redraw(epoch):
        return pairs._replace(sources=[line.replace(str(epoch), "?") for line in sources])

    data = TrainingData(pairs, [], [], words=str, redraw=redraw)
    settings = Settings(shape=Shape(1, 1, 32, 32, 2), updates=40, validations=4, device="cpu")
    settings = dataclasses.replace(settings, learning_rate=0.01, max_length=8, batch_tokens=30)
    settings = dataclasses.replace(settings, schedule="inverse_sqrt")
    assert train(data, settings, tmp_path / "whole")["versions"] == ["one", "two"]

    def interrupt(self, line):
        if "Saved checkpoint" in line and "@ 20 updates" in line:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Training, "_watch", interrupt)
        train(data, settings, tmp_path / "cut")
    last = tmp_path / "cut/work: here/train/checkpoint_last.pt"
    last.write_bytes(last.read_bytes()[:999])
    shutil.rmtree(tmp_path / "cut/model")
    assert train(data, settings, tmp_path / "cut")["updates"] == 40
    assert "Loaded checkpoint" in (tmp_path / "cut/model/logs/train.log").read_text()
    whole, cut = (tmp_path / name / "model/weights.safetensors" for name in ("whole", "cut"))
    assert whole.read_bytes() == cut.read_bytes()

    queries = [Query(sources[0], version=name) for name in ("one", "two")]
    found = engine.load(cut.parent, settings).decode(queries)
    assert [best.text for (best,) in found] == pairs.targets[:2]


def test_empty_output_at_the_first_validation_stops_the_run(text, tmp_path):
    from targman.nmt.examples import prepare_start
    from targman.nmt.fairseq import stages, vocabulary

    data, settings = training_data(*text[:2]), Settings(device="cpu", updates=100)
    prepare_start(data, settings, tmp_path / "start", vocabulary.prepare)
    training = stages.Training(data, settings, Environment.find(), tmp_path, tmp_path / "start")
    figures = {"num_updates": "10", "loss": "9", "chrf": "0", "empty": "1", "unknown": "1"}
    entry = json.dumps({f"valid_{name}": value for name, value in figures.items()})
    with pytest.raises(UserError, match="empty lines: it writes the unknown token"):
        training.stages()[-1].watch(f"2027-01-01 | INFO | valid | {entry}")


def test_checkpoints_that_a_kill_left_uncopied_are_restored(tmp_path):
    from targman.nmt.fairseq.stages import _mend_checkpoints

    assert not _mend_checkpoints(tmp_path)
    with zipfile.ZipFile(tmp_path / "checkpoint_1_10.pt", "w") as archive:
        archive.writestr("data", "ten")
    (tmp_path / "checkpoint_last.pt").write_bytes(b"PK")
    assert _mend_checkpoints(tmp_path)
    contents = [path.read_bytes() for path in tmp_path.iterdir()]
    assert len(contents) == 3 and len(set(contents)) == 1
