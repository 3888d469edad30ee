"""A study: which translations are rated, and the key that ties each form's codes to them."""

import dataclasses
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from targman.errors import UserError
from targman.eval.metric import Lines
from targman.files import fingerprint, read_json, write_json
from targman.settings import from_table
from targman.text.profile import get_profile, tidy

KEY = "key.json"
MAX_ITEMS = 5_000  # on one form

# The question and the five answers of each scale, from 1 up.
SCALES = {
    "adequacy": (
        "How much of the source's meaning does the translation carry?",
        ("None", "Little", "Much", "Most", "All"),
    ),
    "fluency": (
        "How natural and well formed is the translation, whatever its meaning?",
        ("Incomprehensible", "Poor", "Awkward", "Good", "Flawless"),
    ),
}

# Consonants alone, so that no spreadsheet takes a code for a number, a date or a word.
_CODE_LETTERS, _CODE_LENGTH = "BCDFGHJKLMNPQRSTVWXZ", 7


@dataclass(frozen=True)
class Item:
    """One translation to rate. Systems that agree word for word share it."""

    sentence: str  # a ref, or a line number
    source: str
    translation: str
    systems: tuple[str, ...]
    reference: str = ""  # shown on the form, if given


@dataclass(frozen=True)
class Study:
    """What `key.json` holds. Raters must not see it."""

    source: str
    target: str
    systems: tuple[str, ...]
    items: tuple[Item, ...]
    forms: dict[str, dict[str, int]]  # for each form, each code's item, in the form's order
    format: int = 1

    @classmethod
    def design(
        cls,
        languages: tuple[str, str],
        sentences: Lines,
        sources: Lines,
        outputs: Mapping[str, Lines],
        references: Lines | None = None,
        *,
        raters: int = 1,
        seed: int = 42,
    ) -> "Study":
        """Give each rater every translation, in an order and under codes of the rater's own.

        `sentences` names each source. Translations are shown normalised, so that a system's
        vowels or punctuation do not give it away.
        """
        normalize = get_profile(languages[1]).normalize
        items = []
        for row, (sentence, source) in enumerate(zip(sentences, sources, strict=True)):
            makers: dict[str, list[str]] = {}
            for system, lines in outputs.items():
                makers.setdefault(normalize(lines[row]), []).append(system)
            shown = tidy(references[row]) if references else ""
            items += [Item(sentence, tidy(source), t, tuple(s), shown) for t, s in makers.items()]
        if len(items) > MAX_ITEMS:
            raise UserError(
                f"{len(items):,} translations are past the limit of {MAX_ITEMS:,} on a form: "
                "ask for fewer sentences"
            )
        # The texts enter the seed, so that two studies never share a code.
        draw = random.Random(fingerprint([str(seed), str(raters), *map(repr, items)]))
        codes = iter(draw.sample(range(len(_CODE_LETTERS) ** _CODE_LENGTH), raters * len(items)))
        forms = {
            name: {_spell(next(codes)): item for item in draw.sample(range(len(items)), len(items))}
            for name in _form_names(raters)
        }
        return cls(*languages, tuple(outputs), tuple(items), forms)

    @classmethod
    def load(cls, path: Path) -> "Study":
        """Open a study's folder, or its key."""
        key = path / KEY if path.is_dir() else path
        if not key.is_file() or key.suffix != ".json":
            raise UserError(f"{path} is not a study: give the folder that `human make` wrote")
        study = from_table(cls, read_json(key), str(key))
        numbers = {item for form in study.forms.values() for item in form.values()}
        named = {system for item in study.items for system in item.systems}
        if numbers != set(range(len(study.items))) or named != set(study.systems):
            raise UserError(f"{key} is damaged: restore it, or make the same forms again")
        return study

    def save(self, folder: Path) -> None:
        """Write the key."""
        write_json(folder / KEY, dataclasses.asdict(self))

    def rows(self, form: str) -> Sequence[tuple[str, Item]]:
        """A form's codes and items, in its order."""
        return [(code, self.items[item]) for code, item in self.forms[form].items()]


def _form_names(raters: int) -> list[str]:
    if raters == 1:
        return ["form"]
    return [f"rater-{number:0{len(str(raters))}}" for number in range(1, raters + 1)]


def _spell(number: int) -> str:
    base = len(_CODE_LETTERS)
    return "".join(_CODE_LETTERS[number // base**place % base] for place in range(_CODE_LENGTH))
