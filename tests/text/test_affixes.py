import itertools
import random

from hypothesis import given
from hypothesis import strategies as st

from targman.text.affixes import Affixes, induce_affixes
from targman.text.pipeline import Pipeline, TextSettings
from targman.text.subwords import join_pieces

STEMS = ["".join(random.Random(seed).choices("fghkmpr", k=5)) for seed in range(60)] + ["bhmpr"]
COUNTS = {
    prefix + stem + suffix: 2 if prefix or suffix else 9
    for prefix, stem, suffix in itertools.product(["", "w", "b", "wb"], STEMS, ["", "on"])
}
MODEL = Affixes.learn(COUNTS, ["w", "b"], ["on"])


def test_affixes_come_off_and_a_stem_keeps_a_letter_that_looks_like_one():
    assert MODEL.split(f"wb{STEMS[0]}on") == ["w@@", "b@@", STEMS[0], "@@on"]
    assert MODEL.split("wbhmpr") == ["w@@", "bhmpr"]


def test_an_unseen_word_is_split_too():
    assert MODEL.split("wkkkkkon") == ["w@@", "kkkkk", "@@on"]


def test_affixes_are_found_without_a_list():
    assert set(induce_affixes(COUNTS, suffixes=False)) == {"w", "b"}
    assert induce_affixes(COUNTS, suffixes=True) == ("on",)


@given(st.text("wbonfg", min_size=1, max_size=60))
def test_the_pieces_spell_the_word(word):
    assert join_pieces(MODEL.split(word))[0] == [word]


def test_bound_groups_and_separate_words_read_alike(tmp_path):
    verbs, nouns = ["ⲥⲱⲧⲙ", "ⲃⲱⲕ", "ϫⲟⲟⲥ"], ["ⲣⲱⲙⲉ", "ϩⲟⲟⲩ", "ⲕⲟⲥⲙⲟⲥ"]
    lines = [
        f"ⲁ{who}{verb} {verb} ⲉ{the}{noun} {noun}"
        for who in "ϥⲥ"
        for verb in verbs
        for the in "ⲡⲛ"
        for noun in nouns
    ]
    Pipeline.learn("cop", TextSettings(segment="affixes", joiners=False), lines).save(
        tmp_path / "p"
    )
    pipeline = Pipeline.load(tmp_path / "p")
    assert (
        pipeline.prepare("ⲁϥⲃⲱⲕ ⲉⲡⲕⲟⲥⲙⲟⲥ")
        == pipeline.prepare("ⲁ ϥ ⲃⲱⲕ ⲉ ⲡ ⲕⲟⲥⲙⲟⲥ")
        == "ⲁ ϥ ⲃⲱⲕ ⲉ ⲡ ⲕⲟⲥⲙⲟⲥ"
    )
    assert pipeline.analyze("ⲁϥⲃⲱⲕ ⲉⲡⲕⲟⲥⲙⲟⲥ").owners == [0, 0, 0, 1, 1, 1]
