"""Random editions of real Bible text, for measuring the PDF reader. A seed fixes one edition."""

import json
import random
import re
import unicodedata
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rig import SHARED

from targman.corpus.books import book_name, find_book
from targman.corpus.verses import Ref, Verse
from targman.text.profile import tidy

PRODUCERS = ("chromium", "libreoffice", "typst", "weasyprint")

_LATIN_FONTS = ["Noto Serif", "Noto Sans", "DejaVu Serif", "DejaVu Sans"]
TEXTS = {  # name: language, fonts
    "Syriac": ("syr", ["Noto Sans Syriac"]),
    "English": ("en", _LATIN_FONTS),
    "vocalised Syriac": ("syr", ["Noto Sans Syriac"]),
    "French": ("fr", _LATIN_FONTS),
    "Coptic": ("cop", ["Noto Sans Coptic"]),
    "Hebrew letters": ("he", ["Noto Serif Hebrew", "Noto Sans Hebrew", "Ezra SIL", "DejaVu Sans"]),
    "Arabic letters": ("ar", ["Noto Naskh Arabic", "Amiri", "Scheherazade", "DejaVu Sans"]),
}

# No Hebrew or Arabic Bible is at hand, so vocalised Syriac is respelt in those scripts.
_SYRIAC = "ܐܒܓܕܖܗܘܙܚܛܝܟܠܡܢܣܥܦܨܩܪܫܬ\u0732\u0735\u0738\u0739\u073c\u073f\u0742"
_RESPELT = {
    "Hebrew letters": "אבגדרהוזחטיכלמנסעפצקרשת\u05b7\u05b8\u05b6\u05b5\u05b4\u05b9\u05bc",
    "Arabic letters": "ابجدرهوزحطيكلمنسعفصقرشت\u064e\u064e\u0650\u0652\u0650\u064f\u0651",
}


@dataclass
class Edition:
    """Some verses and how to set them."""

    name: str
    producer: str
    text: str
    language: str
    font: str
    size: float
    leading: float
    page: tuple[int, int]  # millimetres
    columns: int
    gutter: float  # ems
    justified: bool
    hyphenated: bool
    numbers: str  # 1:1, bold, plain, raised or hanging
    chapters: str  # heading, roman, drop cap or none
    paragraphs: int  # verses in each
    running_head: bool
    digits: str
    verses: list[Verse] = field(default_factory=list)
    headings: dict[Ref, str] = field(default_factory=dict)  # above these verses
    notes: dict[Ref, str] = field(default_factory=dict)  # called after their first word

    @property
    def right_to_left(self) -> bool:
        return self.language in ("syr", "he", "ar")

    def number(self, ref: Ref) -> str:
        """A verse's number as printed; nothing where a drop cap stands for it."""
        if self.chapters == "drop cap" and ref.verse == 1:
            return ""
        text = f"{ref.chapter}:{ref.verse}" if self.numbers == "1:1" else str(ref.verse)
        return text.translate(str.maketrans("0123456789", self.digits))

    def chapter_heading(self, ref: Ref) -> str:
        if self.chapters == "roman":
            units = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
            return f"CHAPITRE {'X' * (ref.chapter // 10)}{units[ref.chapter % 10]}"
        return f"Chapter {ref.chapter}" if self.chapters == "heading" else ""

    def title(self, ref: Ref) -> str:
        return book_name(ref.book)


def _table(path: Path, column: int) -> Iterable[tuple[Ref, str]]:
    for line in path.read_text(encoding="utf-8").splitlines()[1:]:
        cells = line.split("\t")
        yield Ref.parse(cells[0]), cells[column]


def _source(text: str) -> Iterable[tuple[Ref, str]]:
    sources = SHARED / "sources"
    if text == "Syriac":
        for name in ("Samuel_1", "Numbers", "Daniel", "Micah", "Ezra", "Deuteronomy", "Nehemia"):
            whole = (sources / "peshitta-ot" / f"{name}.txt").read_text(encoding="utf-8")
            parts = re.split(r"Chapter (\d+)", whole)
            for chapter, body in zip(parts[1::2], parts[2::2], strict=True):
                for verse, words in re.findall(r"(\d+) (\D+)", body):
                    yield Ref(find_book(name) or "NEH", int(chapter), int(verse)), words
    elif text == "English":
        with zipfile.ZipFile(sources / "kjv.zip") as archive:
            books = [json.loads(archive.read(n)) for n in archive.namelist() if n.endswith("json")]
        for book in (book for book in books if isinstance(book, dict)):
            code = find_book(book["book"]) or ""
            for chapter in book["chapters"]:
                for verse in chapter["verses"]:
                    yield Ref(code, int(chapter["chapter"]), int(verse["verse"])), verse["text"]
    elif text == "French":
        yield from _table(SHARED / "bench/cop-fr/train.tsv", 2)
    elif text == "Coptic":
        yield from _table(sources / "sahidic-ot.tsv", 1)
    else:
        letters = dict(zip(_SYRIAC, _RESPELT.get(text, _SYRIAC), strict=True))
        for ref, words in _table(sources / "urmia-1893.tsv", 1):
            if text in _RESPELT:
                words = "".join(letters.get(c, c if c in " .:!" else "") for c in words)
                words = re.sub(r"([\u064e-\u0652])[\u064e-\u0652]+", r"\1", words)
            yield ref, words


