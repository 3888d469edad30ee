"""The token fix: which codes and pieces a vocabulary lacks, and the rows that they start from.

Nothing here knows a model library. A vocabulary is a list of SentencePiece-style pieces, in
which `▁` opens a word, and an embedding is a NumPy matrix with a row for each.
"""

import io
import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from targman.errors import UserError
from targman.nmt.settings import Language
from targman.text.donors import get_donor
from targman.text.profile import get_profile

WORD_START = "▁"

_SUBWORDS_OF_A_KNOWN_SCRIPT = 50
_NOISE = 0.2  # of the old rows' spread; it tells apart pieces that are respelt alike
_LETTER_RUN = regex.compile(rf"{WORD_START}?\p{{L}}[\p{{L}}\p{{M}}]*")
_UNPRINTED = regex.compile(rf"[\p{{Cf}}\p{{Cc}}\ufffd{WORD_START}]")
_CODE_PARTS = regex.compile(r"([a-z]{2,3})(?:_([A-Za-z]+))?")


class Addition(NamedTuple):
    """A token to add, and the old tokens whose mean is its first row."""

    token: str
    donors: tuple[str, ...]
    log_probability: float = 0  # of a piece in the training text, for unigram tokenizers


def choose_code(
    side: Language, name: str, codes: Sequence[str], pattern: str, extend: bool
) -> Addition:
    """The token that names a side's language. It has a donor only if it is not among `codes`.

    `name` is source or target. `pattern` spells a token from a code, as `__{}__` does.
    """
    if not side.code and not side.language:
        raise UserError(f"this checkpoint needs a {name} language: set {name}.code in the recipe")
    token = _spelt(side.code, pattern) if side.code else _match(side.language, codes)
    if token in codes:
        return Addition(token, ())
    token = token or _invent(side.language, codes, pattern)
    unknown = f"the checkpoint does not know the {name} language code {token}"
    if not extend:
        raise UserError(f"{unknown}: set {name}.code to one that it knows, or train with extend")
    wanted = side.donor or get_donor(side.language or _parts(token)[0]).language
    if not wanted:
        raise UserError(
            f"{unknown}: set {name}.code to one that it knows, or set {name}.donor to a related "
            f"language, such as {codes[0]}, to add it"
        )
    donor = _spelt(wanted, pattern)
    donor = donor if donor in codes else _match(wanted, codes)
    if not donor:
        raise UserError(f"{unknown}, nor its donor {wanted}: set {name}.donor to one that it knows")
    return Addition(token, (donor,))


def _spelt(code: str, pattern: str) -> str:
    opening, closing = pattern.split("{}")
    return pattern.format(code.removeprefix(opening).removesuffix(closing))


def _parts(token: str) -> tuple[str, str]:
    found = _CODE_PARTS.search(token)
    return (found[1], found[2] or "") if found else ("", "")


def _match(language: str, codes: Sequence[str]) -> str:
    """The code for a language, whichever ISO 639 part each is written in; "" if there is none."""
    from langcodes import standardize_tag

    def standard(token: str) -> str:
        return str(standardize_tag(_parts(token)[0] or "und", macro=True))

    wanted, scripts = standard(language.lower()), ("", get_profile(language).script)
    matches = [code for code in codes if standard(code) == wanted]
    return min(matches, key=lambda code: _parts(code)[1] not in scripts, default="")


def _invent(language: str, codes: Sequence[str], pattern: str) -> str:
    """A new code, with its script if the checkpoint's codes have two parts: syr_Syrc."""
    profile = get_profile(language)
    two_parts = profile.script and all(_parts(code)[1] for code in codes)
    return pattern.format(f"{profile.code}_{profile.script}" if two_parts else profile.code)


