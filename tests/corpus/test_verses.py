import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.corpus.align.numbering import to_english
from targman.corpus.books import book_name, book_order, find_book
from targman.corpus.verses import Ref


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("1co", "1CO"),
        ("I Corinthians", "1CO"),
        ("Première épître aux Corinthiens", "1CO"),
        ("Kings_2", "2KI"),
        ("The Gospel according to St. Mark", "MRK"),
        ("Letter_of_Jeremiah", "LJE"),
        ("ܟܬܒܐ ܕܪܥܘܬ", "RUT"),
        ("ܕܢܝܐܝܠ", "DAN"),
        ("John 1", None),
        ("The", None),
        ("", None),
    ],
)
def test_book_names(name, code):
    assert find_book(name) == code


def test_every_code_and_name_finds_its_own_book():
    for code in book_order():
        assert find_book(code) == find_book(book_name(code)) == code


@pytest.mark.parametrize(
    ("text", "ref"),
    [
        ("1 Corinthians 1.1", "1CO 1:1"),
        ("1Cor.13.4-5", "1CO 13:4-5"),
        ("psalm 23:1a", "PSA 23:1"),
        ("3:4", "RUT 3:4"),
        ("AP.006.worms 1:2", "AP.006.worms 1:2"),
        ("s17", "s17"),
    ],
)
def test_refs(text, ref):
    assert str(Ref.parse(text, "RUT")) == ref


@given(st.sampled_from(list(book_order())), st.integers(1, 151), st.integers(0, 176), st.booleans())
def test_a_ref_reads_back(book, chapter, verse, bridged):
    ref = Ref(book, chapter, verse, bridged * (verse + 2))
    assert Ref.parse(str(ref)) == ref


@pytest.mark.parametrize(
    ("scheme", "ref", "english"),
    [
        ("hebrew", "GEN 32:1", "GEN 31:55"),
        ("hebrew", "MAL 3:19", "MAL 4:1"),
        ("hebrew", "JOL 3:1", "JOL 2:28"),
        ("hebrew", "JOL 4:21", "JOL 3:21"),
        ("hebrew", "PSA 3:2", "PSA 3:1"),
        ("hebrew", "PSA 51:2", "PSA 51:0"),
        ("septuagint", "PSA 22:1", "PSA 23:1"),
        ("septuagint", "PSA 50:3", "PSA 51:1"),
        ("septuagint", "JER 38:31", "JER 31:31"),
        ("septuagint", "DAN 3:91", "DAN 3:24"),
        ("vulgate", "PSA 113:9", "PSA 115:1"),
        ("vulgate", "DAN 13:2", "SUS 1:2"),
        ("vulgate", "MAL 4:1", "MAL 4:1"),
    ],
)
def test_numbering(scheme, ref, english):
    assert str(to_english(Ref.parse(ref), scheme)) == english
