"""The vocabulary of the operation sequence model: cepts, and the operation that each word gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Bitext, Vocabulary, group, row_numbers
from targman.smt.hashing import SEED, mix, number_keys
from targman.smt.kernels import Array, inner, kernel

MAX_JUMP = 64
GAP, FORWARD, CONTINUE, SELF, BACK = 0, 1, 2, 3, 4  # a jump back over n gaps is BACK + n - 1
_FIXED_NAMES = ["_INS_GAP_", "_JMP_FWD_", "_CONT_CEPT_", "_TRANS_SLF_"] + [
    f"_JMP_BCK_{rank}" for rank in range(1, MAX_JUMP + 1)
]


class Cepts(NamedTuple):
    """A cept is a connected set of links, named by its first target position: its head."""

    source_heads: Array  # for each source position, its cept's head, or -1 when unaligned
    target_heads: Array
    source_operations: Array  # for an unaligned source word, its insertion
    target_operations: Array  # for a head its translation, for an unaligned word its deletion


def no_cepts() -> Cepts:
    """The placeholder of a model without operations."""
    return Cepts(*(np.empty(0, np.int32) for _ in Cepts._fields))


@inner
def _spread_heads(bitext: Bitext, sentence: int, cepts: Cepts) -> bool:
    """Give both ends of each link the lower of their heads. True if any changed."""
    links, changed = bitext.links, False
    for e in range(bitext.target.starts[sentence], bitext.target.starts[sentence + 1]):
        for link in range(links.starts[e], links.starts[e + 1]):
            f = links.values[link]
            if cepts.source_heads[f] != cepts.target_heads[e]:
                head = cepts.target_heads[e]
                if 0 <= cepts.source_heads[f] < head:
                    head = cepts.source_heads[f]
                cepts.source_heads[f] = cepts.target_heads[e] = head
                changed = True
    return changed


@kernel
def _find_cepts(bitext: Bitext, cepts: Cepts, keys: Array) -> None:
    """Find every word's head, and at each head a key of the cept's words."""
    for sentence in range(len(bitext.target.starts) - 1):
        while _spread_heads(bitext, sentence, cepts):
            pass
    for e in range(len(keys)):
        head = e if cepts.target_heads[e] < 0 else cepts.target_heads[e]
        keys[head] = mix(keys[head], 2 * bitext.target.values[e])
    for f in range(len(cepts.source_heads)):
        head = cepts.source_heads[f]
        if head >= 0:
            keys[head] = mix(keys[head], 2 * bitext.source.values[f] + 1)


def _spellings(words: Array, heads: Array, wanted: Array, names: Sequence[str]) -> list[str]:
    """One side's words of each wanted cept, joined as Moses joins them."""
    positions = np.flatnonzero(heads >= 0)
    members = group(heads[positions], positions, int(wanted.max(initial=0)) + 1)
    spelt = np.array(names, object)[words[members.values]].tolist()
    spans = zip(members.starts[wanted].tolist(), members.starts[wanted + 1].tolist(), strict=True)
    return ["^_^".join(spelt[start:end]) for start, end in spans]


def _copied_once(bitext: Bitext, sources: Sequence[str], targets: Sequence[str]) -> Array:
    """Target positions whose word copies a source word that has no other link in the text."""
    words, positions = bitext.source.values[bitext.links.values], row_numbers(bitext.links)
    single = (np.bincount(words)[words] == 1) & (np.diff(bitext.links.starts)[positions] == 1)
    candidates = zip(words[single].tolist(), positions[single].tolist(), strict=True)
    return np.array(
        [e for f, e in candidates if sources[f] == targets[bitext.target.values[e]]], int
    )


def find_cepts(
    bitext: Bitext, sources: Sequence[str], targets: Sequence[str], *, training: bool
) -> tuple[Cepts, Vocabulary]:
    """The cepts of a text and the names of its operations, given each side's vocabulary."""
    source, target, links = bitext
    positions = np.arange(len(target.values), dtype=np.int32)
    cepts = Cepts(
        np.full(len(source.values), -1, np.int32),
        np.where(np.diff(links.starts) > 0, positions, np.int32(-1)),
        np.zeros(len(source.values), np.int32),
        np.zeros(len(target.values), np.int32),
    )
    keys = np.full(len(positions), SEED)
    _find_cepts(bitext, cepts, keys)
    names = Vocabulary({name: number for number, name in enumerate(_FIXED_NAMES)})
    heads = np.flatnonzero(cepts.target_heads == positions)
    kinds, firsts = number_keys(keys[heads])
    sides = zip(
        _spellings(target.values, cepts.target_heads, heads[firsts], targets),
        _spellings(source.values, cepts.source_heads, heads[firsts], sources),
        strict=True,
    )
    translations = np.array([names[f"_TRANS_{e}_TO_{f}"] for e, f in sides], np.int32)
    cepts.target_operations[heads] = translations[kinds]
    for prefix, words, spelt, lone, operations in (
        ("_DEL_", target.values, targets, cepts.target_heads < 0, cepts.target_operations),
        ("_INS_", source.values, sources, cepts.source_heads < 0, cepts.source_operations),
    ):
        distinct, which = np.unique(words[lone], return_inverse=True)
        operations[lone] = np.array([names[prefix + spelt[word]] for word in distinct], int)[which]
    if training:
        cepts.target_operations[_copied_once(bitext, sources, targets)] = SELF
    return cepts, names
