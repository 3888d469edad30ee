"""CoNLL-U treebanks. A multiword token is a bound group, and `text_en` is the translation."""

import re
from collections import Counter
from pathlib import Path

from targman.corpus.readers.scriptorium import Group, Segment, document_place
from targman.corpus.verses import Ref
from targman.errors import UserError
from targman.files import read_lines

_ID = re.compile(r"(\d{1,9})(?:-(\d{1,9})|(\.\d+))?")


def read_conllu(path: Path) -> list[Segment]:
    """A segment for each sentence. The format has no verses, so each document counts from 1."""
    segments: list[Segment] = []
    counts: Counter[Ref] = Counter()
    place = document_place(path.stem, {})
    groups: list[Group] = []
    translation, group_end = "", 0
    for number, line in enumerate([*read_lines(path), ""], 1):
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key == "newdoc id":
                place = document_place(value.rpartition(":")[2], {})
            elif key == "text_en" and any(character.isalnum() for character in value):
                translation = value
        elif line.strip():
            cells = line.split("\t")
            match = _ID.fullmatch(cells[0].strip())
            if match is None or len(cells) < 2:
                raise UserError(f"{path}, line {number}: expected an id, a tab and a word")
            if match[2]:
                groups.append(Group(cells[1], ()))
                group_end = int(match[2])
            elif match[3]:
                continue  # an empty node has no text
            elif groups and int(match[1]) <= group_end:
                groups[-1] = Group(groups[-1].text, (*groups[-1].words, cells[1]))
            else:
                groups.append(Group(cells[1], (cells[1],)))
        elif groups:
            counts[place] += 1
            segments.append(Segment(place._replace(verse=counts[place]), groups, translation))
            groups, translation, group_end = [], "", 0
    return segments
