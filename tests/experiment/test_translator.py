import dataclasses
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from targman import Translator, UserError
from targman.experiment.confidence import Regression


@pytest.fixture(scope="module")
def french(models):
    return Translator.load(models("en", "fr"))


def test_output_is_cased_and_detokenised_with_a_line_for_each_line(french):
    lines = ["King house.", "", "  ", "Sea, gold"]
    assert french.translate(lines) == ["Roi maison.", "", "", "Mer, or"]


def test_a_line_with_nothing_left_after_normalising_is_empty(models):
    translator = Translator.load(models("syr", "en"))
    assert translator.translate(["܀", "ܡܰܠܟܳܐ"]) == ["", "King"]
    assert [result.text for result in translator.explain(["܀"])] == [""]


@settings(max_examples=25)
@given(st.lists(st.text() | st.sampled_from(["a|b ||| [] &amp; <s>", "@@ king @@", "king. " * 99])))
def test_details_agree_with_the_plain_translation(french, lines):
    results = french.explain(lines, alternatives=2, similar=1)
    assert [result.text for result in results] == french.translate(lines)
    for result in results:
        whole = result.whole()
        assert "".join(whole.words) == result.text
        assert len(result.text.splitlines()) <= 1
        assert all(i < len(whole.source_words) and j < len(whole.words) for i, j in whole.links)
        json.dumps(dataclasses.asdict(result), allow_nan=False)


def test_long_paragraphs_are_split_and_verses_are_not(french):
    verse, paragraph, endless = "King house. Sea gold.", "King house. " * 40, "king " * 1000
    counts = [len(result.sentences) for result in french.explain([verse, paragraph, endless])]
    assert counts == [1, 40, 13]
    assert len(french.explain([verse], split="always")[0].sentences) == 2
    assert french.translate([endless])[0].lower().split() == ["roi"] * 1000


def test_a_sentence_in_detail(french):
    [sentence] = french.explain(["King zebra house"], alternatives=2, similar=3)[0].sentences
    assert sentence.words == ("Roi", " zebra", " maison")
    assert sentence.links == ((0, 0), (1, 1), (2, 2))
    assert sentence.unknown == sentence.doubtful == (1,)
    assert len({sentence.text, *sentence.alternatives}) == 3
    assert len(sentence.word_confidence) == 3
    assert 0 <= sentence.confidence <= 1
    assert len(sentence.similar) == 3


def test_a_training_verse_is_its_own_closest(models, french):
    ref, source, target = (
        (french.folder / "memory/verses.tsv").read_text("utf-8").split("\n")[7].split("\t")
    )
    first, second = french.explain([source], similar=2)[0].sentences[0].similar
    assert dataclasses.astuple(first) == (ref, source, target, 1)
    assert second.similarity < 1


def test_an_engine_without_links_gets_them_from_the_training_verses(models):
    translator = Translator.load(models("en", "fr", "settings.neural=true"))
    assert translator.explain(["King sea gold"])[0].sentences[0].links == ((0, 0), (1, 1), (2, 2))


@pytest.mark.parametrize("logistic", [False, True])
def test_regressions_recover_a_known_rule(logistic):
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(5, 2, 20_000), rng.normal(size=20_000), np.ones(20_000)])
    signal = 0.5 * features[:, 0] - 2
    truth = rng.random(20_000) < 1 / (1 + np.exp(-signal)) if logistic else signal
    fitted = Regression.fit(features, truth.astype(float), logistic)
    assert (*fitted.weights, fitted.bias) == pytest.approx((0.5, 0, 0, -2), abs=0.1)


@pytest.mark.parametrize(
    ("line", "glossary", "expected"),
    [
        ("King house", {"king": "souverain"}, "Souverain maison"),
        ("Sea king house", {"king": "a", "king house": "grand palais"}, "Mer grand palais"),
        ("Sea Job job", {"Job": "Iyov"}, "Mer Iyov job"),
        ("Sea kingdom", {"king": "souverain"}, "Mer kingdom"),
        ("Sea goldking", {"*king": "souverain"}, "Mer or souverain"),
        ("Sea David’s gold", {"David": "Dawid"}, "Mer Dawid's or"),
    ],
)
def test_a_glossary_fixes_whole_words(french, line, glossary, expected):
    assert french.translate([line], glossary=glossary) == [expected]


def test_a_glossary_reaches_words_that_are_cut_into_subwords(models):
    translator = Translator.load(models("en", "fr", "source.segment=bpe", "target.segment=bpe"))
    assert translator.translate(["Sea Zerah gold"], glossary={"Zerah": "Zérach"}) == [
        "Mer Zérach or"
    ]


def test_what_a_model_cannot_do_is_refused(models, french):
    neural = Translator.load(models("en", "fr", "settings.neural=true"))
    for call, message in [
        (lambda: neural.translate(["King"], glossary={"king": "x"}), "cannot honour a glossary"),
        (lambda: french.translate(["King"], version="darby"), "only one style"),
        (lambda: french.translate("King"), "list of lines"),
        (lambda: french.translate(["a" * (2**20 + 1)]), "1 MiB"),
        (lambda: french.explain(["a"], similar=101), "0 to 100"),
        (lambda: Translator.load("nowhere"), "no such folder"),
        (lambda: Translator.load(models("en", "fr"), models("syr", "en")), "order of the pivot"),
    ]:
        with pytest.raises(UserError, match=message):
            call()


def test_a_pivot_traces_words_through_both_models(models, french):
    chain = Translator.load(models("syr", "en"), models("en", "fr"))
    line = "ܡܠܟܐ ܙܙܙ ܝܡܐ"
    [result] = chain.explain([line], alternatives=1, glossary={"sea": "océan"})
    assert (chain.source, chain.target) == ("syr", "fr")
    assert chain.translate([line]) == ["Roi ܙܙܙ mer"]
    [sentence] = result.sentences
    assert sentence.words[2] == " océan"
    assert sentence.links == ((0, 0), (1, 1), (2, 2))
    assert sentence.unknown == sentence.doubtful == (1,)


def test_threads_get_their_own_answers(french):
    lines = [f"King {number}" for number in range(60)]
    with ThreadPoolExecutor(6) as pool:
        texts = list(pool.map(lambda line: french.explain([line])[0].text, lines))
    assert texts == [f"Roi {number}" for number in range(60)]


def test_plain_translation_imports_nothing_that_it_does_not_use(models, request):
    script = (
        "import sys; from targman.experiment import engines; from targman.cli import main\n"
        "engines.ENGINES['toy'] = engines.Entry('toy_engine', '')\n"
        "main(['translate', '-m', sys.argv[1]], standalone_mode=False); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, models("en", "fr")]
    tests = request.path.parents[1]
    printed = subprocess.run(command, input=b"King\n", capture_output=True, cwd=tests).stdout
    translation, *modules = printed.decode().split()
    unneeded = {"numpy", "filelock", "tomllib", "sacrebleu", "targman.corpus", "targman.eval"}
    assert translation == "Roi"
    assert not unneeded & set(modules)
