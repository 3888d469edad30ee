"""Translation with the real `moses`, which stays loaded between calls."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

from targman.cores import thread_count
from targman.engine import Hypothesis, Query
from targman.files import read_lines
from targman.moses.escape import escape, unescape
from targman.programs import Command, LineServer

VOCABULARY = "source-words.txt"

# Nothing marks the end of an n-best list, so this line follows each batch. It is escaped text that
# no table holds, and so has exactly one translation.
_END_OF_BATCH = "&end;"


class MosesDecoder:
    """Decodes with the moses.ini in `folder`, whose paths are relative to it."""

    honours_terms = True

    def __init__(self, program: Path, folder: Path) -> None:
        self._program, self._folder = program, folder.resolve()
        self._known = frozenset(read_lines(folder / VOCABULARY))
        self._lock = threading.Lock()
        self._server: LineServer | None = None
        self._n_best = self._lines_sent = 0

    def decode(
        self, queries: Sequence[Query], n_best: int = 1, *, details: bool = True
    ) -> list[list[Hypothesis]]:
        """For each query, one to `n_best` distinct translations, best first, always with links."""
        with self._lock:
            server = self._serving(n_best)
            first, end = self._lines_sent, self._lines_sent + len(queries)
            self._lines_sent = end + 1
            lines = [*map(_with_terms, queries), _END_OF_BATCH]
            answer = server.ask(lines, lambda line: line.startswith(f"{end} |||"))
        found: list[list[Hypothesis]] = [[] for _ in queries]
        for fields in (line.split("|||") for line in answer):
            if len(fields) >= 5 and 0 <= (index := int(fields[0]) - first) < len(queries):
                found[index].append(self._hypothesis(queries[index], fields))
        return [hypotheses[:n_best] or [Hypothesis("", 0.0)] for hypotheses in found]

    def _serving(self, n_best: int) -> LineServer:
        """The running decoder. Moses fixes the length of its lists when it starts."""
        if self._server and self._server.running and n_best <= self._n_best:
            return self._server
        if self._server:
            self._server.close()
        words: list[str | int | Path] = [
            *(self._program, "-f", "moses.ini", "-threads", thread_count(), "-v", 0),
            *("-xml-input", "exclusive", "-n-best-list", "-", n_best, "distinct"),
            *("-print-alignment-info-in-n-best", "true"),
        ]
        self._server = LineServer(Command(words, cwd=self._folder), os.environ)
        self._n_best, self._lines_sent = n_best, 0
        return self._server

    def _hypothesis(self, query: Query, fields: Sequence[str]) -> Hypothesis:
        """From an n-best line: number, text, features, total and links."""
        links = {(int(f), int(e)) for f, e in (link.split("-") for link in fields[4].split())}
        glossed = {index for term in query.terms for index in range(term.start, term.end)}
        unknown = (
            index
            for index, token in enumerate(query.text.split(" "))
            if escape(token) not in self._known and index not in glossed
        )
        text = unescape(" ".join(filter(None, fields[1].split(" "))))
        return Hypothesis(text, float(fields[3]), tuple(sorted(links)), tuple(unknown))


def _with_terms(query: Query) -> str:
    """The escaped line, with glossary terms as the XML that forces their translation."""
    tokens = [escape(token) for token in query.text.split(" ")]
    for term in query.terms:
        tokens[term.start] = f'<term translation="{escape(term.target)}"> {tokens[term.start]}'
        tokens[term.end - 1] += " </term>"
    return " ".join(tokens)
