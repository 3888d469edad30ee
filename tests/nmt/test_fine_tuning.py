"""The five families, with their real classes: extend, train, save, reload, export, translate."""

import functools
import shutil
from dataclasses import replace

import pytest
import regex
from neural_samples import FAMILIES, WORDS, toy_data

from targman.engine import Pairs, Query, TrainingData
from targman.errors import UserError
from targman.files import read_json
from targman.nmt import engine
from targman.nmt.settings import Language, Settings

pytestmark = pytest.mark.heavy

CODES = {"marian": ">>syr<<", "m2m100": "__syr__", "nllb": "syr_Syrc", "mbart50": "syr_Syrc"}
DONORS = {"marian": ">>ara<<", "m2m100": "__ar__", "nllb": "arb_Arab", "mbart50": "ar_AR"}
NO_DATA = TrainingData(Pairs([], [], []), [], [], str)
QUICK = Settings(
    source=Language("en"),
    target=Language("syr"),
    updates=250,
    batch_tokens=128,
    learning_rate=5e-3,
    validations=1,
    precision="float32",
    device="cpu",
    quantization="float32",
    length_penalty=1.0,
    beam=1,
)


def open_checkpoint(folder):
    import transformers

    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    return transformers.AutoTokenizer.from_pretrained(folder), model


def all_ids(tokenizer):
    return tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})


def generate(folder, lines):
    """What `transformers` alone makes of a saved checkpoint."""
    tokenizer, model = open_checkpoint(folder)
    inputs = tokenizer(lines, return_tensors="pt", padding=True)
    outputs = model.generate(**inputs, max_new_tokens=20, num_beams=1)
    return tokenizer.batch_decode(outputs, skip_special_tokens=True)


def translate(folder, lines, settings=QUICK, version=""):
    found = engine.load(folder, settings).decode([Query(line, version=version) for line in lines])
    return [hypotheses[0].text for hypotheses in found]


def accuracy(lines, data, version=0):
    right = [line == row[version] for line, row in zip(lines, data.tune_references, strict=True)]
    return sum(right) / len(right)


