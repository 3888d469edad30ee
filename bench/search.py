"""A phrase-based model's quality and speed at several stack sizes: search.py [MODEL TEST.tsv]."""

import dataclasses
import sys
import tempfile
import time
from pathlib import Path

from confidence import trained

from targman.corpus.table import read_corpus
from targman.eval.scorer import score
from targman.eval.tables import Table
from targman.experiment.model import Manifest
from targman.experiment.system import System
from targman.smt.decoder import PhraseDecoder


def measure(folder: Path, test_file: Path) -> Table:
    manifest, test = Manifest.read(folder), read_corpus(test_file)
    system = System.load(folder, manifest.recipe)
    model, rows = system.decoder.model, []
    [sources, *_] = test.texts(manifest.source).values()
    for stack in (10, model.search.stack, 200):
        pops = stack * model.search.pops // model.search.stack
        search = model.search._replace(stack=stack, pops=pops)
        sized = dataclasses.replace(
            system, decoder=PhraseDecoder(dataclasses.replace(model, search=search))
        )
        sized.decode(sources[:20])
        start = time.process_time()
        lines = [
            system.target.restore(found[0].text) for found in sized.decode(sources, details=False)
        ]
        speed = len(sources) / (time.process_time() - start)
        bleu = score(lines, [*test.texts(manifest.target).values()], manifest.target)["bleu"]
        rows.append([str(stack), f"{bleu:.2f}", f"{speed:,.0f}"])
    return Table(("Stack", "BLEU", "Verses a CPU second"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files = list(map(Path, sys.argv[1:3])) or trained("en-syr", Path(scratch))
        print(measure(*files).render("markdown"))