def missing_pieces(lines: Iterable[str], known: Iterable[str], side: Language) -> list[Addition]:
    """The characters of `lines` that `known` lacks, then subwords for the scripts that it lacks.

    `lines` are normalised as the tokenizer does. Subwords come in the order of their merges, and
    hold only letters of the new scripts, so text in any other script is split as before.
    """
    known = set(known)
    words = Counter(WORD_START + word for line in lines for word in line.split())
    counts: Counter[str] = Counter()
    runs: Counter[str] = Counter()
    for word, count in words.items():
        for character in word:
            counts[character] += count
        for run in _LETTER_RUN.findall(word):
            runs[run] += count
    pieces = sorted(counts)
    subwords = Counter(_script(piece) for piece in known if len(piece.lstrip(WORD_START)) > 1)
    new_runs = {
        run: count
        for run, count in runs.items()
        if subwords[_script(run)] < _SUBWORDS_OF_A_KNOWN_SCRIPT
        and len({_script(letter) for letter in run if letter.isalpha()}) == 1
    }
    if new_runs and side.new_pieces:
        uses = _learn_subwords(new_runs, side.new_pieces)
        pieces += [piece for piece in uses if len(piece) > 1]
        for piece, count in uses.items():
            counts[piece] = count
    total = math.log(counts.total() + len(pieces) or 1)
    spellings = get_donor(side.language or _parts(side.code)[0]).spellings
    return [
        Addition(piece, respell(piece, spellings, known), math.log(counts[piece] + 1) - total)
        for piece in pieces
        if piece not in known
    ]


def _script(piece: str) -> str:
    """The first word of the first letter's Unicode name, such as SYRIAC."""
    return unicodedata.name(piece.lstrip(WORD_START)[:1] or " ", "").partition(" ")[0]


def _learn_subwords(runs: Mapping[str, int], size: int) -> dict[str, int]:
    """Byte-pair pieces in the order of their merges, each with its count in the split text."""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(run for run, count in sorted(runs.items()) for _ in range(count)),
        model_writer=model,
        model_type="bpe",
        vocab_size=size + len(set("".join(runs))) + 3,  # the letters and three control pieces
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        num_threads=1,
        minloglevel=2,
    )
    splitter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    uses = dict.fromkeys(map(splitter.id_to_piece, range(3, splitter.get_piece_size())), 0)
    for run, count in runs.items():
        for piece in splitter.encode(run, out_type=str):
            uses[piece] = uses.get(piece, 0) + count
    return uses


def respell(
    piece: str, spellings: Sequence[Mapping[str, str]], known: Container[str]
) -> tuple[str, ...]:
    """The known pieces that spell `piece` by the first table that works, or without its accents."""
    bare = regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", piece)).lower()
    for table in (*spellings, {}):
        if found := _longest_first("".join(table.get(letter, letter) for letter in bare), known):
            return tuple(old for old in found if old != WORD_START)
    return ()


def _longest_first(text: str, known: Container[str]) -> list[str]:
    pieces = []
    while text:
        end = next((end for end in range(len(text), 0, -1) if text[:end] in known), 0)
        if not end:
            return []
        pieces.append(text[:end])
        text = text[end:]
    return pieces


def new_rows(
    matrix: NDArray[np.float32], ids: Mapping[str, int], additions: Sequence[Addition], seed: int
) -> NDArray[np.float32]:
    """A row [width] for each addition, from `matrix` [tokens, width], whose rows `ids` names.

    A language code copies its donor. A piece gets the mean of its donors, as far from the centre
    as they are, and a little noise; one without donors starts near the centre.
    """
    sample = matrix[:: max(1, len(matrix) // 10_000)]
    centre, spread = sample.mean(0), sample.std(0)
    random = np.random.default_rng(seed)
    rows = np.tile(centre, (len(additions), 1))
    for row, addition in zip(rows, additions, strict=True):
        if addition.donors:
            offsets = matrix[[ids[donor] for donor in addition.donors]] - centre
            mean = offsets.mean(0)
            row += mean * np.linalg.norm(offsets, axis=1).mean() / (np.linalg.norm(mean) or 1)
        if addition.log_probability or not addition.donors:
            row += _NOISE * spread * random.standard_normal(len(row))
    return rows


def check_round_trip(lines: Iterable[str], through: Callable[[str], str]) -> None:
    """Stop unless each target comes back `through` the tokenizer: into ids, and out again."""
    for number, line in enumerate(lines, 1):
        back = through(line)
        if back != line and _printed(back) != _printed(line):
            lost = " ".join(sorted(set(_printed(line)) - set(back) - {" "})[:10]) or "its spacing"
            raise UserError(
                f"training target {number} does not survive the checkpoint's tokenizer, which "
                f"loses {lost}; the model could not write it. Set extend = true in the recipe, "
                "or remove those characters"
            )


def _printed(text: str) -> str:
    return " ".join(_UNPRINTED.sub(" ", unicodedata.normalize("NFKC", text)).split())
