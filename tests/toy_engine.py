"""A word-for-word engine, for testing what surrounds engines in milliseconds."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from targman.engine import Hypothesis
from targman.files import read_json, write_json

trained_on = []  # the TrainingData of each call, for tests to look at


@dataclass(frozen=True)
class Settings:
    base: str = ""
    updates: int = 1
    neural: bool = False  # gives no links and honours no terms, but has version tags


def train(data, settings, folder, work):
    trained_on.append(data)
    if not (work / "table.json").exists():
        write_json(work / "table.json", _best_words(data.train))
    (folder / "table.json").write_bytes((work / "table.json").read_bytes())
    return {"versions": sorted(set(data.train.versions) - {""}) if settings.neural else []}


def _best_words(pairs):
    together, counts = defaultdict(Counter), Counter()
    for source, target in zip(pairs.sources, pairs.targets, strict=True):
        counts.update(set(target.split()))
        for word in set(source.split()):
            together[word].update(set(target.split()))
    return {
        word: sorted(found, key=lambda other: (-(found[other] ** 2) / counts[other], other))[:3]
        for word, found in sorted(together.items())
    }


def load(folder, settings):
    return Decoder(read_json(folder / "table.json"), not settings.neural)


@dataclass
class Decoder:
    table: dict
    honours_terms: bool

    def decode(self, queries, n_best=1, *, details=True):
        return [
            list({h.text: h for h in map(self._reading(query), range(min(n_best, 3)))}.values())
            for query in queries
        ]

    def _reading(self, query):
        def reading(rank):
            tokens, output, links = query.text.split(), [], []
            for index, token in enumerate(tokens):
                choices = self.table.get(token, [token])
                words = [choices[min(rank * (index == 0), len(choices) - 1)]]
                for start, end, target in query.terms:
                    if start <= index < end:
                        words = target.split() if index == start else []
                links += [(index, len(output) + offset) for offset in range(len(words))]
                output += words
            unknown = tuple(i for i, token in enumerate(tokens) if token not in self.table)
            return Hypothesis(
                " ".join(output),
                -rank - math.log1p(len(unknown)),
                tuple(links) if self.honours_terms else None,
                unknown,
            )

        return reading