@cache
def chapters(text: str) -> dict[str, list[list[Verse]]]:
    """Each book's chapters, where they start at verse 1 and run in order."""
    found: dict[tuple[str, int], dict[int, Verse]] = {}
    for ref, words in _source(text):
        if ref.verse and not ref.last and tidy(words):
            found.setdefault(ref[:2], {}).setdefault(ref.verse, Verse(ref, tidy(words)))
    books: dict[str, list[list[Verse]]] = {}
    for (book, chapter), verses in sorted(found.items()):
        if {1, 2} <= verses.keys() and chapter < 40 and book:
            books.setdefault(book, []).append([verses[number] for number in sorted(verses)])
    return books


def edition(seed: int) -> Edition:
    """Seeds go through the texts and the producers in turn, and the rest is drawn by chance."""
    draw = random.Random(seed)
    text = list(TEXTS)[seed % len(TEXTS)]
    language, fonts = TEXTS[text]
    columns = draw.choice([1, 2, 2, 3])
    numbers = draw.choice(["1:1", "bold", "plain", "raised", "raised", "hanging"])
    styles = ["heading", "roman"] + ["drop cap"] * 2 * (numbers in ("raised", "bold"))
    made = Edition(
        name=f"edition-{seed}",
        producer=PRODUCERS[seed % len(PRODUCERS)],
        text=text,
        language=language,
        font=draw.choice(fonts),
        size=draw.choice([8.5, 9, 10, 11, 12] + [14, 16] * (columns < 3)),
        leading=draw.choice([1.25, 1.4, 1.7]) + 0.2 * (language not in ("en", "fr")),
        page=draw.choice([(210, 297), (216, 279)] + [(148, 210)] * (columns == 1)),
        columns=columns,
        gutter=draw.choice([1, 1.5, 2.5]),
        justified=draw.random() < 0.65,
        hyphenated=language in ("en", "fr") and draw.random() < 0.7,
        numbers=numbers,
        chapters="none" if numbers == "1:1" else draw.choice(styles),
        paragraphs=1 if numbers == "hanging" else draw.choice([1, 6, 200]),
        running_head=draw.random() < 0.7,
        digits="٠١٢٣٤٥٦٧٨٩" if language == "ar" and draw.random() < 0.6 else "0123456789",
    )
    books = chapters(text)
    for book in draw.sample(sorted(books), draw.choice([1, 2, 2])):
        start = draw.randrange(len(books[book]))
        for chapter in books[book][start : start + 2]:
            made.verses += [
                verse for verse in chapter if verse.ref.verse < 3 or draw.random() > 0.02
            ]
    _add_apparatus(made, draw)
    return made


def _add_apparatus(made: Edition, draw: random.Random) -> None:
    """Numbers inside verses, section headings and footnotes."""
    headed, annotated = draw.random() < 0.5, draw.random() < 0.6 and made.producer != "chromium"
    for at, (ref, text) in enumerate(made.verses):
        words = text.split()
        other = [
            w for w in draw.choice(made.verses).text.split() if unicodedata.category(w[-1]) < "N"
        ]
        if len(words) > 4 and draw.random() < 0.06:
            number = draw.choice([ref.verse + 1, ref.verse + 2, 1, 7, 12, 40, 300, "3:16"])
            words.insert(draw.randrange(2, len(words) - 1), str(number))
            made.verses[at] = Verse(ref, " ".join(words))
        if headed and other and ref.verse > 2 and draw.random() < 0.08:
            made.headings[ref] = " ".join(other[:4])
        if annotated and other and draw.random() < 0.1:
            made.notes[ref] = f"{ref.chapter}:{ref.verse} {' '.join(other[:14])}"
