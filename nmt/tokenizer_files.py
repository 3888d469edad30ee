"""Writing new pieces into a tokenizer's own vocabulary, with every old id unchanged.

`add_tokens` cannot do this: its tokens are cut out before the text is split, and come back with
spaces around them.
"""

import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from targman.files import read_json, write_json
from targman.nmt.extension import Addition

_NEVER = -100.0  # the unigram score of a token that only holds its id's place


def extend_sentencepiece(model: bytes, additions: Sequence[Addition]) -> bytes:
    """A SentencePiece model with `additions` after its own pieces."""
    schema = importlib.import_module("sentencepiece.sentencepiece_model_pb2")  # generated, untyped
    proto = schema.ModelProto.FromString(model)
    known = {piece.piece for piece in proto.pieces}
    ranked = proto.trainer_spec.model_type == schema.TrainerSpec.BPE  # scores order the merges
    last = min(piece.score for piece in proto.pieces)
    for rank, addition in enumerate(additions, 1):
        if addition.token not in known:
            score = last - rank if ranked else addition.log_probability
            proto.pieces.add(piece=addition.token, score=score)
    return bytes(proto.SerializeToString())


def extend_tokenizer_json(path: Path, tokens: Sequence[str], pieces: Sequence[Addition]) -> None:
    """Make a unigram or byte-pair `tokenizer.json` hold `tokens`, of which `pieces` are new text.

    Added tokens are numbered after the vocabulary, so they enter it first, to keep their ids.
    """
    state = read_json(path)
    model = state["model"]
    if model["type"] == "Unigram":
        scores = {piece.token: piece.log_probability for piece in pieces}
        later = tokens[len(model["vocab"]) :]
        model["vocab"] += [[token, scores.get(token, _NEVER)] for token in later]
    else:
        ids = model["vocab"] = {token: number for number, token in enumerate(tokens)}
        model["merges"] += [
            [token[:cut], token[cut:]]
            for token in dict.fromkeys(piece.token for piece in pieces)
            for cut in range(1, len(token))
            if token[:cut] in ids and token[cut:] in ids
        ]
    write_json(path, state)


def list_added_tokens(folder: Path, ids: Mapping[str, int], special: Sequence[str]) -> None:
    """Give tokens their ids outside `vocab.json`, whose size fixes M2M-100's language ids."""
    path = folder / "tokenizer_config.json"
    config = read_json(path)
    config["added_tokens_decoder"] = config.get("added_tokens_decoder", {}) | {
        str(number): {"content": token, "special": token in special, "normalized": False}
        for token, number in ids.items()
    }
    config["extra_special_tokens"] = [token for token in ids if token in special]
    config["split_special_tokens"] = True  # SentencePiece sees the whole line
    write_json(path, config)
