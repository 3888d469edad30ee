"""METEOR and BERTScore of the Coptic paper's two published outputs, beside NLTK and bert-score.

Needs `make install-metric-peers`, and NLTK's wordnet and punkt_tab data. BERTScore takes minutes.
"""

import argparse
import json
import subprocess
import time

import numpy as np
from rig import BENCHMARKS

from targman import progress
from targman.eval.learned.bertscore import MODEL
from targman.eval.learned.comet import comet_python
from targman.eval.scorer import Scorer
from targman.eval.tables import Table
from targman.experiment.outputs import read_scoring_files

DATA = BENCHMARKS / "cop-fr"
SYSTEMS = ("helsinki", "hiero")
BERT_SCORE = """
import json, sys, bert_score
model, given, wanted = json.load(sys.stdin)
print(json.dumps(bert_score.score(given, wanted, model_type=model, num_layers=9)[2].tolist()))
"""


def nltk_meteor(given: list[str], wanted: list[str]) -> list[float]:
    """What Hugging Face's `meteor`, which the paper used, computes."""
    from nltk import word_tokenize
    from nltk.translate.meteor_score import single_meteor_score

    pairs = zip(given, wanted, strict=True)
    return [single_meteor_score(word_tokenize(b), word_tokenize(a)) for a, b in pairs]


def bert_score(given: list[str], wanted: list[str]) -> list[float]:
    """bert-score's F1, from the environment in which it still works."""
    request = json.dumps([MODEL, given, wanted]).encode()
    answer = subprocess.check_output([comet_python(), "-c", BERT_SCORE], input=request)
    return list(json.loads(answer))


def main() -> None:
    """Print a Markdown table."""
    peers = {"meteor-paper": nltk_meteor, "bertscore-paper": bert_score}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metric", choices=list(peers))
    asked = parser.parse_args().metric
    files = [
        read_scoring_files(DATA / f"published-{name}.tsv", [DATA / "test.tsv"], None, "fr", True)
        for name in SYSTEMS
    ]
    outputs = {name: each.hypotheses for name, each in zip(SYSTEMS, files, strict=True)}
    references = files[0].references
    given = [line for lines in outputs.values() for _ in references for line in lines]
    wanted = [line for _ in outputs for version in references for line in version]
    rows = []
    for metric in [asked] if asked else peers:
        start = time.perf_counter()
        ours = Scorer(references, "fr", [metric]).score_all(outputs)
        middle = time.perf_counter()
        scores = [f"{ours[name][metric]:.5f}" for name in SYSTEMS]
        rows.append([metric, "targman", *scores, f"{middle - start:.1f}"])
        try:
            theirs = np.reshape(peers[metric](given, wanted), (len(outputs), -1)).mean(axis=1)
        except LookupError:
            progress.warn("NLTK lacks its data: run python -m nltk.downloader wordnet punkt_tab")
            continue
        seconds = f"{time.perf_counter() - middle:.1f}"
        rows.append([metric, "peer", *(f"{score:.5f}" for score in theirs), seconds])
    print(Table(["Metric", "Program", *SYSTEMS, "Seconds"], rows, labels=2).render("markdown"))


if __name__ == "__main__":
    main()
