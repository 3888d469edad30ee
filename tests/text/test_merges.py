import io

from hypothesis import given
from hypothesis import strategies as st
from subword_nmt.learn_bpe import learn_bpe

from targman.text.merges import learn_merges


@given(st.dictionaries(st.text("abܡ", min_size=2, max_size=7), st.integers(1, 9), min_size=1))
def test_the_rules_are_subword_nmts(counts):
    rules = io.StringIO()
    learn_bpe([f"{word} {count}" for word, count in counts.items()], rules, 12, is_dict=True)
    assert learn_merges(counts, 12) == rules.getvalue().splitlines()[1:]


def test_a_text_too_small_for_subword_nmt_has_no_rules():
    assert learn_merges({"a": 5, "b": 5}, 10) == learn_merges({}, 10) == []
