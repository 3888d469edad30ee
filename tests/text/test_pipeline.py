import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman import UserError
from targman.text.pipeline import Pipeline, TextSettings
from targman.text.profile import get_profile

ENGLISH = [
    "The king said, “Behold, the house of David’s son!”",
    "Then David went (with 1,200 men) to the king; then he slept.",
    "And the king said, “Who is there?” And he said, “David.”",
]
FRENCH = [
    "L'homme dit : « Où est le roi ? »",
    "Le roi dit à l'homme : « Je suis ici ! »",
    "Et l'homme dit : « Où es-tu ? » Je vois où le roi va, et je sais.",
]
SEGMENTS = ["bpe", "affixes", "none"]


def learnt(language, lines, **settings):
    return Pipeline.learn(language, TextSettings(**settings), lines)


@pytest.mark.parametrize("segment", SEGMENTS)
@pytest.mark.parametrize(("language", "lines"), [("en", ENGLISH), ("fr", FRENCH)])
def test_prepared_text_reads_as_it_did_even_after_saving(tmp_path, language, lines, segment):
    learnt(language, lines * 2, segment=segment, merges=20).save(tmp_path / "p.json")
    pipeline = Pipeline.load(tmp_path / "p.json")
    assert pipeline.restore(pipeline.prepare(lines[1])) == lines[1]


def test_only_names_keep_a_capital():
    pipeline = learnt("en", ENGLISH, segment="none")
    assert pipeline.prepare("The king. David's house.") == "the king . David 's house ."
    assert pipeline.prepare("David’s") == pipeline.prepare("David's")


@pytest.mark.parametrize("text", ["a|b ||| [] &amp; <s>", "a@@ @@b @@"])
def test_the_syntax_of_tables_and_subwords_stays_text(text):
    pipeline = learnt("xx", [text], merges=5, case="keep")
    assert pipeline.restore(pipeline.prepare(text)).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("lines", [["ab"], ["a b"], [""], []])
def test_no_merges_is_a_valid_model(lines):
    pipeline = learnt("xx", lines)
    assert pipeline.prepare("ab c") == "a@@ b c"


@pytest.mark.parametrize("tokenize", ["words", "moses"])
@pytest.mark.parametrize("word", ["ܡ̈ܝܐ", "ⲛ̄ⲧⲉ"])
def test_a_mark_never_splits_its_word(tokenize, word):
    assert learnt("xx", [], tokenize=tokenize, segment="none").prepare(f"{word},") == f"{word} ,"


@pytest.mark.parametrize(
    ("marked", "plain"),
    [("ܡ̈ܝܐ ܘܐܡ̣ܪ ܒܘܗ̇", "ܡܝܐ ܘܐܡܪ ܒܘܗ"), ("\u200fܡܰܠܟܳܐ܀ ܪܰܒܳܐ.", "ܡܠܟܐ ܪܒܐ")],
)
def test_devocalising_removes_marks_of_every_block(marked, plain):
    assert get_profile("syr").normalize(marked) == plain


def test_language_codes():
    assert get_profile("FRA.darby") == get_profile("fr")
    assert get_profile("got").normalize(" e\u0301\xa0 a\xad") == "é a"
    with pytest.raises(UserError, match="not a language code"):
        get_profile("../en")


def test_dropout_changes_the_pieces_and_not_the_words():
    pipeline = learnt("en", ENGLISH * 2, dropout=0.5)
    first, again = (pipeline.prepare(ENGLISH[0], random.Random(1)) for _ in range(2))
    assert first == again != pipeline.prepare(ENGLISH[0])
    assert pipeline.words(first) == pipeline.words(pipeline.prepare(ENGLISH[0]))


PIPELINES = [
    *(learnt("en", ENGLISH, segment=segment, merges=20) for segment in SEGMENTS),
    learnt("fr", FRENCH, tokenize="none"),
    learnt("syr", ["ܘܡܠܟܐ ܡܠܟܐ"], segment="affixes"),
]


@pytest.mark.parametrize("pipeline", PIPELINES)
@given(line=st.text() | st.text("aB1'’@-.,“ܘܡ\u0308İ "))
def test_every_piece_is_traced_to_a_word_of_the_line(pipeline, line):
    analysis = pipeline.analyze(line)
    assert " ".join(analysis.pieces) == pipeline.prepare(line)
    assert analysis.text == pipeline.normalize(line)
    assert len(analysis.owners) == len(analysis.pieces)
    assert sorted(set(analysis.owners)) == list(range(len(analysis.words)))
