"""Fonts for scripts that most computers lack, ready to embed in a page.

The files are Noto Sans Syriac and Noto Sans Coptic 2.000, without hinting, under OFL.txt.
Syriac is drawn in Estrangela; `lang="syr-Syrn"` selects the Eastern forms and `lang="syr-Syrj"`
the Western ones.
"""

import base64
from collections.abc import Iterable
from importlib import resources

# By ISO 15924 script: the family, and the letters and marks that it is used for.
_FONTS = {
    "Syrc": ("Noto Sans Syriac", "U+300-36F,U+60C-670,U+700-74F,U+200C-200F,U+2670-2671"),
    "Copt": (
        "Noto Sans Coptic",
        "U+300-375,U+3E2-3EF,U+1DCD,U+2C80-2CFF,U+FE24-FE26,U+102E0-102FB",
    ),
}

FAMILIES = {script: family for script, (family, _) in _FONTS.items()}
# For a script with several hands, the subtag of `lang` that selects each.
HANDS = {"Syrc": {"Estrangela": "Syre", "Eastern": "Syrn", "Western": "Syrj"}}
# A CSS `font-family` for text in any script.
FONT_STACK = "".join(f'"targman {script}", ' for script in _FONTS) + "system-ui, sans-serif"


def font_css(scripts: Iterable[str] | None = None) -> str:
    """`@font-face` rules with data URLs, for these scripts (`Profile.script`) or for all."""
    wanted = set(_FONTS if scripts is None else scripts)
    return "".join(_face(script) for script in _FONTS if script in wanted)


def _face(script: str) -> str:
    family, characters = _FONTS[script]
    data = resources.files(__name__).joinpath(f"{family.replace(' ', '')}.woff2").read_bytes()
    return (
        f"/* {family}, copyright Google Inc., SIL Open Font License 1.1 */\n"
        f'@font-face{{font-family:"targman {script}";unicode-range:{characters};'
        f'src:url(data:font/woff2;base64,{base64.b64encode(data).decode()}) format("woff2")}}\n'
    )
