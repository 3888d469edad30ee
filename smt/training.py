"""Training a phrase-based model: align, extract, estimate, tune."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from targman import progress
from targman.engine import Query, TrainingData
from targman.smt.align import align
from targman.smt.assemble import assemble
from targman.smt.bitext import Vocabulary, concatenate, encode
from targman.smt.bleu import references_of
from targman.smt.cepts import find_cepts
from targman.smt.decoder import PhraseDecoder
from targman.smt.features import default_weights, layout_for
from targman.smt.model import Model, Search, save_model
from targman.smt.ngrams import estimate
from targman.smt.operations import operation_sequences
from targman.smt.phrases import score_phrases
from targman.smt.ranking import rank
from targman.smt.settings import Settings
from targman.smt.tuning import tune

_OSM_PRUNED_FROM = 3  # as OSM-Train.perl's `--prune 0 0 1`
POPS_PER_STACK_PLACE = 5


def search_for(settings: Settings) -> Search:
    """The search that the settings ask for."""
    pops = POPS_PER_STACK_PLACE * settings.stack
    return Search(settings.stack, pops, settings.distortion_limit, settings.table_limit)


def build(data: TrainingData, settings: Settings, work: Path) -> Model:
    """A model with default weights, not ranked yet."""
    sources, targets = Vocabulary(), Vocabulary()
    source, target = encode(data.train.sources, sources), encode(data.train.targets, targets)
    with progress.stage("Aligning words"):
        bitext = align(source, target, settings.aligner, data.seed, work / "alignment")
    with progress.stage("Scoring phrases"):
        table = score_phrases(bitext, settings.max_phrase_length)
    with progress.stage("Estimating n-gram models"):
        text = concatenate([target, encode(data.target_text, targets)])
        language_models = [(estimate(text, settings.lm_order), np.arange(len(targets)))]
        operations = None
        if settings.osm:
            cepts, _ = find_cepts(bitext, list(sources), list(targets), training=True)
            sequences = operation_sequences(bitext, cepts)
            operations = estimate(sequences, settings.osm_order, _OSM_PRUNED_FROM), cepts
        layout = layout_for(table.scores.shape[1], True, settings.osm, len(language_models))
        tables = assemble(
            layout, default_weights(layout), table, bitext, language_models, operations
        )
    return Model(tables, list(sources), list(targets), search_for(settings))


def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Build and tune a model, and write it to `folder`."""
    model = build(data, settings, work)
    weights, scores = model.tables.weights, list[float]()
    if data.tune_sources and settings.tuner != "none":
        with progress.stage("Tuning"):
            decoder = PhraseDecoder(model)
            requests = [decoder.request(Query(line)) for line in data.tune_sources]
            references = [references_of([*map(data.words, row)]) for row in data.tune_references]
            weights, scores = tune(
                model, requests, references, data.words, settings, data.seed, work
            )
    with progress.stage("Writing the tables"):
        save_model(dataclasses.replace(model, tables=rank(model.tables, weights)), folder)
    return {"phrase_pairs": len(model.tables.table.entries), "tuning_bleu": scores}
