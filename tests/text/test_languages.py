import importlib.util

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.text.profile import get_profile
from targman.text.romanize import romanize


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("Ⲛ̄ⲧⲉ ⲙ︤ⲛ︥ ⲡⲁⲓ̈⳿ ⳾", "ⲛⲧⲉ ⲙⲛ ⲡⲁⲓ ."),
        ("Ⲓ̅Ⲥ̅ ⲡⲉⲭ︤ⲥ︥ ⲙ̅ⲡⲓⲏ̅ⲗ̅ ⲙ̅ⲡⲛ̅ⲁ̅", "ⲓⲏⲥⲟⲩⲥ ⲡⲉⲭⲣⲓⲥⲧⲟⲥ ⲙⲡⲓⲥⲣⲁⲏⲗ ⲙⲡⲛⲉⲩⲙⲁ"),
        ("ⲡⲉⲡⲛⲁ ⲑⲓⲗⲏⲙ ⲛⲇⲁⲇ", "ⲡⲉⲡⲛⲉⲩⲙⲁ ⲑⲓⲉⲣⲟⲩⲥⲁⲗⲏⲙ ⲛⲇⲁⲩⲉⲓⲇ"),
        ("ⲡⲛⲁ ⲇⲁⲛⲓⲏⲗ ⲃⲁⲗⲇⲁⲇ ⲡⲟⲗⲓⲥ ϫⲓⲥ̅", "ⲡⲛⲁ ⲇⲁⲛⲓⲏⲗ ⲃⲁⲗⲇⲁⲇ ⲡⲟⲗⲓⲥ ϫⲓⲥ"),
        ("ⲡⲛ[]ⲩⲧⲉ ⲁ[][]ϥ[] []ⲓⲥ", "ⲡⲛ[]ⲩⲧⲉ ⲁ[][]ϥ[] []ⲓⲥ"),
        ("[ⲡϣ]ⲏⲣⲉ ⲧϣⲉ<ⲉ>ⲣⲉ [ⲙ ⲡⲛⲟⲩⲧⲉ]", "ⲡϣⲏⲣⲉ ⲧϣⲉⲉⲣⲉ ⲙ ⲡⲛⲟⲩⲧⲉ"),
        ("ⲡ[ⲛ..] [...] [--] ⲁ.....ϥ […]", "ⲡⲛ[] [] [] ⲁ[]ϥ []"),
    ],
)
def test_coptic(written, normal):
    assert get_profile("cop").normalize(written) == normal


@given(st.text("ⲡⲉⲛⲁⲓⲥⲭⲦ\u0305\u0308 ", max_size=20))
def test_normal_coptic_stays_as_it_is(text):
    normalize = get_profile("cop").normalize
    assert normalize(normalize(text)) == normalize(text)


@pytest.mark.heavy
def test_arabic_loses_vowels_and_ligatures(unavailable):
    if not importlib.util.find_spec("pyarabic"):
        unavailable("needs the arabic extra")
    assert get_profile("ar").normalize("ٱلْكِتَـــابُ ﻻ") == "الكتاب لا"


@pytest.mark.heavy
def test_romanising_by_the_word_keeps_lacunae():
    assert romanize("ⲡⲛⲟⲩⲧⲉ  ⲣ[]ⲙⲉ, 12", "cop") == "pnute r[]me, 12"


def test_normalize_keeps_lines_and_other_columns(cli):
    assert cli("normalize", "--lang", "syr", stdin="ܡ̈ܝܐ.\r\n\nܘܐܡ̣ܪ").stdout == "ܡܝܐ\n\nܘܐܡܪ\n"
    table = "ref\ten\tsyr\nGEN 1:1\tSo.\tܡ̈ܝܐ.\n"
    assert cli("normalize", "--lang", "syr", stdin=table).stdout == table.replace("ܡ̈ܝܐ.", "ܡܝܐ")
