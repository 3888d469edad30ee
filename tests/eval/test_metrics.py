"""Our counts against the libraries that define the metrics."""

import random

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk import SnowballStemmer
from nltk.translate.meteor_score import meteor_score

from targman.errors import UserError
from targman.eval.scorer import Scorer, score
from targman.eval.summary import multi_bleu_line, verse_scores

PIECES = ["le", "Le", "roi", "rois", "é", " ", " ", " ", ".", ",", "3", "-", "'", "(", "&amp;", "ⲁ"]
LINES = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
ROWS = st.integers(2, 4).flatmap(
    lambda n: st.lists(st.tuples(*[LINES] * n), min_size=1, max_size=6)
)


def columns(rows):
    """Hypotheses, our references, and sacreBLEU's, in which a missing one is None."""
    rows = [*rows, ("le roi", *["le roi ."] * (len(rows[0]) - 1))]
    hypotheses, *references = map(list, zip(*rows, strict=True))
    theirs = [[line if line.strip() else None for line in row[1:]] for row in rows]
    theirs = [row if any(row) else ["", *row[1:]] for row in theirs]
    return hypotheses, references, list(zip(*theirs, strict=True))


@given(ROWS, st.sampled_from(["13a", "intl", "char", "none"]), st.booleans())
def test_scores_equal_sacrebleus(rows, tokenizer, lowercase):
    hypotheses, references, theirs = columns(rows)
    peers = {
        "bleu": sacrebleu.BLEU(tokenize=tokenizer, lowercase=lowercase),
        "chrf": sacrebleu.CHRF(lowercase=lowercase),
        "chrf++": sacrebleu.CHRF(word_order=2, lowercase=lowercase),
        "ter": sacrebleu.TER(),
    }
    scorer = Scorer(references, "fr", list(peers), tokenizer=tokenizer, lowercase=lowercase)
    ours = scorer.score(hypotheses)
    for name, peer in peers.items():
        assert ours[name] == pytest.approx(peer.corpus_score(hypotheses, theirs).score), name


def test_many_blocks_and_systems_equal_sacrebleu():
    draw = random.Random(1)
    a, b, *references = (
        [" ".join(draw.choices("abcd", k=draw.randint(1, 9))) for _ in range(600)] for _ in range(4)
    )
    ours = Scorer(references, "fr").score_all({"a": a, "b": b})
    for name, lines in (("a", a), ("b", b)):
        peer = sacrebleu.corpus_bleu(lines, references)
        assert ours[name]["precisions"] == peer.precisions
        assert ours[name]["brevity_penalty"] == peer.bp
        assert ours[name]["chrf"] == pytest.approx(sacrebleu.corpus_chrf(lines, references).score)


@pytest.mark.parametrize(
    ("given_words", "wanted_words", "kinds"),
    [(12, 12, 4), (25, 20, 8), (70, 62, 40), (1, 130, 5), (90, 3, 3), (45, 45, 2), (20, 75, 30)],
)
def test_ter_follows_sacrebleu_through_its_band_and_limits(given_words, wanted_words, kinds):
    draw = random.Random(given_words)
    pairs = [
        [" ".join(map(str, draw.choices(range(kinds), k=k))) for k in (given_words, wanted_words)]
        for _ in range(2 if given_words > 40 else 8)
    ]
    hypotheses, references = zip(*pairs, strict=True)
    ours = verse_scores(Scorer([references], "en", ["ter"]), hypotheses, None)
    theirs = [round(sacrebleu.sentence_ter(a, [b]).score, 4) for a, b in pairs]
    assert [row["ter"] for row in ours] == pytest.approx(theirs)


def test_ter_refuses_a_line_past_its_limit():
    with pytest.raises(UserError, match="line 2 is past TER's limit of 2,000 words"):
        score(["a", "a " * 2001], [["a", "a"]], "en", ["ter"])


def test_verse_bleu_is_sacrebleus_sentence_bleu():
    (row,) = verse_scores(Scorer([["le roi dort"]], "fr"), ["le roi"], ["RUT 1:1"])
    peer = sacrebleu.sentence_bleu("le roi", ["le roi dort"])
    assert (row["ref"], row["bleu"]) == ("RUT 1:1", round(peer.score, 4))


def test_signature_extends_sacrebleus():
    peer = sacrebleu.BLEU()
    peer.corpus_score(["a"], [["a"], ["b"]])
    signature = score(["a"], [["a"], ["b"]], "fr")["signature"]
    assert signature.startswith(f"{peer.get_signature()}|norm:nfc|test:")
    assert signature != score(["a"], [["a"], ["c"]], "fr")["signature"]


