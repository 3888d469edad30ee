import numpy as np
from hypothesis import given, settings
from phrase_samples import aligned, aligned_pairs, one_pair

from targman.smt.bitext import rows_of
from targman.smt.cepts import find_cepts
from targman.smt.operations import operation_sequences


def sequences(bitext, sources, targets):
    cepts, names = find_cepts(bitext, sources, targets, training=True)
    return [
        np.array(list(names))[row].tolist() for row in rows_of(operation_sequences(bitext, cepts))
    ]


def replay(operations):
    """Run the generative story: the source, and each cept as (source words, target words)."""
    source, cursor, cepts, pending = [], 0, [], []
    for operation in operations:
        if operation == "_JMP_FWD_":
            cursor = len(source)
        elif operation.startswith("_JMP_BCK_"):
            gaps = [place for place, word in enumerate(source) if word is None]
            cursor = gaps[-int(operation[9:])]
            del source[cursor]
        elif operation.startswith("_DEL_"):
            cepts.append(([], [operation[5:]]))
        else:
            if operation == "_INS_GAP_":
                pending.insert(0, None)
            elif operation.startswith("_INS_"):
                pending.insert(0, operation[5:])
            elif operation.startswith("_TRANS_"):
                targets, sources = (side.split("^_^") for side in operation[7:].split("_TO_"))
                cepts.append((sources, targets))
                pending = list(sources)
            source.insert(cursor, pending.pop(0))
            cursor += 1
    return source, cepts


def components(target, links):
    """Connected sets of links, and lone target words, by first target word."""
    found = []
    for first in range(len(target)):
        es, fs = {first}, set()
        for _ in target:
            fs = {f for f, e in links if e in es}
            es |= {e for f, e in links if f in fs}
        if min(es) == first:
            found.append(([f"f{f}" for f in sorted(fs)], [f"e{e}" for e in sorted(es)]))
    return found


@settings(max_examples=400)
@given(aligned_pairs())
def test_operations_convert_back_to_their_alignment(pair):
    source, target, links = pair
    assert replay(sequences(*one_pair(*pair))[0]) == (source, components(target, links))


def test_gaps_and_jumps():
    sample = aligned(["er hat es ja gelesen ."], ["he has read it ! now"], ["0-0 1-1 4-2 2-3 5-4"])
    assert " ".join(sequences(*sample)[0]) == (
        "_TRANS_he_TO_er _TRANS_has_TO_hat _INS_GAP_ _TRANS_read_TO_gelesen _JMP_BCK_1 "
        "_TRANS_it_TO_es _INS_ja _JMP_FWD_ _TRANS_!_TO_. _DEL_now"
    )


def test_a_word_copied_once_translates_as_itself():
    sample = aligned(["a Ur", "a b"], ["a Ur", "a c"], ["0-0 1-1", "0-0 1-1"])
    assert sequences(*sample) == [
        ["_TRANS_a_TO_a", "_TRANS_SLF_"],
        ["_TRANS_a_TO_a", "_TRANS_c_TO_b"],
    ]
