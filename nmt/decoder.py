"""Translating and scoring with CTranslate2. Nothing here imports torch."""

import math
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np

from targman import progress
from targman.cores import thread_count
from targman.engine import Hypothesis, Query
from targman.errors import UserError
from targman.nmt.codec import Codec, Split
from targman.nmt.settings import Settings
from targman.text.subwords import JOINER
from targman.text.tokens import is_word

MAX_SCORED_PIECES = 4096

_BATCH_TOKENS = 1024
_SCORING_TOKENS = 512
_LENGTH_STEP = 8
_LINES_AT_ONCE = 4096
_MAX_WORKERS = 4


class Score(NamedTuple):
    """Natural-log probabilities of one given translation."""

    total: float  # with the end of the line
    tokens: tuple[float, ...]  # one for each target token


class Candidate(NamedTuple):
    """A finished beam entry, without the forced tokens."""

    pieces: list[str]
    log_probability: float
    attention: list[list[float]]  # [target piece, source position]; empty unless asked for
    finished: bool  # false if it ran into the length limit

    def score(self, length_penalty: float) -> float:
        """The log probability divided by the length to the power `length_penalty`."""
        return self.log_probability / math.pow(len(self.pieces) + 1, length_penalty)


class Part(NamedTuple):
    """A source, or one stretch of a source that is longer than the model's window."""

    split: Split
    version: str


