"""The texts that targman knows by name, and the language pairs built from them."""

import hashlib
import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from targman import progress
from targman.corpus.verses import Verse
from targman.errors import UserError
from targman.files import fingerprint, read_bytes
from targman.settings import from_table
from targman.text.profile import get_profile

SOURCES_VARIABLE = "TARGMAN_SOURCES"


@dataclass(frozen=True)
class Source:
    """One published text. catalogue.toml explains the fields."""

    name: str
    title: str
    language: str
    licence: str
    credit: str
    local: str
    url: str = ""
    replaces: str = ""
    remove: str = ""

    def attribution(self) -> str:
        """One line with the title, the credit and the licence."""
        return f"{self.title}. Credit: {self.credit}. Licence: {self.licence}."

    def supplied(self) -> Path | None:
        """The copy in the user's folder of sources, zipped or not."""
        if folder := sources_folder():
            stem = self.local.removesuffix(".zip")
            copies = (folder / name for name in (self.local, stem, f"{stem}.zip"))
            return next((path for path in copies if path.exists()), None)
        return None

    def path(self) -> Path:
        """The copy in the user's folder, or else a cached download."""
        from targman.corpus.download import download

        return self.supplied() or download(self)

    def read(self, *, words: bool = False) -> list[Verse]:
        """Its verses."""
        from targman.corpus.readers import read_verses

        path = self.path()
        progress.note(f"Reading {self.title} ({self.licence}) from {path}")
        verses = read_verses(path, self.language, words=words)
        if self.remove:
            return [Verse(ref, re.sub(self.remove, "", text)) for ref, text in verses]
        return verses


@dataclass(frozen=True)
class Pair:
    """A corpus that can be built by name, with its usual split."""

    name: str
    columns: dict[str, str] = field(hash=False)  # each column's text; the first gives the refs
    ratio: int | None = None
    test_books: tuple[str, ...] = ()
    tune_books: tuple[str, ...] = ()

    @property
    def languages(self) -> tuple[str, ...]:
        """The two language codes."""
        return tuple(self.name.split("-"))

    @property
    def sources(self) -> list[Source]:
        """The sources that a build would read now."""
        return [source for text in self.columns.values() for source in text_sources(text)]

    def credits(self) -> list[str]:
        """A line for each source: title, credit and licence."""
        return [source.attribution() for source in self.sources]

    def read(self, book: str | None = None, *, words: bool = False) -> dict[str, list[Verse]]:
        """Each column's verses."""
        return {name: read_named(text, book, words=words) for name, text in self.columns.items()}

    def fingerprint(self) -> str:
        """Changes with any source, and with the code that builds from it. Downloads nothing."""
        package = Path(__file__).parent
        code = [path for path in _files(package) if path.suffix in (".py", ".toml", ".tsv")]
        code += sorted((package.parent / "text" / "languages").glob("*.py"))
        supplied = [path for s in self.sources if (top := s.supplied()) for path in _files(top)]
        digests = (
            f"{path.name} {hashlib.sha256(read_bytes(path)).hexdigest()}"
            for path in code + supplied
            if path.parent.name != "pdf"
        )
        return fingerprint([self.name, *(source.name for source in self.sources), *digests])


def _files(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


_FILE = resources.files("targman.corpus").joinpath("catalogue.toml")
_TABLES = tomllib.loads(_FILE.read_text(encoding="utf-8"))
SOURCES = {n: from_table(Source, {"name": n, **t}, n) for n, t in _TABLES["sources"].items()}
PAIRS = {n: from_table(Pair, {"name": n, **t}, n) for n, t in _TABLES["pairs"].items()}
TEXTS: dict[str, Sequence[str]] = {name: [name] for name in SOURCES} | _TABLES["texts"]


def get_pair(name: str) -> Pair:
    """The catalogued pair for two language codes, in either order."""
    codes = [get_profile(code).code for code in name.split("-") if code.isalpha()]
    for pair in PAIRS.values():
        if sorted(pair.languages) == sorted(codes):
            return pair
    raise UserError(
        f"{name!r} is not a catalogued pair ({', '.join(PAIRS)}); "
        "for your own texts, run: targman corpus build en=FILE syr=FILE"
    )


def sources_folder() -> Path | None:
    """The folder that replaces downloads, if the user has named one."""
    setting = os.environ.get(SOURCES_VARIABLE)
    if setting and not Path(setting).is_dir():
        raise UserError(
            f"{SOURCES_VARIABLE} is {setting!r}, which is not a folder; mend or unset it"
        )
    return Path(setting) if setting else None


def text_sources(text: str) -> list[Source]:
    """The parts of a named text. With a folder of sources, these are what that folder has."""
    wanted = [SOURCES[name] for name in TEXTS[text]]
    if sources_folder() is None:
        return wanted
    found = [source for source in map(_stand_in, wanted) if source]
    if not found:
        names = " and ".join(source.local for source in wanted)
        raise UserError(
            f"{sources_folder()} has no {names}; add it, or unset {SOURCES_VARIABLE} to download"
        )
    return found


def _stand_in(source: Source) -> Source | None:
    options = [source, *(other for other in SOURCES.values() if other.replaces == source.name)]
    return next((option for option in options if option.supplied()), None)


def read_named(text: str, book: str | None = None, *, words: bool = False) -> list[Verse]:
    """The verses of a named text, such as `peshitta` or `web`."""
    from targman.corpus.readers import pick_book

    sources = text_sources(text)
    covered = {source.name for source in sources} | {source.replaces for source in sources}
    for name in TEXTS[text]:
        if name not in covered:
            missing = SOURCES[name]
            progress.warn(f"{sources_folder()} has no {missing.local}: no {missing.title} is used")
    return pick_book([v for source in sources for v in source.read(words=words)], book, text)


def read_source(
    name: str, language: str, book: str | None = None, *, words: bool = False
) -> list[Verse]:
    """The verses at a path, or, if there is no such path, of the catalogued text of that name."""
    from targman.corpus.readers import read_verses

    if name not in TEXTS or Path(name).exists():
        return read_verses(Path(name), language, book, words=words)
    own = SOURCES[TEXTS[name][0]].language
    if get_profile(language).code != own:
        raise UserError(f"{name} is a text in {own}, not in {language}")
    return read_named(name, book, words=words)
