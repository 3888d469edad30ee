"""Our BLEU statistics and MERT against Moses' `extractor` and `mert`."""

import re
from itertools import groupby

import numpy as np
import pytest
from phrase_samples import lines_of

from targman.smt.bleu import key_lines, references_of, statistics_of
from targman.smt.mert import mert
from targman.smt.pool import pool_bleu, pool_of


def numbers(line):
    return np.array(line.split(), float)


def best_of_restarts(pool, start, restarts):
    starts = np.vstack([start, np.random.default_rng(1).random((restarts, len(start)))])
    score, weights = max(mert(pool, starts), key=lambda climb: climb[0])
    assert pool_bleu(pool, weights) == pytest.approx(score, abs=1e-4)
    return score


def blocks(path):
    found = re.findall(r"BEGIN_0[^\n]*\n(.*?)\n\w+_END", path.read_text(), re.DOTALL)
    return [np.array([numbers(line) for line in block.split("\n")]) for block in found]


def test_mert_basic(shared):
    folder = shared / "moses-truth" / "mert-basic"
    pool = pool_of(
        list(zip(blocks(folder / "FEATSTAT.txt"), blocks(folder / "SCORESTAT.txt"), strict=True))
    )
    point = re.search(r"point: (.*) =>", (folder / "expected.txt").read_text())[1]
    assert pool_bleu(pool, numbers(point)) == pytest.approx(0.304339, abs=1e-6)
    assert best_of_restarts(pool, numbers(lines_of(folder / "INIT")[0]), 20) > 0.304339 - 0.001


def test_first_round_of_a_real_tuning_run(shared):
    folder = shared / "moses-truth" / "tuning-en-sw"
    rows = (line.split(" ||| ") for line in lines_of(folder / "run1.best100.out.gz"))
    references, lists = lines_of(folder / "data-test.true.sw"), []
    for number, candidates in groupby(rows, key=lambda row: int(row[0])):
        _, texts, features, _ = zip(*candidates, strict=True)
        values = np.array([re.sub(r"\S+=", "", row).split() for row in features], float)
        lists.append((values, statistics_of(key_lines(texts), references_of([references[number]]))))
    pool, start = pool_of(lists), numbers(lines_of(folder / "run1.init.opt")[0])
    assert len(pool.features) == 95_360
    assert pool_bleu(pool, start) == pytest.approx(0.30927, abs=2e-5)
    found = numbers(lines_of(folder / "run1.weights.txt")[0])
    assert pool_bleu(pool, found) == pytest.approx(0.326625, abs=2e-5)
    assert best_of_restarts(pool, start, 5) > 0.326625 - 0.001
