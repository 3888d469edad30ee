"""What restoration does for damaged Coptic, and what it costs on clean text.

python bench/damaged_text.py [MODEL]: MODEL is trained on the benchmark with restore = true.
Without one, `smt-best` is trained first.
"""

import sys
import tempfile
import time
from difflib import SequenceMatcher
from pathlib import Path

from rig import BENCHMARKS, targman

from targman import Translator
from targman.corpus.table import read_corpus
from targman.eval.scorer import Scorer
from targman.eval.tables import Table
from targman.experiment.system import RESTORER
from targman.smt.restorer import Restorer
from targman.text.noise import Damager, Noise, look_alikes
from targman.text.profile import get_profile

DATA = BENCHMARKS / "cop-fr"
CONDITIONS = {
    "Clean": Noise(0),
    "The paper's noise": Noise(1),
    "Other look-alikes": Noise(1, table="cop-other"),
}
METRICS = ("bleu", "meteor", "meteor-paper")
HEADER = (
    *("Test text", "Restored", "Wrong words", "BLEU"),
    *("METEOR", "Drop", "METEOR (paper)", "Drop", "Verses a second"),
)


def train(model: Path) -> Path:
    data = ["--train", DATA / "train.tsv", "--tune", DATA / "tune.tsv", "-o", model]
    options = ["--src", "cop", "--tgt", "fr", "--set", "restore=true", *data]
    targman("train", "smt-best", *options)
    return model


def wrong_words(truths: list[str], lines: list[str]) -> float:
    """The share of the true words that are not in the line, in order."""
    pairs = [(truth.split(), line.split()) for truth, line in zip(truths, lines, strict=True)]
    blocks = (
        block for pair in pairs for block in SequenceMatcher(None, *pair).get_matching_blocks()
    )
    return 1 - sum(block.size for block in blocks) / sum(len(truth) for truth, _ in pairs)


def measure(model: Path) -> Table:
    test = read_corpus(DATA / "test.tsv")
    clean = list(map(get_profile("cop").normalize, test.columns["cop"]))
    translator, restorer = Translator.load(model), Restorer.load(model / RESTORER)
    scorer = Scorer(list(test.texts("fr").values()), "fr", METRICS)
    restorer.restore(clean[:1])  # loads the compiled search
    rows, first, known = [], {}, {}
    for label, noise in CONDITIONS.items():
        damaged = list(Damager(noise, "cop", 1).lines(clean))
        start = time.process_time()
        restored = [result.text for result in restorer.restore(damaged)]
        speed = f"{len(clean) / (time.process_time() - start):,.0f}"
        for answer, lines in (("no", damaged), ("yes", restored)):
            new = [line for line in lines if line not in known]
            known |= zip(new, translator.translate(new, restore=False), strict=True)
            scores = scorer.score([known[line] for line in lines])
            base = first.setdefault(answer, scores)
            row = [label, answer, f"{wrong_words(clean, lines):.2%}", f"{scores['bleu']:.2f}"]
            for name in METRICS[1:]:
                row += [f"{scores[name]:.3f}", f"{1 - scores[name] / base[name]:.1%}"]
            rows.append([*row, speed if answer == "yes" else ""])
    return Table(HEADER, rows, labels=2)


def measure_syriac() -> Table:
    """The restorer alone, with the settings that were chosen on Coptic."""
    sets = (DATA.with_name("en-syr") / f"{name}.tsv" for name in ("train", "tune", "test"))
    train, tune, clean = (read_corpus(path).columns["syr"] for path in sets)
    restorer, rows = Restorer.learn("syr", train, look_alikes("", "syr"), tune), []
    for label, rate in (("Clean", 0), ("The paper's noise", 1)):
        damaged = list(Damager(Noise(rate), "syr", 1).lines(clean))
        restored = [result.text for result in restorer.restore(damaged)]
        rows.append([label, *(f"{wrong_words(clean, text):.3%}" for text in (damaged, restored))])
    return Table(("Syriac test text", "Wrong words", "After restoration"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1]) if sys.argv[1:] else train(Path(scratch) / "model")
        print(measure(folder).render("markdown"))
    print(f"\n{measure_syriac().render('markdown')}")
