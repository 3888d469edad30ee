import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.smt import channels, restorer
from targman.smt.mending import READING, Channel
from targman.smt.restorer import Restorer
from targman.text.noise import Damager, Noise, look_alikes

WORDS = "ⲡⲣⲱⲙⲉ ⲧⲡⲟⲗⲓⲥ ⲁϥⲃⲱⲕ ⲉⲃⲟⲗ ⲡϫⲟⲉⲓⲥ ⲛⲉϥⲥⲛⲏⲩ ⲁⲩⲥⲱⲧⲙ ⲡⲛⲟⲩⲧⲉ ϩⲓⲧⲟⲟⲧϥ ⲙⲡϣⲁϫⲉ"


def sentences(count, seed, words=WORDS):
    rng = random.Random(seed)
    return [" ".join(rng.choices(words.split(), k=8)) for _ in range(count)]


@pytest.fixture(scope="module")
def coptic():
    return Restorer.learn("cop", sentences(300, 1), look_alikes("", "cop"), sentences(30, 2))


@pytest.mark.parametrize(
    ("seen", "meant"),
    [
        ("ⲡⲣ[]ⲙⲉ", "ⲡⲣⲱⲙⲉ"),
        ("ⲡ[]ⲙⲉ", "ⲡⲣⲱⲙⲉ"),
        ("ⲡϫⲟ[]ⲓⲥ", "ⲡϫⲟⲉⲓⲥ"),  # not the sacred name ⲓⲥ
        ("ⲧⲡⲁⲗⲓⲥ", "ⲧⲡⲟⲗⲓⲥ"),
        ("ⲧⲡⲗⲟⲓⲥ", "ⲧⲡⲟⲗⲓⲥ"),
        ("ⲧⲡⲗⲁⲓⲥ", "ⲧⲡⲟⲗⲓⲥ"),
        ("ⲧⲡⲟⲕⲓⲥ", "ⲧⲡⲟⲗⲓⲥ"),  # not in the table
        ("ⲁϥⲃⲱⲕ[]ⲉⲃⲟⲗ", "ⲁϥⲃⲱⲕ ⲉⲃⲟⲗ"),
        ("ⲁϥⲃⲱ ⲕⲉⲃⲟⲗ", "ⲁϥⲃⲱⲕ ⲉⲃⲟⲗ"),
    ],
)
def test_each_kind_of_damage_is_mended_and_shown(coptic, seen, meant):
    (result,) = coptic.restore([f"ⲁⲩⲥⲱⲧⲙ {seen} ⲡⲛⲟⲩⲧⲉ"])
    assert result == (f"ⲁⲩⲥⲱⲧⲙ {meant} ⲡⲛⲟⲩⲧⲉ", ((seen, meant),))


def test_sound_lines_and_wide_gaps_come_back_as_they_were_given(coptic):
    lines = [*sentences(150, 3), "", " Ⲡⲣⲱⲙⲉ  ⲛ\u0304ⲉϥⲥⲛⲏⲩ", "ⲡⲣⲱⲙⲉ [.......] ⲉⲃⲟⲗ", "Latin 12"]
    assert coptic.restore(lines) == [(line, ()) for line in lines]


def test_most_lines_under_the_papers_noise_are_mended_whole(coptic):
    clean = sentences(100, 4)
    results = coptic.restore(list(Damager(Noise(1.0), "cop", 1).lines(clean)))
    assert sum(result.text == line for result, line in zip(results, clean, strict=True)) > 80


def test_a_syriac_lacuna_is_filled_though_its_profile_drops_brackets():
    lines = sentences(100, 1, "ܡܠܟܐ ܡܕܝܢܬܐ ܟܬܒܐ ܕܗܒܐ")
    syriac = Restorer.learn("syr", lines, look_alikes("", "syr"))
    assert syriac.restore(["ܡܰܠܟܳܐ ܡܪܝ[]ܬܐ ܟܬܒܐ"])[0].text == "ܡܠܟܐ ܡܕܝܢܬܐ ܟܬܒܐ"


def test_clean_held_out_text_that_looks_damaged_raises_the_margin(coptic):
    dialect = ["ⲡⲣⲱⲙⲉ ⲧⲡⲁⲗⲓⲥ ⲉⲃⲟⲗ"]
    careful = Restorer.learn("cop", sentences(300, 1), look_alikes("", "cop"), dialect)
    assert coptic.restore(dialect)[0].changes
    assert not careful.restore(dialect)[0].changes


def test_a_saved_restorer_does_the_same(coptic, tmp_path):
    coptic.save(tmp_path)
    lines = list(Damager(Noise(1.0), "cop", 1).lines(sentences(20, 5)))
    assert Restorer.load(tmp_path).restore(lines) == coptic.restore(lines)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".npy"}


@pytest.mark.parametrize("lines", [["a"], [""], ["[]"], ["1 2"]])
def test_next_to_no_text_is_enough(lines):
    assert len(Restorer.learn("cop", lines, {}).restore(["a[]b", "", "[][]"])) == 3


@given(st.lists(st.text("ⲡⲣⲱⲙⲉ []x7.\u3164\uffa0", max_size=30), max_size=4))
def test_any_lines_keep_their_foreign_characters_and_ignore_each_other(coptic, lines):
    results = coptic.restore(lines)
    assert results == [coptic.restore([line])[0] for line in lines]
    for line, result in zip(lines, results, strict=True):
        assert [c for c in result.text if c in "x7"] == [c for c in line if c in "x7"]


@given(st.text("abc", min_size=1, max_size=4))
def test_a_wide_search_finds_the_best_of_all_readings(seen):
    small = Restorer.learn("xx", ["abcab", "bca", "aabc", "cab"], {"a": "b"})
    alphabet = small._facts.alphabet
    channel = channels.channel_for(channels.Condition(0.3, 0.2, 0.2, 0.01), alphabet, {"a": "b"})
    row = [small._symbols[character] for character in seen]
    exact = np.array([[(symbol, 0)] for symbol in range(len(channel.counts))], READING)
    plain = Channel(exact, np.ones_like(channel.counts), channel.first_lacuna, -1e30)

    def explanations(rest):
        yield from [([], 0.0)] * (not rest)
        for size in range(1, 1 + len(set(rest[:2]))):
            choices = [channel.readings[s, : channel.counts[s]].tolist() for s in rest[:size][::-1]]
            for head, (tail, score) in itertools.product(
                itertools.product(*choices), explanations(rest[size:])
            ):
                cost = sum(part for _, part in head) + (size - 1) * channel.swap
                yield [symbol for symbol, _ in head] + tail, cost + score

    texts, costs = zip(*explanations(row), strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(restorer, "WINDOW", 99.0)
        patch.setattr(restorer, "WIDTH", 200)
        best = max(small._search(plain, list(texts))[1] + costs)
        assert small._search(channel, [row])[1][0] == pytest.approx(best, abs=1e-4)
