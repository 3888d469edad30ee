"""The parts that smt-best adds, and the small algorithms under the engine."""

import random

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from phrase_samples import aligned, aligned_pairs, links_of, one_pair, training_data, words

from targman.engine import Query
from targman.moses.tables import table_lines
from targman.smt.agreement import align_by_agreement
from targman.smt.bitext import Vocabulary, encode, mirror
from targman.smt.bleu import bleu, join_lines, key_lines, references_of, spell_pieces, statistics_of
from targman.smt.classes import word_classes
from targman.smt.consensus import expected_bleu
from targman.smt.decoder import PhraseDecoder
from targman.smt.extract import extract
from targman.smt.hashing import number_keys
from targman.smt.joint import source_contexts
from targman.smt.joint_training import train_joint
from targman.smt.mira import mira
from targman.smt.phrases import score_phrases
from targman.smt.pool import pool_bleu, pool_of
from targman.smt.risk import minimise_risk
from targman.smt.settings import Settings
from targman.smt.training import build, ranked

lines = st.lists(st.sampled_from("abc"), min_size=1, max_size=12).map(" ".join)


def decoder_for(data, folder, **settings):
    model = build(data, Settings("agreement", **settings), folder)
    return PhraseDecoder(ranked(model, model.tables.weights))


@given(st.lists(st.integers(0, 20), max_size=60))
def test_keys_are_numbered_in_order_of_first_appearance(keys):
    numbers, firsts = number_keys(np.array(keys, np.int64) << 40)
    distinct = list(dict.fromkeys(keys))
    assert numbers.tolist() == [distinct.index(key) for key in keys]
    assert firsts.tolist() == [keys.index(key) for key in distinct]


@given(aligned_pairs(), st.integers(1, 5))
def test_extraction_finds_exactly_the_consistent_pairs(pair, limit):
    source, target, links = pair
    bitext = one_pair(*pair)[0]
    found = extract(bitext, mirror(bitext).links, limit)
    spans = [
        [(at, size) for at in range(len(side)) for size in range(1, min(limit, len(side) - at) + 1)]
        for side in (source, target)
    ]
    expected = [
        (f0, width, e0, height)
        for f0, width in spans[0]
        for e0, height in spans[1]
        for sides in [[(f0 <= f < f0 + width) + (e0 <= e < e0 + height) for f, e in links]]
        if 2 in sides and 1 not in sides
    ]
    assert (
        sorted(found[["source_at", "source_length", "target_at", "target_length"]].tolist())
        == expected
    )


def test_pairs_stay_apart_when_word_numbers_equal_link_positions():
    """Here the words of each source phrase are numbered as its links are: 0, and 0 1."""
    sample = aligned(["in the", "in", "b"], ["x", "x", "y"], ["0-0 1-0", "0-0", "0-0"])
    rows = (line.split(" ||| ") for line, _ in table_lines(score_phrases(sample[0], 7), *sample))
    assert sorted(row[:2] for row in rows) == [["b", "y"], ["in", "x"], ["in the", "x"]]


@given(lines, st.lists(lines, min_size=1, max_size=3))
def test_bleu_statistics_equal_sacrebleu(line, references):
    (row,) = statistics_of(key_lines([line]), references_of(references))
    theirs = sacrebleu.corpus_bleu([line], [[text] for text in references], tokenize="none")
    assert (row[:8:2].tolist(), row[1:8:2].tolist(), row[8]) == (
        theirs.counts,
        theirs.totals,
        theirs.ref_len,
    )
    if all(theirs.counts):
        assert 100 * bleu(row.astype(float)) == pytest.approx(theirs.score)


@given(
    st.lists(st.sampled_from(["a", "ab", "a@@", "b@@", "@@b", "@", "ܐ@@"]), min_size=1, max_size=8)
)
def test_pieces_join_into_the_words_that_bleu_counts(pieces):
    vocabulary, line = Vocabulary(), " ".join(pieces)
    numbers = encode([line], vocabulary)
    spelt = spell_pieces(list(vocabulary), words)
    assert (
        join_lines(numbers, spelt[:1], spelt[1:]).values.tolist()
        == key_lines([words(line)]).values.tolist()
    )


@pytest.mark.parametrize("optimise", [minimise_risk, lambda *a: mira(*a, np.random.default_rng(1))])
def test_an_optimiser_finds_the_feature_that_predicts_quality(optimise):
    rng, lists = np.random.default_rng(1), []
    for _ in range(100):
        matches = rng.integers(1, 10, 20)
        statistics = np.column_stack([matches, np.full(20, 10)] * 4 + [np.full(20, 10)])
        lists.append((np.column_stack([rng.normal(0, 3, 20), matches]), statistics))
    pool, weights = pool_of(lists), np.array([1.0, 0.0])
    assert pool_bleu(pool, weights) < 0.6
    for _ in range(3):
        weights = optimise(pool, weights)
    assert pool_bleu(pool, weights) > 0.85


