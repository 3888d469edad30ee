import runpy
from pathlib import Path

import pytest
from browser_pages import offline_page
from corpus_samples import parallel_book, renumbered

from targman.corpus.align.pairing import align
from targman.corpus.align.pieces import prepare
from targman.corpus.build import build_corpus, build_pair
from targman.corpus.catalogue import get_pair
from targman.corpus.cleaning import clean
from targman.corpus.readers import read_verses
from targman.corpus.table import read_corpus
from targman.corpus.verses import Ref, Verse, write_verses
from targman.errors import UserError

FIRST, SECOND = parallel_book()


def rows(first, second):
    corpus = build_corpus({"en": first, "el": second}).corpus
    return {ref: tuple(texts) for ref, *texts in corpus.rows()}


def verses(**texts):
    return [Verse(Ref.parse(ref.replace("_", " ", 1)), text) for ref, text in texts.items()]


def test_shifts_merges_splits_and_moves_are_repaired():
    second = list(SECOND)
    second[100:120], second[200:220] = (
        [Verse(old.ref, new.text) for old, new in zip(SECOND[a], SECOND[b], strict=True)]
        for a, b in ((slice(100, 120), slice(200, 220)), (slice(200, 220), slice(100, 120)))
    )
    words = second[65].text.split()
    halves = words[: len(words) // 2], words[len(words) // 2 :]
    second[65:66] = [Verse(second[65].ref, " ".join(half)) for half in halves]
    del second[43]
    second[4:6] = [Verse(second[4].ref, f"{second[4].text} {second[5].text}")]
    expected = {str(a.ref): (a.text, b.text) for a, b in zip(FIRST, SECOND, strict=True)}
    merged = zip(expected.pop("GEN 1:5"), expected.pop("GEN 1:6"), strict=True)
    expected["GEN 1:5-6"] = tuple(map(" ".join, merged))
    del expected["GEN 3:4"]
    assert rows(FIRST, renumbered(second)) == expected


def test_an_unrelated_chapter_is_dropped_and_logged():
    strangers = parallel_book(chapters=13)[1][-20:]
    second = [Verse(v.ref, s.text) for v, s in zip(SECOND, strangers, strict=False)] + SECOND[20:]
    build = build_corpus({"en": FIRST, "el": second})
    assert build.corpus.refs == [str(verse.ref) for verse in FIRST[20:]]
    assert {drop.ref for drop in build.dropped} == {str(verse.ref) for verse in FIRST[:20]}


def test_a_few_verses_pair_by_ref_across_numberings_and_bridges():
    first = verses(GEN_31_55="Laban rose", GEN_32_1="Jacob went", GEN_32_2="He saw them")
    second = verses(GEN_32_1="Λαβαν ανεστη", **{"GEN_32_2-3": "Ιακωβ απηλθεν και ειδεν"})
    assert rows(first, second) == {
        "GEN 31:55": ("Laban rose", "Λαβαν ανεστη"),
        "GEN 32:1-2": ("Jacob went He saw them", "Ιακωβ απηλθεν και ειδεν"),
    }


def test_cleaning_logs_every_change():
    log = []
    given = verses(RUT_1_0="Title", RUT_1_1="(1.2) Va (3) t'en", RUT_1_2="[…]", RUT_1_3="Reste")
    kept = clean([*given, Verse(Ref("RUT", 1, 1), "Autre")], "fr", log)
    assert [verse.text for verse in kept] == ["Va t'en", "Reste"]
    assert [drop.reason for drop in log] == ["title", "annotation", "no words", "repeated ref"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (verses(RUT_1_1="α"), "no verse of el .RUT 1:1 to RUT 1:1. matches one of en"),
        (verses(GEN_1_1="..."), "no verse of el .empty."),
    ],
)
def test_texts_with_nothing_in_common(second, message):
    with pytest.raises(UserError, match=message):
        rows(FIRST[:3], second)


def test_line_aligned_text(cli, tmp_path):
    for name, text in {"a": "a\n\nc\n", "b": "x\ny\nz\n", "c": "x\ny\n"}.items():
        (tmp_path / name).write_text(text)
    command = "corpus", "build", "-o", tmp_path / "o.tsv", f"en={tmp_path / 'a'}"
    assert "missing side 1" in cli(*command, f"fr={tmp_path / 'b'}").stdout
    assert read_corpus(tmp_path / "o.tsv").columns == {"en": ["a", "c"], "fr": ["x", "z"]}
    assert "en has 3, fr has 2" in cli(*command, f"fr={tmp_path / 'c'}").stderr


