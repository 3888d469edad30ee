import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.text.neighbours import Index, Neighbours, pair_keys, token_keys

LINES = st.lists(st.lists(st.sampled_from("abcd"), min_size=1).map(" ".join), min_size=1)


@given(LINES)
def test_the_index_finds_what_a_search_finds(lines):
    index, keys = Index.build(lines, range(len(lines))), token_keys("abz")
    for text, key in [("a", keys[:1]), ("z", keys[2:]), ("a b", pair_keys(keys)[:1])]:
        expected = [number for number, line in enumerate(lines) if text in line]
        assert index.gather(*index.find(key)).tolist() == expected


def test_word_order_and_rare_words_count(tmp_path):
    Neighbours.build(["the sea saw king", "the king saw", "the the", "gold"]).save(tmp_path)
    verses, cosines = Neighbours.load(tmp_path).nearest(["The", "king", "saw"], 5)
    assert verses.tolist() == [1, 0, 2]
    assert cosines[0] == pytest.approx(1)
