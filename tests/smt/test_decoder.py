"""The search against enumeration, and its n-best lists, terms and unknown words."""

import dataclasses
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phrase_samples import toy_pairs, training_data

from targman.engine import Query, Term
from targman.errors import UserError
from targman.moses.arpa import arpa_lines
from targman.moses.tables import table_lines
from targman.smt.automaton import decompile
from targman.smt.decoder import MAX_TOKENS, PhraseDecoder, search_sentence
from targman.smt.features import feature_groups
from targman.smt.model import Search
from targman.smt.settings import Settings
from targman.smt.training import build, ranked

WORDS = ["the", "n1", "n2", "a1", "v1", ".", "new"]


def trained(folder, **settings):
    model = build(training_data(toy_pairs(300, 1)), Settings("agreement", **settings), folder)
    return ranked(model, model.tables.weights)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    return PhraseDecoder(trained(tmp_path_factory.mktemp("osm"), osm=True))


@pytest.fixture(scope="module")
def enumerate_all(plain):
    """Every translation's best score, computed from the model's text form as Moses defines it."""
    tables, options = plain.tables, {}
    for phrase, turns in table_lines(
        tables.table, tables.text, plain.source_words, plain.target_words
    ):
        source, target, scores, _ = phrase.split(" ||| ")
        logs = np.log(np.array(scores.split() + turns.split(" ||| ")[2].split(), float))
        options.setdefault(source, []).append((target, 0.2 * logs[:4].sum(), 0.3 * logs[4:]))
    rows = (
        line.split("\t") for line in arpa_lines(decompile(tables.automaton, 0), plain.target_words)
    )
    ngrams = {row[1]: (float(row[0]), float(row[2]) if row[2:] else 0) for row in rows if row[1:]}

    def probability(words):
        if (text := " ".join(words)) in ngrams or len(words) == 1:
            return ngrams.get(text, ngrams["<unk>"])[0]
        return ngrams.get(" ".join(words[:-1]), (0, 0))[1] + probability(words[1:])

    def derivations(tokens, limit, free, last=(-1, 0, (0,) * 6)):
        if not free:
            yield [], 0
        for start, end in itertools.combinations(range(len(tokens) + 1), 2):
            if not free >= set(range(start, end)) or abs(last[1] - start) > limit:
                continue
            if start != min(free) and end - min(free) > limit:
                continue
            turn = 0 if start == last[1] else 1 if end == last[0] else 2
            copy = [(tokens[start], -100, np.zeros(6))] * (end - start == 1)
            for target, score, turns in options.get(" ".join(tokens[start:end]), copy):
                step = score + 0.2 + turns[turn] + last[2][3 + turn] - 0.3 * abs(last[1] - start)
                for rest, more in derivations(
                    tokens, limit, free - set(range(start, end)), (start, end, turns)
                ):
                    yield target.split() + rest, step + more

    def best_scores(tokens, limit):
        best = {}
        for words, score in derivations(tokens, limit, set(range(len(tokens)))):
            best[" ".join(words)] = max(score, best.get(" ".join(words), -math.inf))
        for text in best:
            line = ["<s>", *text.split(), "</s>"]
            fluency = sum(probability(line[max(n - 2, 0) : n + 1]) for n in range(1, len(line)))
            best[text] += len(line) - 2 + 0.5 * math.log(10) * fluency
        return best

    return best_scores


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4), st.integers(0, 4))
def test_a_wide_search_finds_the_true_n_best(plain, enumerate_all, tokens, limit):
    wide = PhraseDecoder(dataclasses.replace(plain, search=Search(2000, 20_000, limit, 100)))
    (found,) = wide.decode([Query(" ".join(tokens))], 10)
    truth = enumerate_all(tokens, limit)
    assert len({one.text for one in found}) == len(found)
    assert [one.score for one in found] == pytest.approx(
        sorted(truth.values())[::-1][:10], abs=1e-3
    )
    assert [one.score for one in found] == pytest.approx(
        [truth[one.text] for one in found], abs=1e-3
    )


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=80), st.sampled_from([0, 3, 50]))
def test_every_candidate_covers_every_word_once(decoder, tokens, limit):
    model, request = decoder.model, decoder.request(Query(" ".join(tokens)))
    found = search_sentence(model.tables, Search(5, 20, limit), request.sentence, 5)
    for phrases in np.split(found.phrases.values, found.phrases.starts[1:-1]):
        covered = [
            word for start, end in phrases[["start", "end"]].tolist() for word in range(start, end)
        ]
        assert sorted(covered) == list(range(len(tokens)))
    assert (np.diff(found.features @ model.tables.weights) < 1e-3).all()


def test_operation_features_of_a_reordered_translation(decoder):
    """Two forced words, swapped: a gap, the second word, a jump back, and the first."""
    query = Query("x y", (Term(0, 1, "P"), Term(1, 2, "Q")))
    model, request = decoder.model, decoder.request(query)
    found = search_sentence(model.tables, model.search, request.sentence, 2)
    assert [one.text for one in decoder.hypotheses(request, found)] == ["P Q", "Q P"]
    counts = found.features[:, feature_groups(model.tables.layout)["OpSequenceModel0"]][:, 1:]
    assert counts.tolist() == [[0, 0, 0, 0], [1, 1, 1, 0]]


def test_links_and_unknown_words(decoder):
    ((best,),) = decoder.decode([Query("the n3 v2 the Ur .")])
    pairs = {
        (["the", "n3", "v2", "the", "Ur", "."][f], best.text.split()[e]) for f, e in best.links
    }
    assert pairs >= {("n3", "N3@@"), ("v2", "V2"), ("Ur", "Ur")}
    assert best.unknown == (4,)


def test_a_term_replaces_the_table_for_its_words(decoder):
    (found,) = decoder.decode([Query("the a1 n3 v2 the n4 .", (Term(1, 3, "my own"),))], 20)
    assert all("my own" in one.text and "N3" not in one.text and not one.unknown for one in found)


def test_a_line_past_the_limit_is_refused(decoder):
    with pytest.raises(UserError, match="10,000"):
        decoder.decode([Query(" ".join(["the"] * (MAX_TOKENS + 1)))])
