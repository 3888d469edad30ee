"""Judging weights by their translations of the tuning set, made as a user would get them."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from sacrebleu.metrics import BLEU, CHRF

from targman.engine import Query, TrainingData
from targman.errors import UserError
from targman.nmt.codec import Layout
from targman.nmt.decoder import Candidate, NeuralDecoder, ranked
from targman.nmt.settings import Settings

_LENGTH_PENALTIES = (1.0, 1.2, 0.8, 1.5, 0.6, 2.0, 3.0)  # the first of equals wins
_MOSTLY = 0.9


class Quality(NamedTuple):
    """Scores on the tuning set's words."""

    chrf: float
    bleu: float


class Validator:
    """Translates the tuning set or, if there is none, a few training sources."""

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        self._settings, self._words = settings, data.words
        self.held_out = bool(data.tune_sources)
        sources = data.tune_sources or data.train.sources[:20]
        references = data.tune_references or [[target] for target in data.train.targets[:20]]
        step = max(1, len(sources) / settings.validation_lines)
        chosen = [int(n * step) for n in range(min(len(sources), settings.validation_lines))]
        self._sources = [sources[n] for n in chosen]
        rows = [[data.words(reference) for reference in references[n]] for n in chosen]
        # Repeating a line's first reference where it has too few changes neither score.
        columns = [
            [row[column] if column < len(row) else row[0] for row in rows]
            for column in range(max(map(len, rows)))
        ]
        self._chrf = CHRF(references=columns)
        self._bleu = BLEU(tokenize="none", force=True, references=columns)

    def judge(self, decoder: NeuralDecoder, *, first: bool = False) -> Quality:
        """The quality of greedy translations. The `first` validation stops if they are empty."""
        best = [beam[0] for beam in decoder.search(self._queries(""), 1, free=True)]
        lines = self._lines(decoder, best)
        if first and sum(not line for line in lines) >= _MOSTLY * len(lines):
            raise UserError(f"the model writes empty lines: {_cause(best, decoder.codec.layout)}")
        return Quality(
            self._chrf.corpus_score(lines, None).score, self._bleu.corpus_score(lines, None).score
        )

    def choose_decoding(self, decoder: NeuralDecoder) -> Layout:
        """The model's layout, with the default version and length penalty of best BLEU."""
        given = self._settings.length_penalty
        penalties = _LENGTH_PENALTIES if given is None else (given,)
        versions = decoder.versions or ("",)
        if not self.held_out or len(penalties) == len(versions) == 1:
            return decoder.codec.layout
        scores = {}
        for version in versions:
            beams = decoder.search(self._queries(version), self._settings.beam, free=False)
            for penalty in penalties:
                lines = self._lines(decoder, [ranked(beam, penalty)[0] for beam in beams])
                scores[version, penalty] = self._bleu.corpus_score(lines, None).score
        version, penalty = max(scores, key=scores.__getitem__)
        return dataclasses.replace(decoder.codec.layout, version=version, length_penalty=penalty)

    def _queries(self, version: str) -> list[Query]:
        return [Query(source, version=version) for source in self._sources]

    def _lines(self, decoder: NeuralDecoder, candidates: Sequence[Candidate]) -> list[str]:
        return [self._words(" ".join(decoder.codec.join(one.pieces)[0])) for one in candidates]


def _cause(candidates: Sequence[Candidate], layout: Layout) -> str:
    pieces = [piece for candidate in candidates for piece in candidate.pieces]
    if layout.unknown in pieces:
        return "it writes the unknown token, so its vocabulary lacks the target's letters"
    if pieces:
        return (
            f"it writes only tokens such as {pieces[0]!r}, which are not text; "
            "raise learning_rate or updates, or lower validations"
        )
    return "it ends each line at once; raise updates, or change learning_rate"
