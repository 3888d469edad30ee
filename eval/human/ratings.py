"""Reading returned forms."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from targman import progress
from targman.errors import UserError
from targman.eval.human.sheets import read_sheets
from targman.eval.human.study import SCALES, Study
from targman.eval.metric import Floats
from targman.files import read_text
from targman.tables import Table, find_header, parse_table

_WORKBOOKS = (".xlsx", ".xlsm", ".ods", ".xls", ".numbers")
_PAGES = (".html", ".htm")
_FIELDS = ("id", *SCALES, "rater", "comment")
_SYNONYMS = {"name": "rater", "evaluator": "rater", "comments": "comment", "notes": "comment"}
_COPY = re.compile(r"(?: ?\(\d+\)|[ _-]+copy(?: \d+)?)+$|^copy of ", re.IGNORECASE)
_TOTAL = re.compile("total|sum|mean|average", re.IGNORECASE)
_BLANK = re.compile(r"[-–—?]*|n/?a|#n/a", re.IGNORECASE)
# 4, 4.0, 4,0, '4, 4/5, "4 Good" and "4 - good", in any script's digits
_RATING = re.compile(r"['’]?(\d)(?:[.,]0*)?(?:\s*/\s*5|[\s:(–-]+[^\W\d_]+\)?)?")


class Comment(NamedTuple):
    """What a rater wrote about an item."""

    rater: str
    item: int
    text: str


class Ratings(NamedTuple):
    """Every rating in a study."""

    raters: list[str]
    values: Floats  # [scale, rater, item]; NaN where there is none
    comments: list[Comment]


class _Answer(NamedTuple):
    rater: str
    form: str
    item: int
    values: tuple[int | None, ...]  # for each scale
    comment: str
    place: str


def read_ratings(study: Study, paths: Sequence[Path]) -> Ratings:
    """The ratings in files, and in the files of folders.

    A rater is the name in a `rater` column. Without one it is the form or, where all shared one
    form, the file. A copy of a file counts once.
    """
    given: dict[tuple[int, str, int], tuple[int, str]] = {}
    comments: dict[Comment, None] = {}
    files = {path: list(_answers(study, path)) for path in _files(paths)}
    for rater, _, item, values, comment, place in _with_raters(study, files):
        if comment:
            comments[Comment(rater, item, comment)] = None
        for scale, value in enumerate(values):
            if value is None:
                continue
            earlier, where = given.setdefault((scale, rater, item), (value, place))
            if earlier != value:
                raise UserError(
                    f"{place}: {rater} gave this item {earlier} in {where}, and {value} here; "
                    "remove the older file or, if these are two people, name each in a column "
                    "called rater"
                )
    if not given:
        raise UserError(f"no ratings in {', '.join(map(str, paths))}: give the filled-in forms")
    for path, answers in files.items():
        if not any(any(answer.values) for answer in answers):
            progress.warn(f"{path} has no ratings")
    raters = {name: index for index, name in enumerate(sorted({key[1] for key in given}))}
    table = np.full((len(SCALES), len(raters), len(study.items)), np.nan)
    for (scale, rater, item), (value, _) in given.items():
        table[scale, raters[rater], item] = value
    return Ratings(list(raters), table, list(comments))


def parse_rating(text: str, scale: str, place: str) -> int | None:
    """A rating as a rater typed it, or None for a blank."""
    if _BLANK.fullmatch(text):
        return None
    names = [name.lower() for name in SCALES[scale][1]]
    if text.lower() in names:
        return names.index(text.lower()) + 1
    match = _RATING.fullmatch(text)
    if not match or not 1 <= int(match[1]) <= len(names):
        raise UserError(f"{place}: {scale} is {text[:40]!r}; give a whole number from 1 to 5")
    return int(match[1])


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            hidden = any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
            if hidden or file.is_dir():
                continue
            if file.suffix.lower() in (*_WORKBOOKS, ".csv", ".tsv", ".txt"):
                yield file
            else:
                progress.warn(f"{file} is not a table, so it was not read")


def _with_raters(study: Study, files: dict[Path, list[_Answer]]) -> Iterator[_Answer]:
    """The answers, each under one name for its person."""
    spellings: dict[str, str] = {}
    named: dict[str, set[str]] = defaultdict(set)
    for answer in itertools.chain(*files.values()):
        if answer.rater:
            named[answer.form].add(spellings.setdefault(answer.rater.casefold(), answer.rater))
    stems = Counter(path.stem for path in files)
    senders: dict[object, str] = {}
    for path, answers in files.items():
        content = _COPY.sub("", path.stem), frozenset(answer[2:4] for answer in answers)
        sender = senders.setdefault(content, path.stem if stems[path.stem] == 1 else str(path))
        for answer in answers:
            name = spellings.get(answer.rater.casefold(), "")
            if len(study.forms) > 1:
                if len(named[answer.form]) == 1:
                    (name,) = named[answer.form]
                name = f"{answer.form} ({name})" if name else answer.form
            yield answer._replace(rater=name or sender)


def _answers(study: Study, path: Path) -> Iterator[_Answer]:
    """A file's rows, with the rater as it is typed there, if it is."""
    codes = {
        code: (name, item) for name, form in study.forms.items() for code, item in form.items()
    }
    for table in _tables(path):
        columns = _columns(table.header)
        rows = {line: {name: row[i] for name, i in columns.items()} for line, row in table.rows}
        # A name holds for the rows below it, and the first one for those above it too.
        rater = next((cells["rater"] for cells in rows.values() if cells.get("rater")), "")
        for line, cells in rows.items():
            place, rater = f"{path}, line {line}", cells.get("rater") or rater
            if found := codes.get(cells["id"].upper()):
                values = tuple(parse_rating(cells[scale], scale, place) for scale in SCALES)
                yield _Answer(rater, *found, values, cells.get("comment", ""), place)
            elif not _TOTAL.match(cells["id"]) and any(_RATING.fullmatch(cells[s]) for s in SCALES):
                raise UserError(
                    f"{place}: no form of this study has the id {cells['id'][:40]!r}; "
                    "restore the id, or give the study that the form came from"
                )


def _tables(path: Path) -> list[Table]:
    suffix = path.suffix.lower()
    if suffix in _PAGES:
        raise UserError(f"{path}: a page holds no ratings; its Save ratings button gives the file")
    texts = read_sheets(path) if suffix in _WORKBOOKS else [read_text(path)]
    texts = [text for text in texts if find_header(text, _is_header)] or texts[:1]
    wanted = 'the header "id", "adequacy", "fluency"'
    return [parse_table(text, path, _is_header, wanted) for text in texts]


def _columns(header: list[str]) -> dict[str, int]:
    """Where each field is. A title may go on, as `adequacy (1-5)` does."""
    words = [re.split(r"[\W_]", title)[0] for title in header]
    words = [_SYNONYMS.get(word, word) for word in words]
    return {field: words.index(field) for field in _FIELDS if field in words}


def _is_header(titles: list[str]) -> bool:
    return _columns(titles).keys() >= {"id", *SCALES}
