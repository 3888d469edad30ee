"""What the fairseq engine does without fairseq."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.errors import UserError
from targman.nmt.fairseq import engine
from targman.nmt.fairseq.architecture import Architecture
from targman.nmt.fairseq.environment import Environment
from targman.nmt.fairseq.vocabulary import RESERVED, read_dictionary, symbols
from targman.nmt.settings import Settings, Shape

AWKWARD = ["<s>", "</s>", "<unk>", "<pad>", "%3Cs%3E", "%20", "a b", "a\xa0b", "\x85", "\n"]


@given(st.lists(st.sampled_from(AWKWARD) | st.text(min_size=1), unique=True))
def test_every_token_gets_a_symbol_of_its_own_that_fairseq_cannot_split(tokens):
    spelt = symbols([*RESERVED, *tokens])
    assert spelt[:4] == ["<s>", "<pad>", "</s>", "<unk>"]
    assert len(set(spelt)) == len(tokens) + 4
    assert " ".join(spelt).split() == spelt


def test_a_dictionary_keeps_every_row_in_its_place(tmp_path):
    path = tmp_path / "dict.txt"
    path.write_bytes("\ufeff▁a 9\r\n1 1\r\n\x85 1\r\n▁a 2 #fairseq:overwrite\r\n\r\n".encode())
    assert read_dictionary(path)[4:] == ["<spare row 4>", "1", "\x85", "▁a"]
    path.write_text("a 1\n\nb 1\n")
    with pytest.raises(UserError, match=r"dict\.txt, line 2: expected a symbol"):
        read_dictionary(path)


def test_only_the_shape_passes_from_a_checkpoint_to_fairseq():
    shape = Architecture.of_shape(Shape())
    options = dataclasses.asdict(shape) | {"user_dir": "/evil", "layernorm_embedding": None}
    assert Architecture.of_options(options, "x.pt") == shape
    flags = " ".join(shape.flags())
    assert "--encoder-layers 3 " in flags and "--encoder-normalize-before --" in flags
    assert "--layernorm-embedding" not in flags
    with pytest.raises(UserError, match=r"x\.pt: encoder_layers"):
        Architecture.of_options(options | {"encoder_layers": "3 --user-dir"}, "x.pt")


def test_methods_that_fairseq_lacks_are_named():
    assert engine.not_applied(Settings(optimizer="adamw", word_dropout=0)) == []
    lacking = engine.not_applied(Settings(optimizer="muon", lora_rank=8, word_dropout=0))
    assert lacking == ["optimizer = 'muon'", "lora_rank = 8"]


def test_a_missing_environment_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setenv("TARGMAN_FAIRSEQ", str(tmp_path))
    with pytest.raises(UserError, match="make fairseq"):
        Environment.find().require()
