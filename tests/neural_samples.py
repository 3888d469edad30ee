"""A toy language pair, and tiny checkpoints of the five families with their real classes."""

import io
import json
import random

from targman.engine import Pairs, TrainingData

FAMILIES = ("marian", "m2m100", "nllb", "mbart50", "t5")

WORDS = {
    "king": "ܡܠܟܐ",
    "great": "ܪܒܐ",
    "house": "ܒܝܬܐ",
    "day": "ܝܘܡܐ",
    "son": "ܒܪܐ",
    "water": "ܡܝܐ",
    "book": "ܟܬܒܐ",
    "peace": "ܫܠܡܐ",
}
_ARABIC = ["ملك", "رب", "بيت", "يوم", "بر", "ماء", "كتاب", "سلام", "شمس", "ملكا"]
_LATIN = (
    "the quick brown fox jumps over a lazy dog while every other animal watches from behind "
    "trees near rivers under mountains le roi grand maison jour fils eau livre paix . , : < / >"
)


def toy_data(count=400, versions=("",), tune=20):
    """A few English words, translated word for word. A second version reverses them."""
    rng = random.Random(1)
    lines = [
        sorted(rng.sample(list(WORDS), rng.randint(1, 3)), key=list(WORDS).index)
        for _ in range(count + tune)
    ]

    def target(words, version):
        return " ".join(WORDS[word] for word in words[:: -1 if version else 1])

    rows = [
        (" ".join(words), target(words, index), version)
        for words in lines[:count]
        for index, version in enumerate(versions)
    ]
    held = lines[count:]
    return TrainingData(
        Pairs(*map(list, zip(*rows, strict=True))),
        [" ".join(words) for words in held],
        [[target(words, index) for index in range(len(versions))] for words in held],
        str,
    )


def _sentencepiece(path, kind):
    """Train a model that knows English and Arabic, but no Syriac. Returns (piece, score) pairs."""
    import sentencepiece

    rng = random.Random(2)
    words = [*WORDS, *_ARABIC, *_LATIN.split()]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(" ".join(rng.sample(words, 6)) for _ in range(500)),
        model_writer=model,
        model_type=kind,
        vocab_size=260 if kind == "bpe" else 140,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    splitter = sentencepiece.SentencePieceProcessor(str(path))
    return [(splitter.id_to_piece(n), splitter.get_score(n)) for n in range(3, len(splitter))]


def _vocabulary(folder, tokens):
    ids = {token: number for number, token in enumerate(tokens)}
    (folder / "vocab.json").write_text(json.dumps(ids))
    return ids


def _tokenizer(family, scratch):
    """The family's tokenizer, and how many rows its model has: some families have spare ones."""
    import transformers

    model = scratch / "pieces.model"
    scored = _sentencepiece(model, "bpe" if family in ("m2m100", "nllb") else "unigram")
    pieces = [piece for piece, _ in scored]
    fairseq, vocabulary = ["<s>", "<pad>", "</s>", "<unk>"], str(scratch / "vocab.json")
    if family == "marian":
        ids = _vocabulary(scratch, ["</s>", "<unk>", ">>fra<<", ">>ara<<", *pieces, "<pad>"])
        return transformers.MarianTokenizer(str(model), str(model), vocabulary), len(ids)
    if family == "m2m100":
        ids = _vocabulary(scratch, fairseq + pieces)
        codes = list(transformers.M2M100Tokenizer(vocabulary, str(model)).lang_token_to_id)
        tokenizer = transformers.M2M100Tokenizer(
            vocabulary, str(model), additional_special_tokens=codes
        )
        return tokenizer, len(ids) + len(codes) + 8
    if family == "nllb":
        ids = _vocabulary(scratch, fairseq + pieces)
        cuts = ((piece[:n], piece[n:]) for piece in pieces for n in range(1, len(piece)))
        merges = [cut for cut in cuts if cut[0] in ids and cut[1] in ids]
        tokenizer = transformers.NllbTokenizer(ids, merges)
        return tokenizer, len(tokenizer) + 2
    if family == "mbart50":
        controls = [("<unk>", 0.0), ("<s>", 0.0), ("</s>", 0.0)]
        tokenizer = transformers.MBart50Tokenizer(controls + scored)
        return tokenizer, len(tokenizer)
    controls = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0)]
    tokenizer = transformers.T5Tokenizer(controls + scored, extra_ids=4)
    return tokenizer, len(tokenizer) + 3


def tiny_checkpoint(family, folder):
    """Save a randomly initialised model of `family`, laid out as the real ones are."""
    import torch
    import transformers

    (folder / "scratch").mkdir(parents=True)
    tokenizer, rows = _tokenizer(family, folder / "scratch")
    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    start = pad if family in ("marian", "t5") else end
    common = {"vocab_size": rows, "d_model": 32, "pad_token_id": pad, "eos_token_id": end}
    common["decoder_start_token_id"] = start
    if family == "t5":
        sizes = {"d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0}
        config = transformers.T5Config(**common, **sizes)
    else:
        kind = {"marian": "Marian", "mbart50": "MBart"}.get(family, "M2M100")
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64, "layerdrop": 0.0}
        config = getattr(transformers, f"{kind}Config")(
            **common,
            **{f"{half}_{k}": v for half in ("encoder", "decoder") for k, v in sizes.items()},
            max_position_embeddings=128,
            scale_embedding=True,
            dropout=0.0,
            attention_dropout=0.0,
            init_std=0.1,
        )
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
