"""The decoder as Python sees it: lines in, n-best lists out, on all cores."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from targman.cores import thread_map
from targman.engine import Hypothesis, Query, Term
from targman.errors import UserError
from targman.smt.bitext import Ragged, Vocabulary, rows_of
from targman.smt.features import HINT_ORDER
from targman.smt.hints import Hint, Hints, collect_hints
from targman.smt.joint import source_contexts
from targman.smt.kernels import Array
from targman.smt.model import Model, Search, Tables
from targman.smt.nbest import best_paths
from targman.smt.options import collect_options
from targman.smt.search import fill_stacks
from targman.smt.unknown import Guesser, translatable
from targman.smt.verse_hints import KINDS, verse_hints
from targman.smt.workspace import EXTRA, WINDOW, Sentence, Workspace, allocate

MAX_TOKENS = 10_000
_SMALLEST_WORKSPACE = 64
_KEPT_WORKSPACES = 4

Numbering = Callable[[str], list[int]]

_buffers = threading.local()


class Request(NamedTuple):
    """A query as numbers."""

    sentence: Sentence
    new_words: list[str]  # target words from outside the vocabulary, numbered on from its end
    guessed: list[int]  # source positions whose word was replaced or transliterated


class Candidates(NamedTuple):
    """One sentence's n-best list."""

    words: Ragged
    phrases: Ragged  # the OPTION records of each candidate, in target order
    features: Array  # (candidates, features)


class PhraseDecoder:
    """Translates with a phrase-based model."""

    honours_terms = True

    def __init__(self, model: Model) -> None:
        self.model = model
        self._source = {word: number for number, word in enumerate(model.source_words)}
        self._target = {word: number for number, word in enumerate(model.target_words)}
        self._hint_kinds = (model.tables.layout.joint - model.tables.layout.hints) // HINT_ORDER
        self._no_hints = collect_hints([], self._hint_kinds)
        self._guesser = None
        if model.guesses:
            known = compress(
                model.source_words, translatable(model.tables.table, len(self._source))
            )
            speller = PhraseDecoder(model.speller) if model.speller else None
            self._guesser = Guesser(list(known), model.target_words, speller)

    def decode(
        self, queries: Sequence[Query], n_best: int = 1, *, details: bool = True
    ) -> list[list[Hypothesis]]:
        """For each query, up to `n_best` distinct translations, best first."""

        def translate(query: Query) -> list[Hypothesis]:
            request = self.request(query)
            found = search_sentence(self.model.tables, self.model.search, request.sentence, n_best)
            return self.hypotheses(request, found, details)

        return thread_map(translate, queries)

    def request(self, query: Query) -> Request:
        """Number a query's words, and gather what the search needs from outside the table."""
        tokens = query.text.split(" ")
        if len(tokens) > MAX_TOKENS:
            raise UserError(
                f"a line has {len(tokens):,} tokens; split it at {MAX_TOKENS:,} or fewer"
            )
        new_words = Vocabulary()

        def number(line: str) -> list[int]:
            known = self._target
            return [
                known[w] if w in known else len(known) + new_words[w] for w in line.split(" ") if w
            ]

        words = np.array([self._source.get(token, -1) for token in tokens], np.int32)
        stand_ins, guessed = [[token] for token in tokens], []
        glossed = [position for term in query.terms for position in range(term.start, term.end)]
        if self._guesser:
            guessed = [
                at
                for at, token in enumerate(tokens)
                if self._guesser.is_unknown(token) and at not in glossed
            ]
            for at in guessed:
                if relative := self._guesser.relative(tokens[at]):
                    words[at] = self._source[relative]
                else:
                    stand_ins[at] = self._guesser.spellings(tokens[at])
        extras = _extras(stand_ins, query.terms, number)
        hints = self._hints(query, tokens, words, number)
        contexts = source_contexts(self.model.tables.joint, words)
        words[glossed] = -1
        return Request(Sentence(words, *extras, hints, contexts), list(new_words), guessed)

    def _hints(self, query: Query, tokens: list[str], words: Array, number: Numbering) -> Hints:
        model, hints = self.model, []
        if model.neighbours:
            hints += verse_hints(
                model.neighbours, model.search.neighbours, model.tables.text, tokens, words
            )
        if self._hint_kinds > KINDS * bool(model.neighbours):  # it was tuned with a guide's hints
            hints += [
                Hint(number(line), self._hint_kinds - 1, weight) for line, weight in query.hints
            ]
        return collect_hints(hints, self._hint_kinds) if hints else self._no_hints

    def hypotheses(
        self, request: Request, found: Candidates, details: bool = False
    ) -> list[Hypothesis]:
        """An n-best list as text; with `details`, also its word alignments and unknown words."""
        known, new = self.model.target_words, request.new_words
        texts = [
            " ".join([known[word] if word < len(known) else new[word - len(known)] for word in row])
            for row in rows_of(found.words)
        ]
        scores = (found.features @ self.model.tables.weights).tolist()
        if not details:
            return [*map(Hypothesis, texts, scores)]
        extras = request.sentence.extras
        links_of = cache(lambda entry: self._links(entry, extras))
        placed = Ragged(found.phrases.values[["entry", "start"]], found.phrases.starts)
        results = []
        for text, score, phrases in zip(texts, scores, rows_of(placed), strict=True):
            links, unknown, at = [], set(request.guessed), 0
            for entry, start in phrases:
                inside, length = links_of(entry)
                links += [(start + source, at + target) for source, target in inside]
                at += length
                if entry < 0 and not extras[~entry]["forced"]:
                    unknown.add(start)
            results.append(Hypothesis(text, score, tuple(links), tuple(sorted(unknown))))
        return results

    def _links(self, entry: int, extras: Array) -> tuple[list[tuple[int, int]], int]:
        """The links inside one phrase, and its number of target words."""
        if entry < 0:
            start, end, _, length, _ = extras.item(~entry)
            return [(f, e) for e in range(length) for f in range(end - start)], length
        source_at, target_at, *_, length = self.model.tables.table.entries.item(entry)
        values, starts = self.model.tables.text.links
        cuts = starts[target_at : target_at + length + 1].tolist()
        links = [
            (values.item(k) - source_at, e)
            for e in range(length)
            for k in range(cuts[e], cuts[e + 1])
        ]
        return links, length


