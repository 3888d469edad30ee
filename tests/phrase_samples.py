"""Aligned text for the tests of the phrase-based engine."""

import gzip
import random

from hypothesis import strategies as st

from targman.engine import Pairs, TrainingData
from targman.smt.bitext import Vocabulary, encode, row_numbers, with_links
from targman.text.subwords import join_pieces


def lines_of(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [line.rstrip(" ") for line in data.decode().removesuffix("\n").split("\n")]


def aligned(sources, targets, alignments):
    """A bitext and both vocabularies, from lines and from links written `f-e`."""
    source_words, target_words = Vocabulary(), Vocabulary()
    links = [[int(n) for n in line.replace("-", " ").split()] for line in alignments]
    bitext = with_links(encode(sources, source_words), encode(targets, target_words), links)
    return bitext, list(source_words), list(target_words)


def links_of(bitext):
    """Each sentence's links as a set of (f, e)."""
    sentences = row_numbers(bitext.target)
    found = [set() for _ in bitext.target.starts[1:]]
    for f, e in zip(bitext.links.values, row_numbers(bitext.links), strict=True):
        at = sentences[e]
        found[at].add((int(f - bitext.source.starts[at]), int(e - bitext.target.starts[at])))
    return found


@st.composite
def aligned_pairs(draw):
    """A source and a target of distinct words, with any links between them."""
    width, height = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    links = draw(
        st.sets(st.tuples(st.integers(0, width - 1), st.integers(0, height - 1)), max_size=12)
    )
    source, target = [f"f{n}" for n in range(width)], [f"e{n}" for n in range(height)]
    return source, target, links


def one_pair(source, target, links):
    return aligned([" ".join(source)], [" ".join(target)], [" ".join(f"{f}-{e}" for f, e in links)])


def words(prepared):
    return " ".join(join_pieces(prepared.split())[0])


def toy_pairs(count, seed):
    """A synthetic pair of languages: the target puts the verb first and adjectives last."""
    rng = random.Random(seed)

    def noun_phrase():
        noun, adjective = rng.randrange(20), rng.randrange(16)
        if adjective < 8:
            return f"the a{adjective} n{noun}", f"N{noun}@@ x A{adjective}"
        return f"the n{noun}", f"N{noun}@@ x"

    pairs = []
    for _ in range(count):
        subject, thing, verb = noun_phrase(), noun_phrase(), rng.randrange(10)
        source, target = f"{subject[0]} v{verb}", f"V{verb} {subject[1]}"
        if rng.random() < 0.7:
            source, target = f"{source} {thing[0]}", f"{target} {thing[1]}"
        pairs.append((f"{source} .", f"{target} !") if rng.random() < 0.5 else (source, target))
    return pairs


def training_data(pairs, tuning=()):
    sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return TrainingData(
        Pairs(sources, targets, [""] * len(pairs)),
        [source for source, _ in tuning],
        [[target] for _, target in tuning],
        words,
    )
