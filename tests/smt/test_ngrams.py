import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phrase_samples import lines_of

from targman.files import write_lines
from targman.moses.arpa import arpa_lines, read_arpa
from targman.smt.automaton import advance, compile_models, decompile
from targman.smt.bitext import Vocabulary, encode
from targman.smt.kernels import kernel
from targman.smt.ngrams import BEGIN, END, RESERVED, discounts, estimate

texts = st.lists(
    st.lists(st.sampled_from("abcde"), max_size=8).map(" ".join), min_size=1, max_size=30
)


@kernel
def step(automaton, state, symbol):
    return advance(automaton, state + 0, symbol + 0)


def entries(lines):
    """An ARPA file as {n-gram: (score, backoff)}."""
    rows = (line.split("\t") for line in lines if "\t" in line)
    return {row[1]: (float(row[0]), float(row[2]) if row[2:] else 0.0) for row in rows}


@given(texts, st.integers(1, 7), st.sampled_from([0, 2, 3]))
def test_probabilities_sum_to_one_in_every_context(lines, order, prune_from):
    words = Vocabulary()
    automaton, _ = compile_models([estimate(encode(lines, words), order, prune_from)])
    symbols = [symbol for symbol in range(len(words) + RESERVED) if symbol != BEGIN]
    for state in range(len(automaton.states)):
        assert sum(10 ** step(automaton, state, s)[0] for s in symbols) == pytest.approx(
            1, abs=1e-5
        )


@given(texts, st.integers(1, 5))
def test_a_model_survives_the_automaton_and_an_arpa_file(tmp_path_factory, lines, order):
    words = Vocabulary()
    model = estimate(encode(lines, words), order)
    path = tmp_path_factory.getbasetemp() / "model.arpa"
    write_lines(path, arpa_lines(decompile(compile_models([model, model])[0], 1), list(words)))
    again = read_arpa(path, words.__getitem__)
    expected = entries(arpa_lines(model, list(words)))
    assert entries(arpa_lines(again, list(words))) == {
        k: pytest.approx(v) for k, v in expected.items()
    }


def test_one_line_gets_the_fallback_discounts():
    assert discounts(np.array([1, 1, 1])).tolist() == [0, 0.5, 1, 1.5]
    words = Vocabulary()
    found = entries(arpa_lines(estimate(encode(["a b"], words), 2), list(words)))
    unigram = 0.5 / 3 + 0.5 / 4
    assert 10 ** found["a b"][0] == pytest.approx(0.5 + 0.5 * unigram)


@pytest.fixture(scope="module")
def novel(shared):
    return lines_of(shared / "moses-truth" / "pipeline-fr-en" / "train-data-token.en")


@pytest.mark.heavy
@pytest.mark.parametrize(("order", "prune_from"), [(2, 0), (3, 0), (5, 0), (5, 3)])
def test_estimates_match_lmplz(novel, tmp_path, unavailable, order, prune_from):
    lmplz = shutil.which("lmplz", path=Path(sys.executable).parent) or unavailable("run make kenlm")
    options = ["-o", str(order), "-S", "100M", "-T", tmp_path, "--discount_fallback"]
    pruning = ["--prune", "0", "0", "1"] if prune_from else []
    text = "".join(f"{line}\n" for line in novel).encode()
    run = subprocess.run([lmplz, *options, *pruning], input=text, capture_output=True, check=True)
    theirs, words = entries(run.stdout.decode().split("\n")), Vocabulary()
    ours = entries(arpa_lines(estimate(encode(novel, words), order, prune_from), list(words)))
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[key] for key in theirs], list(theirs.values()), atol=1e-3)


@pytest.mark.heavy
@pytest.mark.parametrize("order", [1, 3, 5])
def test_kenlm_scores_our_files_as_we_do(novel, tmp_path, order):
    import kenlm

    words = Vocabulary()
    model = estimate(encode(novel[200:], words), order)
    write_lines(tmp_path / "model.arpa", arpa_lines(model, list(words)))
    theirs, (automaton, starts) = kenlm.Model(str(tmp_path / "model.arpa")), compile_models([model])
    for line in novel[:300]:
        total, state = 0.0, int(starts[0])
        for symbol in [*(words[word] + RESERVED for word in line.split(" ") if word), END]:
            score, state = step(automaton, state, symbol)
            total += score
        assert total == pytest.approx(theirs.score(line), rel=1e-5)
