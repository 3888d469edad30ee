import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from targman.text.boundaries import Boundaries
from targman.text.pipeline import Pipeline, TextSettings
from targman.text.subwords import join_pieces

STEMS = ["".join(letters) for letters in itertools.product("ⲣⲕⲥⲗ", "ⲱⲟⲏ", "ⲙⲃⲗ", "ⲉⲁ")]
LEADS = [("ⲡ",), ("ϩⲙ", "ⲡ"), ("ⲛ", "ⲧ"), ()]
EXAMPLES = [(*lead, stem) for lead in LEADS for stem in STEMS[::2]]
MODEL = Boundaries.learn(EXAMPLES)


def test_groups_with_new_stems_are_split_like_the_examples():
    assert MODEL.split("ϩⲙⲡⲣⲱⲙⲁ") == ["ϩⲙ@@", "ⲡ@@", "ⲣⲱⲙⲁ"]
    assert all(MODEL.split(f"ⲛⲧ{stem}") == ["ⲛ@@", "ⲧ@@", stem] for stem in STEMS)


def test_words_that_are_split_already_stay_whole():
    assert all(MODEL.split(word) == [word] for word in ("ϩⲙ", "ⲡ", *STEMS))


def test_the_commonest_split_of_a_group_is_learnt():
    model = Boundaries.learn([*EXAMPLES, ("ⲡⲁ", "ⲓ"), ("ⲡⲁⲓ",), ("ⲡⲁⲓ",)])
    assert model.split("ⲡⲁⲓ") == ["ⲡⲁⲓ"]


@settings(derandomize=True, max_examples=200)
@given(st.text("ⲡϩⲙⲛⲧⲣⲱⲁx1|^$", min_size=1, max_size=60))
def test_the_pieces_join_up_to_the_group(group):
    assert join_pieces(MODEL.split(group))[0] == [group]


def test_a_saved_pipeline_splits_alike(tmp_path):
    learnt = Pipeline.learn("cop", TextSettings(segment="examples"), ["ⲡⲣⲱⲙⲉ."], EXAMPLES)
    learnt.save(tmp_path / "p.json")
    for pipeline in learnt, Pipeline.load(tmp_path / "p.json"):
        assert pipeline.prepare("ϩⲙⲡⲣⲱⲙⲉ.") == "ϩⲙ@@ ⲡ@@ ⲣⲱⲙⲉ ."
        assert pipeline.restore("ϩⲙ@@ ⲡ@@ ⲣⲱⲙⲉ") in ("ϩⲙⲡⲣⲱⲙⲉ", "Ϩⲙⲡⲣⲱⲙⲉ")