@pytest.fixture
def build(cli, tmp_path):
    """Builds a corpus whose second verse is far too long on one side."""
    hostile = "</script><img src=x onerror=alert(1)> $data " * 9
    write_verses(tmp_path / "a.tsv", FIRST)
    write_verses(tmp_path / "b.tsv", [SECOND[0], Verse(SECOND[1].ref, hostile), *SECOND[2:]])
    sides = f"en={tmp_path / 'a.tsv'}", f"el={tmp_path / 'b.tsv'}"
    return lambda: cli("corpus", "build", *sides, "-o", tmp_path / "c.tsv")


def test_corrections_survive_a_rebuild(build, tmp_path):
    fixes = "Ref,Column,Action,Value\nGEN 1:1,,drop\nGEN 1:2,el,pair,GEN 1:2\nGEN 1:3,en,text,New\n"
    (tmp_path / "c.corrections.tsv").write_text(fixes + "GEN 99:1,,drop\n")
    for _ in range(2):
        assert "line 5: no verse 'GEN 99:1'" in build().stderr
        corpus = read_corpus(tmp_path / "c.tsv")
        assert corpus.refs[:2] == ["GEN 1:2", "GEN 1:3"]
        assert corpus.columns["en"][1] == "New"
    assert "GEN 1:1\tel\tcorrection" in (tmp_path / "c.dropped.tsv").read_text()


@pytest.mark.heavy
def test_the_review_page_saves_corrections(build, tmp_path, unavailable):
    build()
    assert "GEN 1:2" not in read_corpus(tmp_path / "c.tsv").refs
    with offline_page(tmp_path / "c.review.html", unavailable) as page:
        worst = page.locator("article").first
        assert "</script><img src=x" in worst.inner_text()
        worst.get_by_text("Keep").click()
        with page.expect_download() as saving:
            page.click("#save")
        saving.value.save_as(tmp_path / saving.value.suggested_filename)
    build()
    assert "GEN 1:2" in read_corpus(tmp_path / "c.tsv").refs


@pytest.mark.heavy
def test_crampon_and_the_psalms_come_right_with_no_numbering_table(shared):
    sources = shared / "sources"
    coptic = read_verses(sources / "CopSahidica.zip", "cop", "MAT,MRK,LUK,ACT")
    coptic = clean(coptic + read_verses(sources / "sahidic-ot.tsv", "cop", "PSA"), "cop", [])
    french = read_verses(sources / "FreCrampon.zip", "fr", "MAT,MRK,LUK,ACT,PSA")
    links = align(prepare(coptic, "cop"), prepare(french, "fr"), schemes=())
    kept = [link.pair for link in links if link.kept]
    partner = {coptic[verse].ref: french[two[0]].ref for one, two in kept for verse in one}
    for book, chapter, numbers in (
        ("MAT", 17, (16, 26)),
        ("MRK", 9, (2, 42)),
        ("ACT", 14, (8, 28)),
    ):
        for verse in range(numbers[0], numbers[1] + 1):
            ref = Ref(book, chapter, verse)
            assert ref not in dict(coptic) or partner[ref] == ref._replace(verse=verse - 1)
    psalms = {ref: other for ref, other in partner.items() if ref.book == "PSA"}
    assert len(psalms) > 2400
    shifted = [ref for ref in psalms if 10 <= ref.chapter <= 112 or 116 <= ref.chapter <= 145]
    assert sum(psalms[ref].chapter != ref.chapter + 1 for ref in shifted) <= 2
    assert psalms[Ref("PSA", 50, 10)] == Ref("PSA", 51, 12)
    assert psalms[Ref("PSA", 9, 21)] == Ref("PSA", 10, 1)


@pytest.mark.heavy
def test_planted_faults_are_found(shared, monkeypatch):
    folder = Path(__file__).parents[2] / "bench"
    monkeypatch.syspath_prepend(folder)
    bench = runpy.run_path(str(folder / "alignment.py"))
    english = read_verses(shared / "sources" / "web.zip", "en")
    syriac = read_verses(shared / "sources" / "peshitta-nt", "syr")
    outcome = bench["measure"](english, syriac, ("en", "syr"), 0)
    assert outcome.still_wrong < 0.02 * outcome.misnumbered
    assert outcome.lost < 0.01 * (outcome.verses - outcome.misnumbered)


@pytest.mark.heavy
def test_the_english_syriac_corpus(shared, monkeypatch):
    monkeypatch.setenv("TARGMAN_SOURCES", str(shared / "sources"))
    corpus = build_pair(get_pair("en-syr")).corpus
    syriac = dict(zip(corpus.refs, corpus.columns["syr"], strict=True))
    source = dict(read_verses(shared / "sources" / "peshitta-ot", "syr"))
    assert len(corpus) > 35_000
    for english, hebrew in (("GEN 31:55", "GEN 32:1"), ("MAL 4:1", "MAL 3:19")):
        assert syriac[english] == source[Ref.parse(hebrew)]
