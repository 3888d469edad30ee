"""Restores lacunae, misread letters and swapped neighbours with a character n-gram model."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from targman.cores import thread_map
from targman.files import read_json, write_json
from targman.settings import from_table
from targman.smt import channels
from targman.smt.automaton import Automaton, compile_models
from targman.smt.bitext import Ragged, ragged, rows_of
from targman.smt.kernels import Array
from targman.smt.mending import GAP, NOTHING, PATH, Beams, Channel, mend
from targman.smt.model import map_array
from targman.smt.ngrams import RESERVED, UNKNOWN, estimate
from targman.text.noise import LACUNA, LookAlikes
from targman.text.profile import get_profile

# Chosen on the tuning set of the Coptic benchmark.
ORDER, PRUNED_FROM = 10, 7
TEMPER = 0.87  # on the character model's scores: it is too sure of what it has seen once
WIDTH, WINDOW = 16, 4.0
LEAST_MARGIN = 2.0
CHANGED_WHEN_CLEAN = 0.0005  # the share of clean tuning words that the margin lets change

_LINES_AT_ONCE = 100
# Blank filler letters stand for the places of a lacuna and for a wide gap: a profile's rules then
# see one unbroken word.
_LACUNA, _FURTHER, _WIDE = "\u3164", "\uffa0", "\u115f"
_PLACES = _LACUNA + _FURTHER + _WIDE
_WRITTEN_PLACES = str.maketrans({_LACUNA: LACUNA, _FURTHER: "", _WIDE: LACUNA})
_NO_PLACES = str.maketrans("", "", _PLACES)
_NARROW_LACUNA = regex.compile(r"\[\.{0,2}\]")


class Restored(NamedTuple):
    """A line after restoration. One that needed none is exactly as it was given."""

    text: str
    changes: tuple[tuple[str, str], ...] = ()  # whole words as they were seen, and as restored


@dataclass(frozen=True)
class _Facts:
    """What `restorer.json` holds."""

    language: str
    alphabet: tuple[str, ...]  # commonest first
    look_alikes: dict[str, str]
    opening: int  # the model's state at the start of a line
    margin: float  # by how much (base-10 logarithm) damage must explain a line better than none


class _Verdict(NamedTuple):
    """Two readings of one line, each with a string for every place."""

    seen: str
    sound: list[str]  # with only its lacunae filled
    damaged: list[str]
    lead: float  # of the second over the first


class Restorer:
    """Judges how damaged each line is, and mends it that far. Threads may share one."""

    def __init__(self, facts: _Facts, model: Automaton) -> None:
        self._facts, self._model = facts, model
        self._symbols = {
            c: symbol for symbol, c in enumerate((*facts.alphabet, *_PLACES), RESERVED)
        }
        self._characters = {symbol: c for c, symbol in self._symbols.items()}
        self._characters |= {NOTHING: "", GAP: LACUNA}

    @classmethod
    def learn(
        cls, language: str, lines: Sequence[str], table: LookAlikes, held_out: Sequence[str] = ()
    ) -> "Restorer":
        """Learn from raw lines. Clean `held_out` lines show how readily it may cry damage."""
        pieces = [p for line in lines for p in regex.split(f"[{_PLACES}]+", _seen(line, language))]
        counts = Counter("".join([*pieces, *table.values()]))  # a look-alike may be seen only later
        alphabet = tuple(character for character, _ in counts.most_common())
        numbers = {character: number for number, character in enumerate(alphabet)}
        text = ragged([[numbers[character] for character in piece] for piece in pieces])
        model, (opening,) = compile_models([estimate(text, ORDER, PRUNED_FROM)])
        model.arcs["score"] *= TEMPER
        model.states["backoff"] *= TEMPER
        facts = _Facts(language, alphabet, dict(table), int(opening), LEAST_MARGIN)
        margin = _safe_margin(cls(facts, model)._judge(held_out))
        return cls(dataclasses.replace(facts, margin=margin), model)

    @classmethod
    def load(cls, folder: Path) -> "Restorer":
        """Open a folder that `save` wrote. Only the pages that the search touches are read."""
        path = folder / "restorer.json"
        arrays = (map_array(folder / f"{name}.npy") for name in Automaton._fields)
        return cls(from_table(_Facts, read_json(path), str(path)), Automaton(*arrays))

    def save(self, folder: Path) -> None:
        """Write two arrays and a JSON file."""
        write_json(folder / "restorer.json", dataclasses.asdict(self._facts))
        for name, array in self._model._asdict().items():
            np.save(folder / f"{name}.npy", array)

    def restore(self, lines: Sequence[str]) -> list[Restored]:
        """Each raw line, in its language's normal form if anything in it was restored."""
        results = []
        for line, verdict in zip(lines, self._judge(lines), strict=True):
            places = verdict.damaged if verdict.lead > self._facts.margin else verdict.sound
            changes = _changes(verdict.seen, places)
            results.append(
                Restored(" ".join("".join(places).split()) if changes else line, changes)
            )
        return results

    @cached_property
    def _channels(self) -> list[Channel]:
        conditions = (channels.SOUND, channels.DAMAGED, *channels.OTHERWISE_DAMAGED)
        facts = self._facts
        return [channels.channel_for(c, facts.alphabet, facts.look_alikes) for c in conditions]

    def _judge(self, lines: Sequence[str]) -> list[_Verdict]:
        parts = [lines[i : i + _LINES_AT_ONCE] for i in range(0, len(lines), _LINES_AT_ONCE)]
        return [verdict for part in thread_map(self._judge_part, parts) for verdict in part]

    def _judge_part(self, lines: Sequence[str]) -> list[_Verdict]:
        seen = [_seen(line, self._facts.language) for line in lines]
        rows = [[self._symbols.get(character, UNKNOWN) for character in line] for line in seen]
        sound, sound_scores = self._search(self._channels[0], rows)
        damaged, scores = self._search(self._channels[1], rows)
        # A line in which the search for heavy damage finds none is spared the other searches.
        suspects = [index for index in range(len(rows)) if sound[index] != damaged[index]]
        for channel in self._channels[2:]:
            readings, found = self._search(channel, [rows[index] for index in suspects])
            for index, reading, score in zip(suspects, readings, found, strict=True):
                if score > scores[index]:
                    damaged[index], scores[index] = reading, score
        return [
            _Verdict(line, self._spell(line, first), self._spell(line, second), lead)
            for line, first, second, lead in zip(
                seen, sound, damaged, (scores - sound_scores).tolist(), strict=True
            )
        ]

    def _search(self, channel: Channel, rows: list[list[int]]) -> tuple[list[list[int]], Array]:
        lines, places = ragged(rows), max(map(len, rows), default=0) + 1
        paths = np.empty((places, WIDTH), PATH)
        beams = Beams(paths, np.empty(places, np.int32), np.empty(places), WINDOW)
        written, scores = np.empty_like(lines.values), np.empty(len(rows))
        mend(self._model, self._facts.opening, channel, beams, lines, written, scores)
        return rows_of(Ragged(written, lines.starts)), scores

    def _spell(self, seen: str, symbols: list[int]) -> list[str]:
        """Characters that the model does not know come back in the order in which they came."""
        foreign = (character for character in seen if character not in self._symbols)
        return [next(foreign) if s == UNKNOWN else self._characters[s] for s in symbols]


