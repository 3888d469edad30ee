"""The one scorer. It normalises hypotheses and references alike, and signs every score."""

from collections.abc import Mapping, Sequence
from typing import Any

from targman.errors import UserError
from targman.eval.bleu import Bleu
from targman.eval.catalogue import make_metrics
from targman.eval.metric import Floats, Lines, Texts
from targman.files import fingerprint
from targman.text.profile import get_profile

DEFAULT_METRICS = ("bleu", "chrf", "chrf++")


def score(
    hypotheses: Lines,
    references: Sequence[Lines],
    language: str,
    metrics: Sequence[str] = (),
    *,
    sources: Lines | None = None,
) -> dict[str, Any]:
    """BLEU, chrF, chrF++ and any further `metrics` of one system: see `Scorer.score`."""
    names = (*DEFAULT_METRICS, *metrics)
    return Scorer(references, language, names, sources=sources).score(hypotheses)


class Scorer:
    """Scores any number of systems on one test set.

    `references` holds a list of lines for each version; an empty line is a missing reference.
    """

    def __init__(
        self,
        references: Sequence[Lines],
        language: str,
        metrics: Sequence[str] = DEFAULT_METRICS,
        *,
        sources: Lines | None = None,
        tokenizer: str | None = None,
        lowercase: bool = False,
    ) -> None:
        if not len(references):
            raise UserError("there are no references to score against")
        self.verses = len(references[0])
        for number, version in enumerate(references, 1):
            self._check(version, f"reference {number}")
        if sources is not None:
            self._check(sources, "the source")
        self.profile, self.sources = get_profile(language), sources
        self.tokenizer = tokenizer or self.profile.bleu_tokenizer
        self._lowercase, self._written, self._requests = lowercase, references, metrics
        self.references = [self.normalize(version) for version in references]
        if not any(map(any, self.references)):
            raise UserError(f"the references hold no {self.profile.name} words to score against")
        self.test_set = fingerprint(map("\t".join, zip(*self.references, strict=True)))
        self.metrics = make_metrics(metrics, self.profile, self.tokenizer, lowercase)

    def select(self, rows: Sequence[int]) -> "Scorer":
        """A scorer with the same settings, for some of the verses."""
        return Scorer(
            [[version[row] for row in rows] for version in self._written],
            self.profile.code,
            self._requests,
            sources=self.sources and [self.sources[row] for row in rows],
            tokenizer=self.tokenizer,
            lowercase=self._lowercase,
        )

    def normalize(self, lines: Lines) -> list[str]:
        """Lines as the metrics see them."""
        normal = list(map(self.profile.normalize, lines))
        return [line.lower() for line in normal] if self._lowercase else normal

    def statistics(
        self, systems: Mapping[str, Lines], normalized: Sequence[Lines] = ()
    ) -> dict[str, Floats]:
        """For each metric, [system, verse, column]: what `Metric.value` scores sums of.

        A caller that has each system's lines from `normalize` saves time by giving them.
        """
        for name, lines in systems.items():
            self._check(lines, name)
        outputs = list(systems.values())
        normalized = normalized or [self.normalize(lines) for lines in outputs]
        written = Texts(outputs, self._written, self.sources, self.profile)
        normal = Texts(normalized, self.references, self.sources, self.profile)
        return {
            name: metric.statistics(written if metric.as_written else normal)
            for name, metric in self.metrics.items()
        }

    def score(self, hypotheses: Lines) -> dict[str, Any]:
        """One system's scores by metric name, with BLEU's parts and signatures, ready for JSON."""
        return self.score_all({"the translation": hypotheses})["the translation"]

    def score_all(self, systems: Mapping[str, Lines]) -> dict[str, dict[str, Any]]:
        """`score` for each named system. This is quicker than one at a time."""
        totals = {name: rows.sum(axis=1) for name, rows in self.statistics(systems).items()}
        return {
            system: self.summary({name: sums[index] for name, sums in totals.items()})
            for index, system in enumerate(systems)
        }

    def summary(self, totals: Mapping[str, Floats]) -> dict[str, Any]:
        """What `score` returns, from one system's summed statistics."""
        result: dict[str, Any] = {
            name: float(metric.value(totals[name])) for name, metric in self.metrics.items()
        }
        for name, metric in self.metrics.items():
            if isinstance(metric, Bleu):
                result |= metric.details(totals[name])
                break
        return result | {
            "verses": self.verses,
            "test_set": self.test_set,
            "signature": self.signature(next(iter(self.metrics))),
            "signatures": {name: self.signature(name) for name in self.metrics},
        }

    def signature(self, name: str) -> str:
        """All that the metric's score depends on, apart from the hypotheses."""
        metric = self.metrics[name]
        norm = "none" if metric.as_written else self.profile.code if self.profile.fold else "nfc"
        case = "lc" if self._lowercase or metric.ignores_case else "mixed"
        return (
            f"nrefs:{len(self.references)}|case:{case}|{metric.signature}"
            f"|norm:{norm}|test:{self.test_set}"
        )

    def _check(self, lines: Lines, name: str) -> None:
        if isinstance(lines, str) or not all(isinstance(line, str) for line in lines):
            raise UserError(
                f"{name} must be a list of lines, and the references a list of such lists, "
                "one for each version"
            )
        if len(lines) != self.verses:
            raise UserError(
                f"{name} has {len(lines):,} lines but the first reference has {self.verses:,}: "
                "give one line for each verse"
            )
