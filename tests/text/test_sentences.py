import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.text.sentences import cut_to_fit, length, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["He said, “Go!”", "They went.", "Did they?"],
        ["St. Mark and J. Smith paid 3.5 coins, e.g. for oil.", "It was Lot.", "Yes"],
        ["“Who?” he asked.", "Nobody."],
        ["Il dit : « Va ! »", "Et il alla."],
        ["ܐܡܪ ܡܠܟܐ܀", "ܘܐܙܠ.", "ܘܐܬܐ"],
        ["ⲡⲉϫⲁϥ ⲛⲁⲩ.", "ⲁϥⲃⲱⲕ."],
    ],
)
def test_sentences_in_several_scripts(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("aaa bbb, cc ddd eee", ["aaa bbb,", "cc ddd eee"]),
        ("aaaa bbbb cccc dddd", ["aaaa bbbb", "cccc dddd"]),
        ("a" * 13, ["a" * 12, "a"]),
        ("ܡ̈" * 12, ["ܡ̈" * 12]),
    ],
)
def test_a_cut_prefers_a_pause_to_a_space(text, parts):
    assert list(cut_to_fit(text, 12)) == parts


@given(st.text("aB.!”,ܡ\u0308 \n") | st.text(), st.integers(1, 12))
def test_only_spaces_are_lost_and_every_part_fits(text, limit):
    parts = [part for sentence in split_sentences(text) for part in cut_to_fit(sentence, limit)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(part and length(part) <= limit for part in parts)
