import regex
from hypothesis import given
from hypothesis import strategies as st

from targman.files import read_lines
from targman.text.pointing import Pointer, held_out_accuracy

LINES = ["ܚܕ ܡܲܠܟܵܐ.", "ܚܕ ܡܲܠܟܵܐ ܪܲܒܵܐ", "ܬܪܝܢ ܡܲܠܟܹ̈ܐ", "ܡܠܟܐ ܪܒܐ", "ܡܠܟܐ ܪܒܐ"]
POINTER = Pointer(LINES)


def test_a_word_takes_its_usual_form_unless_a_neighbour_says_otherwise():
    assert POINTER.point("ܡܠܟܐ ܪܒܐ, David") == "ܡܲܠܟܵܐ ܪܲܒܵܐ, David"
    assert Pointer(LINES * 3).point("ܬܪܝܢ ܡܠܟܐ") == LINES[2]


def test_an_unknown_word_goes_by_analogy():
    assert POINTER.point("ܕܪܒܐ") == "ܕܪܲܒܵܐ"


def test_a_pointed_word_is_left_alone():
    assert POINTER.point("ܡ̈ܠܟܐ") == "ܡ̈ܠܟܐ"


@given(st.text("ܡܠܟܐܪܒ# .a\0") | st.text())
def test_nothing_but_marks_is_added(line):
    assert regex.sub(r"\p{M}", "", POINTER.point(line)) == regex.sub(r"\p{M}", "", line)


def test_accuracy_is_measured_on_lines_that_were_not_learnt():
    lines = [f"ܡܲܠܟܵܐ {number}" for number in range(9)] + ["ܡܲܠܟܵܐ ܚܲܕ"]
    assert held_out_accuracy(lines) == (0.5, 2)


def test_most_held_out_words_of_a_real_text_are_right(shared):
    lines = [row.partition("\t")[2] for row in read_lines(shared / "sources/urmia-1893.tsv")]
    assert held_out_accuracy(lines)[0] > 0.8
