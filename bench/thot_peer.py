"""SIL's Thot, set up as sil-machine's own jobs set it up. `phrase_based.py` times these steps."""

import shutil
import sys
from pathlib import Path

import machine
from machine.corpora import TextFileTextCorpus
from machine.tokenization import LatinWordTokenizer
from machine.translation.thot import ThotSmtModel, ThotSmtModelTrainer

CONFIG = next(Path(machine.__file__).parent.rglob("smt.cfg"))
TEXT = {"source_tokenizer": LatinWordTokenizer(), "lowercase_source": True}


def train(model: str, sources: str, targets: str) -> None:
    """Thot holds out its own 1,000 tuning pairs."""
    shutil.copytree(CONFIG.parent, model)
    corpus = TextFileTextCorpus(sources).align_rows(TextFileTextCorpus(targets))
    with ThotSmtModelTrainer("hmm", corpus, Path(model, "smt.cfg"), **TEXT) as trainer:
        # Its default allows 100 steps, which can take hours on one core.
        trainer._model_weight_tuner.max_function_evaluations = 2
        trainer.train()
        trainer.save()


def translate(model: str, sources: str) -> None:
    lines = Path(sources).read_text(encoding="utf-8").splitlines()
    with ThotSmtModel("hmm", Path(model, "smt.cfg"), **TEXT) as translator:
        for result in translator.translate_batch(lines):
            print(result.translation)


if sys.argv[1:]:
    {"train": train, "translate": translate}[sys.argv[1]](*sys.argv[2:])