def _extras(
    stand_ins: list[list[str]], terms: Sequence[Term], number: Numbering
) -> tuple[Array, Array]:
    """Each glossary term, and what stands in for every other token should the table lack it."""
    forced = {term.start: term for term in terms}
    extras, words, start = [], list[int](), 0
    while start < len(stand_ins):
        term = forced.get(start)
        end, targets = (term.end, [term.target]) if term else (start + 1, stand_ins[start])
        if end - start > WINDOW:
            raise UserError(f"a glossary term has more than {WINDOW} tokens; shorten it")
        for target in map(number, targets):
            extras.append((start, end, len(words), len(target), term is not None))
            words += target
        start = end
    return np.array(extras, EXTRA), np.array(words, np.int32)


def _workspace(tables: Tables, search: Search, sentence: Sentence, n_best: int) -> Workspace:
    """This thread's buffers, made anew only when the sentence needs other sizes."""
    extras = sentence.extras
    words = max(_SMALLEST_WORKSPACE, 1 << len(sentence.words).bit_length())
    source = max(min(tables.longest_source, WINDOW), int((extras["end"] - extras["start"]).max()))
    target = max(tables.longest_target, int(extras["target_length"].max()))
    shape = (tables.layout, search, words, source, target, n_best)
    spaces: dict[object, Workspace] = vars(_buffers).setdefault("spaces", {})
    if shape not in spaces:
        if len(spaces) >= _KEPT_WORKSPACES:
            del spaces[next(iter(spaces))]
        spaces[shape] = allocate(tables, search, words, source, target, n_best)
    return spaces[shape]


def search_sentence(tables: Tables, search: Search, sentence: Sentence, n_best: int) -> Candidates:
    """The best translations of one sentence."""
    space = _workspace(tables, search, sentence, n_best)
    collect_options(tables, search, sentence, space.options, space.tally)
    fill_stacks(tables, search, sentence, space)
    count = best_paths(tables, search, sentence, space, n_best)
    paths = space.paths
    word_starts, option_starts = paths.word_starts[: count + 1], paths.option_starts[: count + 1]
    return Candidates(
        Ragged(paths.words[: word_starts[-1]].copy(), word_starts.copy()),
        Ragged(space.options.options[paths.options[: option_starts[-1]]], option_starts.copy()),
        paths.features[:count].copy(),
    )
