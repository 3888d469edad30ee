"""Our training steps against what Moses itself wrote."""

import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from phrase_samples import aligned, lines_of, links_of

from targman.moses.tables import table_lines
from targman.smt.bitext import mirror
from targman.smt.extract import extract
from targman.smt.lexicon import lexicon
from targman.smt.phrases import score_phrases
from targman.smt.symmetrize import grow_diag_final_and


@pytest.fixture(scope="module")
def pipeline(shared):
    return shared / "moses-truth" / "pipeline-fr-en"


@pytest.fixture(scope="module")
def novel(pipeline):
    names = "train-data-clean.fr", "train-data-clean.en", "aligned.grow-diag-final-and"
    return aligned(*(lines_of(pipeline / name) for name in names))


def small(folder):
    return aligned(*(lines_of(folder / name) for name in ("fr", "en", "align.fr-en")))


def expected_lines(path):
    lines = (re.sub(r"^STDOUT_\d+=", "", line) for line in lines_of(path))
    return [line for line in lines if line and not line.startswith("TOTAL_WALLTIME")]


def giza_places(path):
    places = []
    lines = lines_of(path)
    for generated, alignment in zip(lines[1::3], lines[2::3], strict=True):
        sentence = [-1] * len(generated.split(" "))
        for given, linked in enumerate(re.findall(r"\(\{([\d ]*)\}\)", alignment), -1):
            for position in linked.split():
                sentence[int(position) - 1] = given
        places += sentence
    return np.array(places, np.int32)


def extracted(bitext, sources, targets):
    """Each occurrence as (source, target, links, orientations), spelt as Moses spells them."""
    turns = ("mono", "swap", "other")
    for *_, f, e, width, height, before, after in extract(bitext, mirror(bitext).links, 7).tolist():
        starts, values = bitext.links.starts, bitext.links.values
        yield (
            " ".join(sources[word] for word in bitext.source.values[f : f + width]),
            " ".join(targets[word] for word in bitext.target.values[e : e + height]),
            [
                (s - f, t)
                for t in range(height)
                for s in values[starts[e + t] : starts[e + t + 1]].tolist()
            ],
            f"{turns[before]} {turns[after]}",
        )


def extract_lines(sample):
    direct, inverse, turns = [], [], []
    for source, target, links, orientations in extracted(*sample):
        direct.append(f"{source} ||| {target} ||| {' '.join(f'{f}-{e}' for f, e in links)}")
        inverse.append(f"{target} ||| {source} ||| {' '.join(f'{e}-{f}' for f, e in links)}")
        turns.append(f"{source} ||| {target} ||| {orientations}")
    return direct, inverse, turns


def lexicon_lines(bitext, given, generated):
    given, generated = [*given, "NULL"], [*generated, "NULL"]
    return {f"{generated[e]} {given[f]} {p:.7f}" for f, e, p in zip(*lexicon(bitext), strict=True)}


def test_symmetrisation(pipeline, novel):
    bitext = novel[0]
    forward, backward = (giza_places(pipeline / f"{way}.A3.final.gz") for way in ("en-fr", "fr-en"))
    ours = grow_diag_final_and(bitext.source, bitext.target, forward, backward)
    assert links_of(ours) == links_of(bitext)


def test_lexicons(pipeline, novel):
    bitext, sources, targets = novel
    assert lexicon_lines(bitext, sources, targets) == set(lines_of(pipeline / "lex.f2e"))
    assert lexicon_lines(mirror(bitext), targets, sources) == set(lines_of(pipeline / "lex.e2f"))


def test_small_lexicons(shared):
    folder = shared / "moses-truth" / "lex-small"
    bitext, sources, targets = small(folder)
    ours = [
        *lexicon_lines(bitext, sources, targets),
        *lexicon_lines(mirror(bitext), targets, sources),
    ]
    assert sorted(ours) == sorted(expected_lines(folder / "expected.txt"))


def test_small_extraction(shared):
    folder = shared / "moses-truth" / "extract-small"
    direct, inverse, _ = extract_lines(small(folder))
    assert Counter(direct + inverse) == Counter(expected_lines(folder / "expected.txt"))


def test_extraction_and_orientations(pipeline, novel):
    names = "extract.sorted.gz", "extract.inv.sorted.gz", "extract.o.sorted.gz"
    for ours, name in zip(extract_lines(novel), names, strict=True):
        assert len(ours) == 59_354
        assert Counter(ours) == Counter(lines_of(pipeline / name))


def by_pair(lines):
    rows = (line.split(" ||| ") for line in lines)
    return {(source, target): rest for source, target, *rest in rows}


def test_phrase_and_reordering_tables(pipeline, novel):
    bitext, sources, targets = novel
    lines = table_lines(score_phrases(bitext, 7), bitext, sources, targets)
    phrases, turns = map(by_pair, zip(*lines, strict=True))
    true_phrases = by_pair(lines_of(pipeline / "phrase-table.gz"))
    true_turns = by_pair(lines_of(pipeline / "reordering-table.wbe-msd-bidirectional-fe.gz"))
    assert len(phrases) == 41_320
    assert phrases.keys() == true_phrases.keys() == true_turns.keys()

    # The older Moses that wrote these breaks ties between alignments differently.
    variants = defaultdict(Counter)
    for source, target, links, _ in extracted(*novel):
        variants[source, target][tuple(links)] += 1
    tied = {
        pair for pair, seen in variants.items() if [*seen.values()].count(max(seen.values())) > 1
    }
    untied = [pair for pair in phrases if pair not in tied]
    assert len(untied) > 41_200

    def scores(table, pairs):
        return np.array([table[pair][0].split() for pair in pairs], float)

    np.testing.assert_allclose(scores(phrases, untied), scores(true_phrases, untied), rtol=3e-5)
    np.testing.assert_allclose(scores(turns, phrases), scores(true_turns, phrases), atol=2e-6)
    assert all(set(phrases[p][1].split()) == set(true_phrases[p][1].split()) for p in untied)
