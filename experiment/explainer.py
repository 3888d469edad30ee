"""Turns a system's hypotheses into checked sentences: links, doubts and similar verses."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from targman.engine import Hypothesis
from targman.experiment import memory
from targman.experiment.confidence import MIN_SENTENCES, Confidence
from targman.experiment.evidence import N_BEST, gather, likely_links
from targman.experiment.system import System
from targman.experiment.translation import Sentence
from targman.text.neighbours import closest
from targman.text.profile import Profile
from targman.text.tokens import is_word, split_tokens, straighten

DOUBTFUL_BELOW = 0.2


class Explainer:
    """Reads a model's memory and confidence. An imported model has neither."""

    def __init__(self, folder: Path, system: System) -> None:
        self._system = system
        self._memory = memory.Memory(folder) if (folder / memory.FOLDER).is_dir() else None
        self._confidence = Confidence.load(folder)

    def explain(
        self,
        sentence: str,
        hypotheses: Sequence[Hypothesis],
        alternatives: int = 0,
        similar: int = 0,
        version: int = 0,
    ) -> Sentence:
        """The first hypothesis in detail. Similar verses come in target version `version`."""
        best = hypotheses[0]
        source, target = (
            self._system.source.analyze(sentence),
            self._system.target.compose(best.text),
        )
        links = list(best.links or ())
        untranslated = {source.owners[token] for token in best.unknown}
        unknown, verses = set(untranslated), []
        confidence: float | None = 0.0 if self._confidence and source.pieces else None
        chances: list[float] = []
        if self._memory and source.pieces and target.pieces:
            evidence = gather(self._memory, source, target, hypotheses)
            unknown |= {index for index, known in enumerate(evidence.known) if not known}
            if best.links is None:
                links = likely_links(evidence.association)
            if self._confidence:
                confidence, chances = self._confidence.judge(evidence)
            verses = [
                self._memory.verse(number, float(evidence.similarities[number]), version)
                for number in closest(evidence.similarities, similar).tolist()
            ]
        word_links = sorted({(source.owners[i], target.owners[j]) for i, j in links})
        doubtful = {j for j, chance in enumerate(chances) if chance < DOUBTFUL_BELOW}
        doubtful |= {j for i, j in word_links if i in untranslated}
        # Hypotheses that differ only in how they are cut into subwords read the same.
        readings = dict.fromkeys(self._system.target.restore(other.text) for other in hypotheses)
        return Sentence(
            source=sentence,
            text=target.text,
            source_words=tuple(source.words),
            words=tuple(target.words),
            links=tuple(word_links),
            unknown=tuple(index for index in sorted(unknown) if is_word(source.words[index])),
            confidence=confidence,
            word_confidence=tuple(chances),
            doubtful=tuple(index for index in sorted(doubtful) if is_word(target.words[index])),
            alternatives=tuple(readings)[1 : alternatives + 1],
            similar=tuple(verses),
        )


def calibrate(
    folder: Path, system: System, sources: Sequence[str], references: Sequence[Sequence[str]]
) -> dict[str, Any]:
    """Fit confidence on raw tuning lines, save it in `folder`, and return their scores.

    `references` holds a list of lines for each version.
    """
    from targman.eval.scorer import Scorer

    decoded = system.decode(sources, N_BEST)
    drafts = [system.target.compose(hypotheses[0].text) for hypotheses in decoded]
    scorer = Scorer(references, system.target.language, ("bleu", "chrf"))
    statistics = scorer.statistics({"the draft": [draft.text for draft in drafts]})
    chrf = scorer.metrics["chrf"].value(statistics["chrf"][0]) / 100
    usable = [index for index, draft in enumerate(drafts) if draft.pieces]
    if len(usable) >= MIN_SENTENCES:
        verses = memory.Memory(folder)
        evidence, right = [], []
        for index in usable:
            source = system.source.analyze(sources[index])
            evidence.append(gather(verses, source, drafts[index], decoded[index]))
            versions = [version[index] for version in scorer.references]
            right += words_right(drafts[index].words, versions, scorer.profile)
        Confidence.fit(evidence, right, chrf[usable].tolist()).save(folder)
    return scorer.summary({name: rows[0].sum(axis=0) for name, rows in statistics.items()})


def words_right(words: Sequence[str], references: Sequence[str], profile: Profile) -> list[bool]:
    """Whether each word is in a normalised reference, as often as that reference has it."""

    def tokens(text: str) -> list[str]:
        return split_tokens(straighten(text).casefold().replace("’", "'"), profile)

    allowed: Counter[str] = Counter()
    for reference in references:
        allowed |= Counter(token.strip("'") for token in tokens(reference))
    right = []
    for word in words:
        parts = [token.strip("'") for token in tokens(word)]
        parts = [part for part in parts if is_word(part)] or parts
        right.append(all(allowed[part] > 0 for part in parts))
        allowed.subtract(parts)
    return right
