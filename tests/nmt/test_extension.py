"""The token fix's own logic, which needs no model."""

import numpy as np
import pytest

from targman.errors import UserError
from targman.nmt.extension import (
    Addition,
    check_round_trip,
    choose_code,
    missing_pieces,
    new_rows,
    respell,
)
from targman.nmt.settings import Language
from targman.text.donors import get_donor

NLLB = ["arb_Latn", "arb_Arab", "deu_Latn", "ell_Grek", "eng_Latn"]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("side", "codes", "pattern", "expected"),
    [
        (Language("de"), NLLB, "{}", ("deu_Latn", ())),
        (Language("syr"), NLLB, "{}", ("syr_Syrc", ("arb_Arab",))),
        (Language("cop"), NLLB, "{}", ("cop_Copt", ("ell_Grek",))),
        (Language(code="syr_Syrc"), ["ar_AR", "en_XX"], "{}", ("syr_Syrc", ("ar_AR",))),
        (Language("got", donor="de"), NLLB, "{}", ("got", ("deu_Latn",))),
        (Language("syr"), ["__ar__", "__en__"], "__{}__", ("__syr__", ("__ar__",))),
        (Language("fr"), [">>ara<<", ">>fra<<"], ">>{}<<", (">>fra<<", ())),
        (Language(code=">>fra<<"), [">>ara<<", ">>fra<<"], ">>{}<<", (">>fra<<", ())),
    ],
)
def test_codes_are_found_or_made(neural, side, codes, pattern, expected):
    assert choose_code(side, "target", codes, pattern, extend=True)[:2] == expected


@pytest.mark.heavy
def test_a_new_script_gets_letters_and_subwords_and_a_known_one_only_letters(neural):
    latin = "abcdefghijklmnopqrstuvwxyz"
    known = {"▁", *latin, *"ملكا", "▁ملك", *(a + b for a in latin for b in "xyz")}
    found = missing_pieces(["ܡܠܟܐ naïf", "ܡܠܟܐ naïf ܠܟ"], known, Language("syr"))
    donors = {addition.token: addition.donors for addition in found}
    assert donors["▁ܡܠܟܐ"] == ("▁ملك", "ا")
    assert donors["ܠ"] == ("ل",)
    assert [(token, old) for token, old in donors.items() if "ï" in token] == [("ï", ("i",))]


def test_respelling_falls_back_to_latin_and_then_to_nothing():
    spellings = get_donor("syc").spellings
    assert respell("▁ܫܠܡܐ", spellings, {"▁sh", "l", "ma"}) == ("▁sh", "l", "ma")
    assert respell("ܫ", spellings, {"x"}) == ()


def test_a_code_copies_its_donor_and_pieces_start_near_theirs():
    matrix = np.random.default_rng(0).standard_normal((50, 64), dtype=np.float32)
    ids = {str(row): row for row in range(50)}
    additions = [Addition("code", ("3",)), Addition("a", ("7",), -2), Addition("b", ("7",), -2)]
    code, first, second = new_rows(matrix, ids, additions, seed=0)
    np.testing.assert_allclose(code, matrix[3], atol=1e-5)
    assert (matrix @ first).argmax() == (matrix @ second).argmax() == 7
    assert not np.allclose(first, second)


def test_the_round_trip_allows_normalising_but_no_loss():
    check_round_trip(["fin…"], lambda line: "fin...")
    with pytest.raises(UserError, match=r"target 2 .* loses ܐ;"):
        check_round_trip(["a", "aܐ"], lambda line: "a")
    with pytest.raises(UserError, match="loses its spacing"):
        check_round_trip(["ab"], lambda line: "a b")
