"""Running a Moses model on the embedded decoder, with Moses' input and output conventions."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from targman.cores import thread_map
from targman.engine import Query
from targman.moses.ini import read_ini
from targman.moses.reader import feature_places, read_model
from targman.smt.decoder import PhraseDecoder, search_sentence


class Scored(NamedTuple):
    """A translation with its unweighted feature values, by the names in the ini."""

    text: str
    features: dict[str, list[float]]
    total: float

    def n_best_line(self, sentence: int) -> str:
        """The line that `moses -n-best-list` writes."""
        values = " ".join(
            f"{name}= {' '.join(f'{value + 0:g}' for value in values)}"
            for name, values in self.features.items()
        )
        return f"{sentence} ||| {self.text}  ||| {values} ||| {self.total:g}"


class MosesModel:
    """Translates text that is tokenised and escaped as the model's training text was."""

    def __init__(self, path: Path) -> None:
        ini = read_ini(path)
        self._decoder = PhraseDecoder(read_model(ini))
        self._places = feature_places(ini, self._decoder.model.tables.layout)
        for feature in ini.of_kind("UnknownWordPenalty"):
            del self._places[feature.name]  # Moses counts it in the total only

    def decode(self, lines: Sequence[str], n_best: int = 1) -> list[list[Scored]]:
        """Each line's best distinct translations."""
        return thread_map(lambda line: self._decode(line, n_best), lines)

    def _decode(self, line: str, n_best: int) -> list[Scored]:
        text = " ".join(filter(None, line.replace("\t", " ").split(" ")))
        if not text:
            return [Scored("", {}, 0.0)]
        model, request = self._decoder.model, self._decoder.request(Query(text))
        found = search_sentence(model.tables, model.search, request.sentence, n_best)
        return [
            Scored(
                best.text, {name: row[at].tolist() for name, at in self._places.items()}, best.score
            )
            for best, row in zip(
                self._decoder.hypotheses(request, found), found.features, strict=True
            )
        ]
