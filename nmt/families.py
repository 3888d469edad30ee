"""The five families of pre-trained models, and how each is told its languages."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from targman.errors import UserError
from targman.nmt.extension import Addition, choose_code
from targman.nmt.settings import Language, Settings


class Family(NamedTuple):
    """What differs between the families' tokenizers."""

    name: str
    model_type: str
    code_pattern: str = ""  # spells a language's token from its code; empty if there are none
    code_form: str = ""  # a regular expression for the codes
    sentencepiece: tuple[str, ...] = ()  # the source's and the target's file; or tokenizer.json


_TWO_PARTS = "[a-z]{2,3}_[A-Z][A-Za-z]{1,3}"
MARIAN = Family("Marian", "marian", ">>{}<<", r"\w+", ("source.spm", "target.spm"))
M2M100 = Family("M2M-100", "m2m_100", "__{}__", r"[a-z]\w+", ("sentencepiece.bpe.model",) * 2)
NLLB = Family("NLLB-200", "m2m_100", "{}", _TWO_PARTS)
MBART50 = Family("mBART-50", "mbart", "{}", _TWO_PARTS)
T5 = Family("T5", "t5")

_BY_TOKENIZER = {
    "MarianTokenizer": MARIAN,
    "M2M100Tokenizer": M2M100,
    "NllbTokenizer": NLLB,
    "MBart50Tokenizer": MBART50,
    "T5Tokenizer": T5,
}


class Codes(NamedTuple):
    """The language tokens around a line."""

    source_prefix: tuple[str, ...] = ()
    source_suffix: tuple[str, ...] = ()  # after the end token
    target_prefix: tuple[str, ...] = ()
    additions: tuple[Addition, ...] = ()  # those that the checkpoint lacks


def family_of(tokenizer: Any, config: Any, base: str) -> Family:
    """The family of a loaded checkpoint."""
    family = _BY_TOKENIZER.get(type(tokenizer).__name__)
    if family is None or family.model_type != config.model_type:
        names = ", ".join(known.name for known in _BY_TOKENIZER.values())
        raise UserError(
            f"{base}: a {config.model_type} model with a {type(tokenizer).__name__}; "
            f"the families that can be used are {names}"
        )
    if getattr(tokenizer, "separate_vocabs", False):
        raise UserError(f"{base}: it has two vocabularies; use a Marian model that has one")
    return family


def known_codes(family: Family, tokens: Sequence[str]) -> list[str]:
    """The language tokens in a vocabulary."""
    if not family.code_pattern:
        return []
    return list(filter(re.compile(family.code_pattern.format(family.code_form)).fullmatch, tokens))


def choose_codes(family: Family, tokenizer: Any, codes: Sequence[str], settings: Settings) -> Codes:
    """The tokens for the settings' languages. An unknown code is added, or else refused."""
    training = settings.extend and settings.updates > 0

    def choose(side: Language, name: str, own: str | None, extend: bool) -> list[Addition]:
        if side.code == "none":
            return []
        if side.code == "own":
            side = Language(code=own or "")
        return [choose_code(side, name, codes, family.code_pattern, extend)]

    if family is T5 or (family is MARIAN and (len(codes) < 2 or ">>" in settings.prefix)):
        return Codes()
    target = choose(settings.target, "target", getattr(tokenizer, "tgt_lang", None), training)
    if family is MARIAN:  # it is told only the target language, at the start of the source
        return Codes(_tokens(target), additions=_new(target))
    source = choose(settings.source, "source", tokenizer.src_lang, settings.extend)
    if not training:  # an untrained copy of the donor's row would be the donor
        source = [Addition((*code.donors, code.token)[0], ()) for code in source]
    if getattr(tokenizer, "legacy_behaviour", False):
        return Codes((), _tokens(source), _tokens(target), _new(source + target))
    return Codes(_tokens(source), (), _tokens(target), _new(source + target))


def _tokens(codes: Sequence[Addition]) -> tuple[str, ...]:
    return tuple(code.token for code in codes)


def _new(codes: Sequence[Addition]) -> tuple[Addition, ...]:
    return tuple(dict.fromkeys(code for code in codes if code.donors))
