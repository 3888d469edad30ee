"""Related languages that pre-trained models know, and how words are respelt for them."""

from collections.abc import Mapping
from dataclasses import dataclass

from targman.text.profile import get_profile


@dataclass(frozen=True)
class Donor:
    """Where a model's knowledge of a new language starts from."""

    language: str = ""  # empty when no donor is known
    spellings: tuple[Mapping[str, str], ...] = ()  # letter tables, best first


def _table(letters: str, spellings: str) -> dict[str, str]:
    return dict(zip(letters, spellings.split(), strict=True))


_SYRIAC = "ܐܒܓܕܗܘܙܚܛܝܟܠܡܢܣܤܥܦܨܩܪܫܬ"
_COPTIC = "ⲁⲃⲅⲇⲉⲋⲍⲏⲑⲓⲕⲗⲙⲛⲝⲟⲡⲣⲥⲧⲩⲫⲭⲯⲱϣϥϧϩϫϭϯ"

# The Latin tables serve models that know neither the script nor the donor's, such as T5.
_DONORS = {
    "syr": Donor(
        "ar",
        (
            _table(_SYRIAC, "ا ب ج د ه و ز ح ط ي ك ل م ن س س ع ف ص ق ر ش ت"),
            _table(_SYRIAC, "a b g d h w z ch th y k l m n s s e p ts q r sh t"),
        ),
    ),
    "cop": Donor(
        "el",
        (
            _table(_COPTIC, "α β γ δ ε στ ζ η θ ι κ λ μ ν ξ ο π ρ σ τ υ φ χ ψ ω σ φ χ χ τζ κ τι"),
            _table(
                _COPTIC, "a b g d e st z e th i k l m n x o p r s t u ph ch ps o sh f kh h j c ti"
            ),
        ),
    ),
}


def get_donor(language: str) -> Donor:
    """The donor for a language code. It is empty for an unknown or empty code."""
    return _DONORS.get(get_profile(language).code, Donor()) if language else Donor()
