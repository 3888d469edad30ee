import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from targman.nmt.batches import PAD, Corpus, Feed

LENGTHS = st.lists(st.tuples(st.integers(1, 60), st.integers(2, 60)), min_size=1, max_size=50)


def examples(lengths):
    return [([n] * source, [n] * target) for n, (source, target) in enumerate(lengths)]


@given(LENGTHS, st.integers(1, 300))
def test_an_epoch_holds_every_pair_once_whole_and_within_the_token_limit(lengths, tokens):
    corpus, found = Corpus(examples(lengths)), []
    for lines in corpus.groups(tokens, np.random.default_rng(0)):
        batch = corpus.batch(lines)
        assert len(lines) == 1 or batch.target[:, 1:].size <= tokens
        found += [
            (source[source != PAD].tolist(), target[target != PAD].tolist())
            for source, target in zip(*batch, strict=True)
        ]
    assert sorted(found) == examples(lengths)


@given(LENGTHS, st.integers(0, 20), st.integers(1, 3))
def test_a_feed_goes_on_from_its_position_and_feeds_every_process(lengths, done, processes):
    corpus = Corpus(examples(lengths))
    first, second = (Feed(lambda epoch: corpus, 7, 200, 64, processes) for _ in range(2))
    updates = iter(first)
    list(itertools.islice(updates, done))
    second.position = first.position
    expected, resumed = next(updates), next(iter(second))
    assert len(resumed) % processes == 0
    assert [b.source.tolist() for b in resumed] == [b.source.tolist() for b in expected]