class NeuralDecoder:
    """A trained model, loaded. It may be called from several threads."""

    honours_terms = False

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.codec = Codec(folder)
        self._layout, self._settings = self.codec.layout, settings
        # CTranslate2 sets the OpenMP threads of whichever thread opens it, and torch obeys them.
        with ThreadPoolExecutor(1) as apart:
            self._translator = apart.submit(_open, folder, settings, self._layout.end).result()

    @property
    def versions(self) -> tuple[str, ...]:
        """The target versions that `Query.version` can ask for."""
        return tuple(self._layout.tags)

    def decode(
        self, queries: Sequence[Query], n_best: int = 1, *, details: bool = True
    ) -> list[list[Hypothesis]]:
        """For each query, up to `n_best` distinct translations, best first.

        Without `details` they lack links and token scores, which take a second pass.
        """
        results = []
        for first in range(0, len(queries), _LINES_AT_ONCE):
            lines = [self._parts(query) for query in queries[first : first + _LINES_AT_ONCE]]
            found = iter(self._translate([p for parts in lines for p in parts], n_best, details))
            results += [_concatenate([next(found) for _ in parts]) for parts in lines]
        return results

    def score(
        self, sources: Sequence[str], targets: Sequence[str], version: str = ""
    ) -> list[Score]:
        """How probable each prepared target is as the translation of the source beside it."""
        self._check_version(version)
        pairs = list(zip(sources, targets, strict=True))
        distinct = list(dict.fromkeys(pairs))
        scores = {}
        for first in range(0, len(distinct), _LINES_AT_ONCE):
            chunk = distinct[first : first + _LINES_AT_ONCE]
            parts = [Part(self.codec.split(source, "source"), version) for source, _ in chunk]
            splits = [self.codec.split(target, "target") for _, target in chunk]
            values = self._piece_scores(parts, [split.pieces for split in splits])
            for pair, split, pieces in zip(chunk, splits, values, strict=True):
                tokens = _by_token(pieces, split.owners, len(pair[1].split()))
                scores[pair] = Score(sum(pieces), tokens)
        return [scores[pair] for pair in pairs]

    def search(self, queries: Sequence[Query], beam: int, *, free: bool) -> list[list[Candidate]]:
        """The final beam of each query's first part, for making choices during training.

        A `free` search may write unknown tokens or nothing at all, as a broken model would.
        """
        return self._search([self._parts(query)[0] for query in queries], beam, free=free)

    def _check_version(self, version: str) -> None:
        if version and self.versions and version not in self.versions:
            raise UserError(
                f"the model has no version {version!r}; it has {', '.join(self.versions)}"
            )

    def _parts(self, query: Query) -> list[Part]:
        self._check_version(query.version)
        split = self.codec.split(query.text, "source")
        tokens = query.text.split()
        parts, start = [], 0
        while len(split.pieces) - start > self._layout.window:
            ends = range(start + self._layout.window, start + self._layout.window // 3, -1)
            end = max(ends, key=lambda end: _break_strength(tokens, split.owners, end))
            parts.append(Split(split.pieces[start:end], split.owners[start:end]))
            start = end
        parts.append(Split(split.pieces[start:], split.owners[start:]))
        return [Part(part, query.version) for part in parts]

    def _search(
        self, parts: Sequence[Part], beam: int, *, free: bool = False, attend: bool = False
    ) -> list[list[Candidate]]:
        layout, banned = self._layout, self.codec.banned()
        forced = list(layout.target_prefix)
        pending: dict[int, Any] = {}
        for size, indices in length_classes([len(part.split.pieces) for part in parts]):
            results = self._translator.translate_batch(
                [self._frame(parts[index]) for index in indices],
                [forced] * len(indices) if forced else None,
                max_batch_size=max(1, _BATCH_TOKENS // size),
                asynchronous=True,
                beam_size=beam,
                num_hypotheses=beam,
                length_penalty=1,
                repetition_penalty=self._settings.repetition_penalty,
                suppress_sequences=None if free else [[token] for token in banned],
                min_decoding_length=0 if free else len(forced) + 1,
                max_decoding_length=self._output_limit(size),
                max_input_length=0,
                return_scores=True,
                return_end_token=True,
                return_attention=attend,
            )
            pending.update(zip(indices, results, strict=True))
        return [self._candidates(pending[index].result()) for index in range(len(parts))]

    def _output_limit(self, source_pieces: int) -> int:
        layout = self._layout
        return min(int(2 * layout.length_ratio * source_pieces) + 16, layout.max_positions)

    def _frame(self, part: Part) -> list[str]:
        return self.codec.frame_source(part.split.pieces, part.version)

    def _candidates(self, result: Any) -> list[Candidate]:
        skip = len(self._layout.target_prefix)
        attention = result.attention or [[]] * len(result.scores)
        candidates = []
        for tokens, mean, weights in zip(result.hypotheses, result.scores, attention, strict=True):
            finished = tokens[-1:] == [self._layout.end]
            kept = slice(skip, len(tokens) - finished)
            candidates.append(Candidate(tokens[kept], mean * len(tokens), weights[kept], finished))
        return candidates

    def _translate(
        self, parts: Sequence[Part], n_best: int, details: bool
    ) -> list[list[Hypothesis]]:
        attend = details and self._layout.splitter == "words"
        beams = self._search(parts, max(self._settings.beam, n_best), attend=attend)
        chosen = [self._distinct(beam)[:n_best] for beam in beams]
        if cut := sum(not best.finished for best, *_ in chosen):
            progress.warn(f"the model did not finish {cut} of its translations; they are cut short")
        flat = [(part, one) for part, some in zip(parts, chosen, strict=True) for one in some]
        scored = flat if details else []
        values = iter(self._piece_scores([p for p, _ in scored], [c.pieces for _, c in scored]))
        return [
            [self._hypothesis(part, candidate, next(values, None)) for candidate in candidates]
            for part, candidates in zip(parts, chosen, strict=True)
        ]

    def _distinct(self, beam: list[Candidate]) -> list[Candidate]:
        """The best candidate for each text, best first."""
        best: dict[tuple[str, ...], Candidate] = {}
        for candidate in ranked(beam, self._layout.length_penalty):
            best.setdefault(tuple(self.codec.join(candidate.pieces)[0]), candidate)
        return list(best.values())

    def _hypothesis(
        self, part: Part, candidate: Candidate, piece_scores: list[float] | None
    ) -> Hypothesis:
        tokens, owners = self.codec.join(candidate.pieces)
        links = None
        if candidate.attention and tokens and part.split.pieces:
            first = len(self.codec.opening(part.version))
            weights = np.array(candidate.attention)[:, first : first + len(part.split.pieces)]
            sources = [part.split.owners[position] for position in weights.argmax(1)]
            links = tuple(sorted(set(zip(sources, owners, strict=True))))
        unknown = {
            owner for piece, owner in zip(*part.split, strict=True) if piece == self._layout.unknown
        }
        return Hypothesis(
            " ".join(tokens),
            candidate.score(self._layout.length_penalty),
            links,
            tuple(sorted(unknown)),
            _by_token(piece_scores, owners, len(tokens)) if piece_scores else None,
        )

    def _piece_scores(
        self, parts: Sequence[Part], targets: Sequence[list[str]]
    ) -> list[list[float]]:
        """The log probability of each target's pieces, and last that of its end."""
        forced = list(self._layout.target_prefix)
        sources = [self._frame(part) for part in parts]
        written = [forced + pieces for pieces in targets]
        limit = min(MAX_SCORED_PIECES, self._layout.max_positions + 1)
        if (longest := max(map(len, [*sources, *written]), default=0)) > limit:
            raise UserError(
                f"a line of {longest} pieces is too long to score; the limit is {limit}"
            )
        results = self._translator.score_batch(
            sources,
            written,
            max_batch_size=_SCORING_TOKENS,
            batch_type="tokens",
            max_input_length=0,
        )
        return [result.log_probs[len(forced) :] for result in results]


def length_classes(lengths: Sequence[int]) -> list[tuple[int, list[int]]]:
    """Each rounded-up length, longest first, with the indices that have it.

    A line's output limit follows its class, so that it never depends on the other lines.
    """
    classes = defaultdict(list)
    for index, length in enumerate(lengths):
        classes[(length // _LENGTH_STEP + 1) * _LENGTH_STEP].append(index)
    return sorted(classes.items(), reverse=True)


def ranked(beam: Sequence[Candidate], length_penalty: float) -> list[Candidate]:
    """The candidates, best first. One that never ended, usually a loop, comes last."""
    return sorted(beam, key=lambda one: (not one.finished, -one.score(length_penalty)))


def _open(folder: Path, settings: Settings, probe: str) -> Any:
    """The model on a GPU if one works, or else on the CPU."""
    if settings.device != "cpu" and ctranslate2.get_cuda_device_count():
        try:
            translator = ctranslate2.Translator(str(folder), "cuda", max_queued_batches=-1)
            translator.score_batch([[probe]], [[probe]])  # CUDA's libraries load on first use
            return translator
        except RuntimeError as error:
            progress.warn(f"translating on the CPU, as CTranslate2 cannot use the GPU: {error}")
    workers = min(thread_count(), _MAX_WORKERS)
    try:
        return ctranslate2.Translator(
            str(folder),
            compute_type="float32" if settings.quantization == "float32" else "int8",
            inter_threads=workers,
            intra_threads=thread_count() // workers,
            max_queued_batches=-1,
        )
    except (RuntimeError, ValueError) as error:
        raise UserError(f"{folder}: damaged model ({error}); copy or train it again") from None


def _break_strength(tokens: Sequence[str], owners: Sequence[int], end: int) -> int:
    """How good a place to cut a long source is: after a sentence, a clause or a word."""
    token = tokens[owners[end - 1]]
    if owners[end - 1] == owners[end] or token.endswith(JOINER):
        return 0
    return 3 if token[-1] in ".!?" else 1 if is_word(token[-1]) else 2


def _by_token(values: Sequence[float], owners: Sequence[int], count: int) -> tuple[float, ...]:
    sums = [0.0] * count
    for owner, value in zip(owners if count else (), values, strict=False):
        sums[owner] += value
    return tuple(sums)


def _concatenate(parts: list[list[Hypothesis]]) -> list[Hypothesis]:
    """One line's translations: its only part's, or the best of each part, joined."""
    if len(parts) == 1:
        return parts[0]
    best = [hypotheses[0] for hypotheses in parts]
    links, offset = [], 0
    for part in best:
        links += [(source, target + offset) for source, target in part.links or ()]
        offset += len(part.text.split())
    return [
        Hypothesis(
            " ".join(part.text for part in best if part.text),
            sum(part.score for part in best) / len(best),
            tuple(links) or None,
            tuple(sorted({index for part in best for index in part.unknown})),
            tuple(value for part in best for value in part.token_scores or ()) or None,
        )
    ]