def _seen(line: str, language: str) -> str:
    """The normalised line, with three places for each lacuna that may be guessed at."""
    marked = _NARROW_LACUNA.sub(_LACUNA + 2 * _FURTHER, line.translate(_NO_PLACES))
    return get_profile(language).normalize(marked).replace(LACUNA, _WIDE)


def _changes(seen: str, places: list[str]) -> tuple[tuple[str, str], ...]:
    """The stretches that differ, each widened to the spaces that both readings share."""
    if "".join(places) == seen:
        return ()
    spaces = [index for index, character in enumerate(seen) if character == " " == places[index]]
    stretches = (
        (seen[start + 1 : end].translate(_WRITTEN_PLACES), "".join(places[start + 1 : end]))
        for start, end in zip([-1, *spaces], [*spaces, len(seen)], strict=True)
    )
    return tuple((before, after) for before, after in stretches if before != after)


def _safe_margin(verdicts: Sequence[_Verdict]) -> float:
    """The least margin at which hardly a word of these clean lines would change."""
    allowed = CHANGED_WHEN_CLEAN * sum(len(verdict.seen.split()) for verdict in verdicts)
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.lead):
        if verdict.lead <= LEAST_MARGIN:
            break
        allowed -= len(_changes(verdict.seen, verdict.damaged))
        if allowed < 0:
            return verdict.lead
    return LEAST_MARGIN