def test_consensus_prefers_the_translation_that_others_resemble():
    candidates = ["p q r s t", "a b c d x", "a b c d e", "y b c d e"]
    assert expected_bleu(key_lines(candidates), np.ones(4)).argmax() == 2


@pytest.fixture(scope="module")
def swapped():
    """Word-for-word text in which the first two words change places."""
    rng = random.Random(1)
    sentences = [rng.sample(range(40), 6) for _ in range(500)]
    source = encode((" ".join(map(str, row)) for row in sentences), Vocabulary())
    target = encode(
        (" ".join(map(str, [row[1], row[0], *row[2:]])) for row in sentences), Vocabulary()
    )
    return align_by_agreement(source, target)


def test_agreement_recovers_a_known_alignment(swapped):
    assert all(
        links == {(1, 0), (0, 1), (2, 2), (3, 3), (4, 4), (5, 5)} for links in links_of(swapped)
    )


def test_working_in_small_shares_changes_nothing(swapped, monkeypatch):
    def table(text):
        names = [*map(str, range(40))]
        return sorted(table_lines(score_phrases(text, 4, copies=1), text, names, names))

    whole = table(swapped)
    monkeypatch.setattr("targman.smt.agreement._BATCH_CELLS", 1000)
    monkeypatch.setattr("targman.smt.phrases._SHARE_SIZE", 20)
    in_shares = align_by_agreement(swapped.source, swapped.target)
    assert links_of(in_shares) == links_of(swapped)
    assert table(in_shares) == whole
    assert len(whole) > 1000


def test_the_joint_model_predicts_a_word_from_its_source(swapped):
    joint = train_joint(swapped, 2400, 40, 40, seed=1)
    hidden = np.maximum(source_contexts(joint, swapped.source.values[-6:])[[1, 0, 2, 3, 4, 5]], 0)
    assert ((hidden @ joint.outputs.T + joint.biases).argmax(1) == swapped.target.values[-6:]).all()


def test_classes_separate_words_that_stand_in_different_places():
    rng, vocabulary = random.Random(1), Vocabulary()
    text = encode(
        (" ".join(f"{kind}{rng.randrange(9)}" for kind in "dnv") for _ in range(300)), vocabulary
    )
    classes = word_classes(text, len(vocabulary), 6)
    kinds = {(group, word[0]) for word, group in zip(vocabulary, classes, strict=True)}
    assert len(kinds) == len(set(classes))


def test_hints_and_near_verses_choose_between_equal_translations(tmp_path):
    pairs = [("k", "K"), ("k", "Q"), ("a", "A"), ("b", "B"), ("c", "C"), ("d", "D")] * 5
    pairs += [("a b b k", "A B B K"), ("c d d k", "C D D Q")]
    data = training_data(pairs)
    near = decoder_for(
        data, tmp_path, neighbours=1, lm_order=1, max_phrase_length=1, distortion_limit=0
    )
    assert [found[0].text[-1] for found in near.decode([Query("a b k"), Query("c d k")])] == [
        "K",
        "Q",
    ]
    guided = decoder_for(
        type(data)(**vars(data) | {"tune_hints": [()]}), tmp_path, max_phrase_length=1
    )
    queries = [Query("b a k", hints=((f"B A {word}", 1.0),)) for word in "KQ"]
    assert [found[0].text for found in guided.decode(queries)] == ["B A K", "B A Q"]


def test_unknown_words_get_a_related_form_or_the_other_script(tmp_path):
    rng, letters = random.Random(1), str.maketrans("bdgklmnrst", "ܒܕܓܟܠܡܢܪܣܬ", "aio")
    names = [
        "".join(rng.choice("bdgklmnrst") + rng.choice("aio") for _ in range(4)) for _ in range(200)
    ]
    pairs = [(name.title(), name.translate(letters)) for name in names] + [("speak", "ܡܠܠ")] * 3
    decoder = decoder_for(training_data(pairs), tmp_path, guess_unknown=True, distortion_limit=0)
    found = [
        row[0]
        for row in decoder.decode(
            [Query("speaking"), Query("Speak"), Query("7"), Query("Tagirosa")]
        )
    ]
    assert [one.text for one in found[:3]] == ["ܡܠܠ", "ܡܠܠ", "7"]
    assert "ܬܓܪܣ" in [one.text for one in decoder.decode([Query("Tagirosa")], 3)[0]]
    assert not any(letter.isascii() for letter in found[3].text)
    assert all(one.unknown == (0,) for one in found)