@pytest.mark.parametrize(
    ("hypothesis", "references", "lowercase", "line"),
    [
        # Of lengths 4 and 6, equally close to 5, the shorter counts.
        ("a b c d e", ["a b c d", "a b c d x y"], False, "66.87, 80.0/75.0/66.7/50.0 (BP=1.000"),
        ("a b c x d", ["a b c d"], False, "0.00, 80.0/50.0/33.3/0.0"),  # no smoothing
        ("a b c d", ["a b c d e f g h"], False, "36.79, 100.0/100.0/100.0/100.0 (BP=0.368"),
        ("a b\xa0c, d", ["a b c , d"], False, "0.00, 66.7/0.0"),  # only ASCII spaces separate
        ("A É c d", ["a é c d"], True, "0.00, 75.0/33.3"),  # and only ASCII is lowered
    ],
)
def test_multi_bleu(hypothesis, references, lowercase, line):
    scorer = Scorer([[r] for r in references], "fr", ["multi-bleu"], lowercase=lowercase)
    assert multi_bleu_line(scorer.score([hypothesis])).startswith(f"BLEU = {line}")


def test_marks_and_punctuation_do_not_count_on_either_side():
    plain, marked = ["ܡܝܐ ܘܐܡܪ ܒܘܗ ܡܠܟܐ"], ["ܡ̈ܝܐ ܘܐܡ̣ܪ ܒܘܗ̇ ܡܰܠܟܳܐ܀"]
    for hypotheses, references in ((plain, marked), (marked, plain)):
        scores = score(hypotheses, [references], "syr", ["ter"])
        assert (scores["bleu"], scores["chrf"], scores["ter"]) == pytest.approx((100, 100, 0))
        assert "tok:none" in scores["signature"] and "norm:syr" in scores["signature"]


def test_empty_output_scores_nothing():
    scores = score(["", ""], [["a b", "c"]], "fr", ["ter", "meteor"])
    assert [scores[name] for name in ("bleu", "chrf", "meteor", "ter")] == [0, 0, 0, 100]


@pytest.mark.parametrize(
    ("hypotheses", "references", "metrics", "message"),
    [
        (["a"], [["a", "b"]], [], "has 1 lines but the first reference has 2"),
        (["a"], [["a"], ["a", "b"]], [], "reference 2 has 2 lines"),
        (["a", "b"], ["ab", "cd"], [], "a list of such lists"),
        ("a", [["a"]], [], "must be a list of lines"),
        ([], [[]], [], "no French words"),
        (["a"], [], [], "no references"),
        (["a"], [["a"]], ["rouge"], "unknown metric 'rouge': use one of bleu"),
        (["a"], [["a"]], ["ter=x"], "ter takes no model"),
    ],
)
def test_wrong_shapes_and_names_are_refused(hypotheses, references, metrics, message):
    with pytest.raises(UserError, match=message):
        score(hypotheses, references, "fr", metrics)


class NoSynonyms:
    def synsets(self, word):
        return []


FRENCH = st.lists(st.sampled_from(["le", "Le", "roi", "rois", "parle", "parlait"]), min_size=1)


@given(FRENCH, FRENCH, FRENCH)
def test_meteor_equals_nltks_with_the_languages_stemmer(given_words, first, second):
    peer = meteor_score(
        [first, second], given_words, stemmer=SnowballStemmer("french"), wordnet=NoSynonyms()
    )
    ours = score([" ".join(given_words)], [[" ".join(first)], [" ".join(second)]], "fr", ["meteor"])
    assert ours["meteor"] == pytest.approx(peer)
    assert "stem:french|syn:none" in ours["signatures"]["meteor"]


@pytest.fixture
def tiny_wordnet(tmp_path, monkeypatch):
    for name in ("noun", "verb", "adj", "adv"):
        for file in (f"index.{name}", f"data.{name}", f"{name}.exc"):
            (tmp_path / file).touch()
    (tmp_path / "index.noun").write_text("  1 a notice\nman n 1 1 @ 1 0 00000000\n")
    (tmp_path / "data.noun").write_text("00000000 18 n 03 man 0 chap 0 old_boy 0 000 | a male\n")
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))


def test_english_meteor_matches_synonyms_of_inflected_words(tiny_wordnet):
    assert score(["men"], [["chap"]], "en", ["meteor"])["meteor"] == 0.5
    assert score(["men"], [["boy"]], "en", ["meteor"])["meteor"] == 0


def test_the_paper_averages_each_version_over_the_verses_that_it_has(tiny_wordnet):
    scores = score(["a", "b"], [["a", "x"], ["a", ""]], "fr", ["meteor", "meteor-paper"])
    assert scores["meteor-paper"] == pytest.approx((0.25 + 0.5) / 2)
    assert scores["meteor"] == pytest.approx(0.25)


def test_meteor_without_wordnet_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(UserError, match="wordnet-base"):
        score(["a"], [["a"]], "fr", ["meteor-paper"])
