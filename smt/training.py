"""Training a phrase-based model: align, extract, estimate, tune."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from targman import progress
from targman.allocator import return_freed_memory
from targman.cores import together
from targman.engine import Pairs, Query, TrainingData
from targman.smt import verse_hints
from targman.smt.align import align, align_stems
from targman.smt.assemble import LanguageModel, OperationModel, assemble
from targman.smt.bitext import Bitext, Ragged, Vocabulary, concatenate, encode, pool
from targman.smt.bleu import references_of
from targman.smt.cepts import find_cepts
from targman.smt.classes import word_classes
from targman.smt.decoder import PhraseDecoder
from targman.smt.features import default_weights, layout_for
from targman.smt.joint_training import train_joint
from targman.smt.kernels import Array
from targman.smt.model import Model, Search, save_model
from targman.smt.names import name_pairs
from targman.smt.ngrams import estimate
from targman.smt.operations import operation_sequences
from targman.smt.phrases import score_phrases
from targman.smt.ranking import rank
from targman.smt.settings import Settings
from targman.smt.table import Table
from targman.smt.tuning import tune
from targman.text.neighbours import Neighbours

_OSM_PRUNED_FROM = 3  # as OSM-Train.perl's `--prune 0 0 1`
_CLASS_ORDER = 7
_POPS_PER_STACK_PLACE = 6
_SPELLER = Settings("agreement", max_phrase_length=4, lm_order=4, distortion_limit=0, stack=10)


def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Build and tune a model, and write it to `folder`."""
    model = build(data, settings, work)
    return_freed_memory()
    weights, scores = model.tables.weights, list[float]()
    if data.tune_sources and settings.tuner != "none":
        with progress.stage("Tuning"):
            decoder = PhraseDecoder(model)
            hints = data.tune_hints or [()] * len(data.tune_sources)
            queries = (
                Query(line, hints=some) for line, some in zip(data.tune_sources, hints, strict=True)
            )
            requests = [*map(decoder.request, queries)]
            references = [references_of([*map(data.words, row)]) for row in data.tune_references]
            weights, scores = tune(
                model, requests, references, data.words, settings, data.seed, work
            )
    with progress.stage("Writing the tables"):
        save_model(ranked(model, weights), folder)
    return {"phrase_pairs": len(model.tables.table.entries), "tuning_bleu": scores}


def ranked(model: Model, weights: Array) -> Model:
    """The model, ready to decode with these weights."""
    return dataclasses.replace(model, tables=rank(model.tables, weights))


def search_for(settings: Settings) -> Search:
    """The search that the settings ask for."""
    pops = _POPS_PER_STACK_PLACE * settings.stack
    return Search(
        settings.stack,
        pops,
        settings.distortion_limit,
        settings.table_limit,
        False,
        settings.neighbours,
    )


def build(data: TrainingData, settings: Settings, work: Path) -> Model:
    """A model with default weights, not ranked yet."""
    source_words, target_words = Vocabulary(), Vocabulary()
    source, target = (
        encode(data.train.sources, source_words),
        encode(data.train.targets, target_words),
    )
    all_target = concatenate([target, encode(data.target_text, target_words)])
    sources, targets = list(source_words), list(target_words)

    def before_links() -> tuple[list[Bitext], list[LanguageModel], Neighbours | None]:
        sizes = settings.stem_alignments
        more = [align_stems(source, target, sources, targets, size) for size in sizes]
        neighbours = Neighbours.build(data.train.sources) if settings.neighbours else None
        return more, _language_models(all_target, len(targets), settings), neighbours

    with progress.stage("Aligning words"):
        first, (more, language_models, neighbours) = align(
            source, target, settings.aligner, data.seed, work / "alignment", before_links
        )
        text = pool([first, *more])
        return_freed_memory()
    with progress.stage("Scoring phrases"):
        copies = (1 + len(more)) * settings.count_features
        sizes = len(target.values), len(sources), len(targets)

        def count() -> tuple[OperationModel | None, Table]:
            """In this order, so that the table does not lie under the other's peak of memory."""
            operations = _operation_model(text, len(data.train.sources), sources, targets, settings)
            return_freed_memory()
            return operations, score_phrases(text, settings.max_phrase_length, copies)

        joint, (operations, table) = together(
            lambda: train_joint(text, *sizes, data.seed) if settings.joint else None, count
        )
        return_freed_memory()
        hint_kinds = verse_hints.KINDS * bool(settings.neighbours) + bool(data.tune_hints)
        layout = layout_for(
            table.scores.shape[1],
            True,
            settings.osm,
            len(language_models),
            hint_kinds,
            settings.joint,
        )
        tables = assemble(
            layout, default_weights(layout), table, text, language_models, operations, joint
        )
    return Model(
        tables,
        sources,
        targets,
        search_for(settings),
        neighbours,
        settings.guess_unknown,
        _speller(first, sources, targets, work) if settings.guess_unknown else None,
    )


def _language_models(text: Ragged, size: int, settings: Settings) -> list[LanguageModel]:
    models = [(estimate(text, settings.lm_order), np.arange(size))]
    for count in settings.classes:
        classes = word_classes(text, size, count)
        models.append((estimate(Ragged(classes[text.values], text.starts), _CLASS_ORDER), classes))
    return models


def _operation_model(
    text: Bitext, sentences: int, sources: Sequence[str], targets: Sequence[str], settings: Settings
) -> OperationModel | None:
    """Learnt from the first alignment alone, since repeats would distort the counts."""
    if not settings.osm:
        return None
    cepts, _ = find_cepts(text, sources, targets, training=True)
    values, starts = operation_sequences(text, cepts)
    sequences = Ragged(values[: starts[sentences]], starts[: sentences + 1])
    return estimate(sequences, settings.osm_order, _OSM_PRUNED_FROM), cepts


def _speller(
    text: Bitext, sources: Sequence[str], targets: Sequence[str], work: Path
) -> Model | None:
    """A small model that translates names letter by letter."""
    pairs = name_pairs(text, sources, targets)
    if not pairs:
        return None
    progress.note(f"Learning to transliterate from {len(pairs):,} names")
    names = Pairs([name for name, _ in pairs], [name for _, name in pairs], [""] * len(pairs))
    with progress.silenced():
        model = build(TrainingData(names, [], [], str), _SPELLER, work)
    return ranked(model, model.tables.weights)
