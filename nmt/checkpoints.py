"""Making a Hugging Face checkpoint ready for a language pair: the token fix, then its check."""

import dataclasses
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from targman import progress
from targman.engine import Pairs
from targman.errors import UserError
from targman.files import read_json, write_json
from targman.nmt import families, tokenizer_files
from targman.nmt.codec import SIDES, Codec, Layout, Side, open_splitter, vocabulary_file
from targman.nmt.extension import (
    WORD_START,
    Addition,
    check_round_trip,
    missing_pieces,
    new_rows,
    respell,
)
from targman.nmt.families import Codes, Family
from targman.nmt.settings import Settings

CHECKPOINT = "checkpoint"  # the folder that `transformers` itself can open
OLD_ROWS = "targman_old_rows"  # in the configuration: how many tokens the base had

_SPARE = "<spare row {}>"
_NOTABLE_UNKNOWN_SHARE = 0.01


def load(kind: Any, base: str | Path, **options: Any) -> Any:
    """`kind.from_pretrained`, quietly and without running the checkpoint's own code."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(base, trust_remote_code=False, **options)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{base}: cannot load this checkpoint; give a hub name or a folder ({cause})"
        ) from None


def prepare(pairs: Pairs, versions: Sequence[str], settings: Settings, start: Path) -> None:
    """Write the codec's files and the extended checkpoint into `start`.

    The codes and targets are checked before any weights are fetched.
    """
    base = str(Path(settings.base).expanduser()) if settings.base[0] == "~" else settings.base
    config = load(transformers.AutoConfig, base)
    tokenizer = load(transformers.AutoTokenizer, base)
    family = families.family_of(tokenizer, config, base)
    old = _tokens_by_row(tokenizer, config.vocab_size, base)
    ids = {token: number for number, token in enumerate(old)}
    old_codes = families.known_codes(family, old)
    codes = families.choose_codes(family, tokenizer, old_codes, settings)
    tags = {version: f"<2{version}>" for version in versions}
    marks = [*codes.additions]
    marks += [Addition(tag, respell(WORD_START + v, (), ids)) for v, tag in tags.items()]

    tokenizer.save_pretrained(start / CHECKPOINT)
    _copy_tokenizer(family, start)
    pieces = {side: _missing(pairs, side, settings, family, start, old) for side in SIDES}
    every = (*marks, *pieces["source"], *pieces["target"])
    additions = list({one.token: one for one in every if one.token not in ids}.values())
    tokens = old + [addition.token for addition in additions]
    special = [*tokenizer.all_special_tokens, *old_codes, *(mark.token for mark in marks)]
    special += [token for n, token in enumerate(old) if token == _SPARE.format(n)]
    if additions or any(pieces.values()):
        _extend_tokenizer(family, start / CHECKPOINT, tokens, pieces, marks, special)
        _copy_tokenizer(family, start)
        progress.note(
            f"Added to {family.name}'s vocabulary: {len(additions):,} tokens"
            + "".join(f", {code.token} from {code.donors[0]}" for code in codes.additions)
        )
    for side in SIDES:
        write_json(vocabulary_file(start, side), tokens)
    _layout(family, tokenizer, config, codes, special, tags).save(start)
    _add_prefix(start, settings.prefix, old_codes, family)
    _check_text(Codec(start), pairs)
    if settings.restrict_output and settings.updates:
        _restrict_output(start, pairs.targets)

    model = load(transformers.AutoModelForSeq2SeqLM, base, dtype=torch.float32)
    _add_rows(model, ids, additions)
    setattr(model.config, OLD_ROWS, len(old))
    forced = [tokens.index(token) for token in codes.target_prefix]
    model.generation_config.forced_bos_token_id = forced[0] if forced else None
    save_model(model, start / CHECKPOINT)


def save_model(model: Any, folder: Path) -> None:
    """Write weights as safetensors, beside the tokenizer that is already in `folder`."""
    try:
        model.generation_config.validate(strict=True)
    except ValueError:  # older checkpoints hold options that `transformers` now refuses to save
        forced = model.generation_config.forced_bos_token_id
        model.generation_config = transformers.GenerationConfig.from_model_config(model.config)
        model.generation_config.forced_bos_token_id = forced
    model.save_pretrained(folder)


def _tokens_by_row(tokenizer: Any, rows: int, base: str) -> list[str]:
    """The token of each embedding row. Rows without one are named, so that no id moves."""
    ids = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    tokens = {number: token for token, number in ids.items()}
    if max(tokens) >= rows:
        raise UserError(
            f"{base}: its token {tokens[max(tokens)]!r} has no row in the model; "
            "save the checkpoint again after resize_token_embeddings"
        )
    return [tokens.get(number, _SPARE.format(number)) for number in range(rows)]


def _copy_tokenizer(family: Family, start: Path) -> None:
    copies = dict(zip(("source.spm", "target.spm"), family.sentencepiece, strict=False))
    for copy, original in (copies or {"tokenizer.json": "tokenizer.json"}).items():
        shutil.copyfile(start / CHECKPOINT / original, start / copy)


def _missing(
    pairs: Pairs, side: Side, settings: Settings, family: Family, start: Path, old: list[str]
) -> list[Addition]:
    lines = pairs.sources if side == "source" else pairs.targets
    if not settings.extend or not lines:
        return []
    known = set(old)
    if family.sentencepiece:  # a piece is of use only if the splitter and the model both have it
        from sentencepiece import SentencePieceProcessor

        model = SentencePieceProcessor(str(start / f"{side}.spm"))
        known &= set(model.id_to_piece(list(range(model.get_piece_size()))))
    splitter = open_splitter(start, "sentencepiece" if family.sentencepiece else "tokenizers", side)
    return missing_pieces(map(splitter.normalize, lines), known, getattr(settings, side))


def _extend_tokenizer(
    family: Family,
    folder: Path,
    tokens: list[str],
    pieces: dict[Side, list[Addition]],
    marks: list[Addition],
    special: list[str],
) -> None:
    for side, name in zip(SIDES, family.sentencepiece, strict=False):
        model = tokenizer_files.extend_sentencepiece((folder / name).read_bytes(), pieces[side])
        (folder / name).write_bytes(model)
    ids = {token: number for number, token in enumerate(tokens)}
    if family is families.M2M100:
        listed = read_json(folder / "vocab.json")
        later = {token: number for token, number in ids.items() if token not in listed}
        tokenizer_files.list_added_tokens(folder, later, special)
        return
    if family is families.MARIAN:
        write_json(folder / "vocab.json", ids)
    else:
        both = pieces["source"] + pieces["target"]
        tokenizer_files.extend_tokenizer_json(folder / "tokenizer.json", tokens, both)
    # A new code is never saved as `src_lang`: mBART-50's tokenizer could not be loaded again.
    tokenizer = load(transformers.AutoTokenizer, folder)
    tokenizer.add_special_tokens(
        {"extra_special_tokens": [mark.token for mark in marks]}, replace_extra_special_tokens=False
    )
    tokenizer.save_pretrained(folder)


def _layout(
    family: Family,
    tokenizer: Any,
    config: Any,
    codes: Codes,
    special: list[str],
    tags: dict[str, str],
) -> Layout:
    padded_start = family in (families.MARIAN, families.T5)
    positions = getattr(config, "max_position_embeddings", 1024)
    return Layout(
        "sentencepiece" if family.sentencepiece else "tokenizers",
        tokenizer.pad_token if padded_start else tokenizer.eos_token,
        tokenizer.eos_token,
        tokenizer.unk_token,
        tokenizer.pad_token,
        tuple(dict.fromkeys(special)),
        codes.source_prefix,
        (tokenizer.eos_token, *codes.source_suffix),
        codes.target_prefix,
        tags,
        window=positions // 2,
        max_positions=positions - 1,
    )


def _add_prefix(start: Path, prefix: str, codes: Sequence[str], family: Family) -> None:
    codec = Codec(start)
    pieces: list[str] = []
    for word in prefix.split():
        if word in codes:
            pieces.append(word)
        elif families.known_codes(family, [word]):
            raise UserError(
                f"the checkpoint does not know the language code {word} in prefix: "
                "correct it, or leave prefix empty and set target.code and target.donor"
            )
        else:
            pieces += codec.split(word, "source").pieces
    opening = (*codec.layout.source_prefix, *pieces)
    dataclasses.replace(codec.layout, source_prefix=opening).save(start)


def _check_text(codec: Codec, pairs: Pairs) -> None:
    check_round_trip(
        pairs.targets, lambda line: " ".join(codec.join(codec.split(line, "target").pieces)[0])
    )
    unknown = codec.layout.unknown
    blind = sum(unknown in codec.split(line, "source").pieces for line in pairs.sources)
    if blind > _NOTABLE_UNKNOWN_SHARE * len(pairs.sources):
        progress.warn(
            f"{blind:,} training sources hold characters that the checkpoint cannot read; "
            "set extend = true in the recipe, or romanise them"
        )


def _restrict_output(start: Path, targets: Sequence[str]) -> None:
    """Keep in the target vocabulary the pieces of `targets` and their single characters."""
    codec = Codec(start)
    layout = codec.layout
    used = {piece for line in targets for piece in codec.split(line, "target").pieces}
    used |= set("".join(used))
    used |= {layout.start, layout.end, layout.unknown, layout.padding, *layout.target_prefix}
    write_json(vocabulary_file(start, "target"), [t for t in codec.ids["target"] if t in used])


def _add_rows(model: Any, ids: dict[str, int], additions: Sequence[Addition]) -> None:
    """Append a row for each addition to every table of tokens. No old row changes or goes."""
    if not additions:
        return
    size = len(ids) + len(additions)
    tables = [model.get_encoder().embed_tokens, model.get_decoder().embed_tokens]
    for layer in (*tables, model.get_input_embeddings(), model.lm_head):
        weight = layer.weight
        if len(weight) < size:  # tied layers share one table
            rows = new_rows(weight.detach().numpy(), ids, additions, seed=0)
            weight.data = torch.cat([weight.data, torch.from_numpy(rows)])
    if hasattr(model, "final_logits_bias"):
        bias = model.final_logits_bias[0]
        new = [bias[[ids[d] for d in one.donors] or slice(None)].mean() for one in additions]
        model.final_logits_bias = torch.cat([bias, torch.stack(new)])[None]
    model.config.vocab_size = size
    if hasattr(model.config, "decoder_vocab_size"):
        model.config.decoder_vocab_size = size