@pytest.fixture(scope="module")
def tuned(tiny_base, train_model):
    return functools.cache(
        lambda family: train_model(toy_data(), replace(QUICK, base=str(tiny_base(family))))[0]
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_writes_syriac_and_its_export_agrees_with_transformers(family, tuned):
    data = toy_data()
    lines = translate(tuned(family), data.tune_sources)
    assert accuracy(lines, data) >= 0.8
    prefix = ">>syr<< " if family == "marian" else ""
    assert lines == generate(tuned(family) / "checkpoint", [prefix + s for s in data.tune_sources])


@pytest.mark.parametrize("family", FAMILIES)
def test_extending_changes_no_old_id_row_or_logit(family, tiny_base, tuned):
    import torch

    old_tokenizer, old = open_checkpoint(tiny_base(family))
    tokenizer, new = open_checkpoint(tuned(family).parent / "work/start/checkpoint")
    ids = all_ids(tokenizer)
    assert all_ids(old_tokenizer).items() <= ids.items()
    assert set(old_tokenizer.all_special_tokens) <= set(tokenizer.all_special_tokens)
    tokens = read_json(tuned(family) / "source_vocabulary.json")
    assert len(tokens) == new.config.vocab_size > old.config.vocab_size
    assert all(tokens[number] == token for token, number in ids.items())

    inputs = old_tokenizer(["the great king"], return_tensors="pt")
    assert tokenizer(["the great king"]).input_ids == inputs.input_ids.tolist()
    before, after = (m(**inputs, decoder_input_ids=inputs.input_ids).logits for m in (old, new))
    torch.testing.assert_close(after[..., : old.config.vocab_size], before)

    rows = new.get_input_embeddings().weight
    if family in CODES:
        torch.testing.assert_close(rows[ids[CODES[family]]], rows[ids[DONORS[family]]])
    if family in CODES and family != "marian":
        assert new.generation_config.forced_bos_token_id == ids[CODES[family]]
    assert torch.cosine_similarity(rows[ids["ܫ"]], rows[ids["ش"]], dim=0) > 0.9


@pytest.mark.parametrize("family", FAMILIES)
def test_new_pieces_come_back_without_stray_spaces(family, tuned):
    tokenizer, _ = open_checkpoint(tuned(family) / "checkpoint")
    text = "ܡܠܟܐ ܪܒܐ ܟܠܒܬܐ"
    tokenizer.tgt_lang = "fr" if family == "m2m100" else None
    ids = tokenizer(text_target=text).input_ids
    assert tokenizer.decode(ids, skip_special_tokens=True) == text
    assert "▁ܡܠܟܐ" in tokenizer.convert_ids_to_tokens(ids)


@pytest.mark.parametrize("family", ["nllb", "mbart50"])
@pytest.mark.parametrize("code_added", [False, True])
def test_the_papers_empty_output_which_the_code_alone_does_not_cure(
    family, code_added, tiny_base, tmp_path
):
    import torch

    tokenizer, model = open_checkpoint(tiny_base(family))
    if code_added:
        extra = {"extra_special_tokens": ["syr_Syrc"]}
        tokenizer.add_special_tokens(extra, replace_extra_special_tokens=False)
        model.resize_token_embeddings(model.config.vocab_size + 1, mean_resizing=False)
    tokenizer.tgt_lang = "syr_Syrc"
    sources, targets, _ = toy_data(32).train
    batch = tokenizer(sources, text_target=targets, return_tensors="pt", padding=True)
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(40):
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    code = tokenizer.convert_tokens_to_ids("syr_Syrc")
    assert (code == tokenizer.unk_token_id) != code_added
    outputs = model.generate(batch.input_ids, forced_bos_token_id=code, max_new_tokens=12)
    assert not "".join(tokenizer.batch_decode(outputs, skip_special_tokens=True)).strip()


def test_mbart_reloads_with_the_new_code_in_both_directions(tiny_base, train_model, tuned):
    data = toy_data()
    sources, targets, versions = data.train
    backward = TrainingData(Pairs(targets, sources, versions), [], [], str)
    settings = replace(
        QUICK, base=str(tiny_base("mbart50")), source=Language("syr"), target=Language("en")
    )
    folder, _ = train_model(backward, settings)
    assert translate(folder, ["ܡܠܟܐ ܪܒܐ"]) == ["king great"]
    firsts = []
    for model in folder, tuned("mbart50"):
        tokenizer, _ = open_checkpoint(model / "checkpoint")
        tokenizer.src_lang = tokenizer.tgt_lang = "syr_Syrc"
        batch = tokenizer("ܡܠܟܐ", text_target="ܡܠܟܐ")
        firsts += [batch.input_ids[0], batch.labels[0]]
    assert len(set(firsts)) == 1
    assert firsts[0] != tokenizer.unk_token_id


@pytest.mark.parametrize(
    ("family", "changes", "message"),
    [
        ("nllb", {"extend": False}, "does not know the target language code syr_Syrc"),
        ("nllb", {"target": Language(code="fra_Latm")}, "code fra_Latm: set target.code"),
        ("nllb", {"target": Language()}, "needs a target language"),
        ("nllb", {"target": Language("syr", donor="xyz")}, "nor its donor xyz"),
        ("nllb", {"updates": 0}, "does not know the target language code"),
        ("mbart50", {"extend": False, "target": Language("ar")}, "target 1 does not survive.*ܐ"),
        ("marian", {"prefix": ">>frx<< "}, ">>frx<< in prefix"),
        ("t5", {"extend": False}, "does not survive"),
    ],
)
def test_the_check_stops_before_any_weights_are_read(
    family, changes, message, tiny_base, train_model, tmp_path
):
    base = shutil.copytree(tiny_base(family), tmp_path / "base")
    (base / "model.safetensors").unlink()
    with pytest.raises(UserError, match=message):
        train_model(toy_data(), replace(QUICK, base=str(base), **changes))


def test_empty_output_at_the_first_validation_stops_with_its_cause(
    tiny_base, train_model, monkeypatch
):
    monkeypatch.setattr("targman.nmt.checkpoints.check_round_trip", lambda lines, through: None)
    settings = replace(QUICK, base=str(tiny_base("nllb")), target=Language("ar"), extend=False)
    with pytest.raises(UserError, match="empty lines: it writes the unknown token"):
        train_model(toy_data(), replace(settings, updates=120, validations=3))


def test_tokens_past_the_last_row_are_refused(tiny_base, train_model, tmp_path):
    base = shutil.copytree(tiny_base("mbart50"), tmp_path / "base")
    tokenizer, _ = open_checkpoint(base)
    tokenizer.add_tokens(["ܐ"])
    tokenizer.save_pretrained(base)
    with pytest.raises(UserError, match="'ܐ' has no row"):
        train_model(toy_data(), replace(QUICK, base=str(base)))


def test_a_folder_without_a_checkpoint_is_named(train_model, tmp_path):
    with pytest.raises(UserError, match="cannot load this checkpoint"):
        train_model(toy_data(), replace(QUICK, base=str(tmp_path)))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_finished_checkpoint_is_imported_as_it_is_in_int8(family, tuned, train_model):
    base = tuned(family) / "checkpoint"
    settings = replace(QUICK, base=str(base), updates=0, quantization="int8")
    folder, _ = train_model(NO_DATA, settings)
    sources = toy_data().tune_sources
    assert translate(folder, sources, settings) == translate(tuned(family), sources)
    kept = folder / "checkpoint/model.safetensors"
    assert kept.read_bytes() == (base / "model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("family", "restricted"), [("nllb", True), ("marian", False), ("t5", True)]
)
def test_lora_learns_new_tokens_and_leaves_old_rows_alone(
    family, restricted, tiny_base, train_model
):
    import torch

    from targman.nmt.network import open_network

    settings = replace(
        QUICK,
        base=str(tiny_base(family)),
        lora_rank=8,
        gradient_checkpointing=True,
        restrict_output=restricted,
    )
    data = toy_data()
    folder, facts = train_model(data, settings)
    assert all(regex.fullmatch(r"[\p{Syriac} ]+", line) for line in translate(folder, ["king"]))
    # The merged export gives the probabilities that the adapters gave in training.
    network = open_network(folder.parent / "work/start", settings, 0).eval()
    network.load_state_dict(torch.load(folder.parent / "work/state.pt")["weights"], strict=False)
    assert network.row_changes.abs().sum() > 0
    decoder = engine.load(folder, settings)
    source, target = (torch.tensor([ids]) for ids in decoder.codec.encode("son", "ܒܪܐ", ""))
    expected = network.logits(source, target[:, :-1]).log_softmax(-1)[-2, target[0, -2]]
    [score] = decoder.score(["son"], ["ܒܪܐ"])
    assert score.tokens[0] == pytest.approx(expected.item(), abs=1e-3)
    assert score.tokens[0] > -1
    old, new = (open_checkpoint(f)[1] for f in (tiny_base(family), folder / "checkpoint"))
    assert facts["trainable_weights"] < old.num_parameters() * 0.6
    rows = old.get_input_embeddings().weight
    assert torch.equal(new.get_input_embeddings().weight[: len(rows)], rows)


def test_a_tag_chooses_the_version(tiny_base, train_model):
    data = toy_data(versions=("plain", "backward"))
    folder, facts = train_model(data, replace(QUICK, base=str(tiny_base("nllb")), updates=350))
    assert facts["versions"] == ["plain", "backward"]
    assert translate(folder, ["king great"], version="plain") == ["ܡܠܟܐ ܪܒܐ"]
    assert translate(folder, ["king great"], version="backward") == ["ܪܒܐ ܡܠܟܐ"]


@pytest.mark.parametrize("family", FAMILIES)
def test_special_tokens_in_a_users_text_stay_text(family, tuned):
    codec = engine.load(tuned(family), QUICK).codec
    pieces = codec.split("king </s> <pad> <unk>", "source").pieces
    assert not set(pieces) & set(codec.layout.special)
    assert codec.join(pieces)[0] == ["king", "</s>", "<pad>", "<unk>"]


def test_scores_are_by_word_and_unknown_letters_are_reported(tuned):
    decoder = engine.load(tuned("nllb"), QUICK)
    right, wrong = decoder.score(["king great"] * 2, ["ܡܠܟܐ ܪܒܐ", "ܡܠܟܐ ܟܠܒܬܐ"])
    assert len(wrong.tokens) == 2
    assert wrong.tokens[0] == pytest.approx(right.tokens[0], abs=1e-3)
    assert wrong.total < right.total - 3
    [[found]] = decoder.decode([Query("king ⲣⲣⲟ")])
    assert found.unknown == (1,)
    assert regex.fullmatch(r"[\p{Syriac} ]+", found.text)
    assert WORDS["king"] in found.text
