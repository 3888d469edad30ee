"""Translation speed and quality of a fine-tuned model, against `generate` of `transformers`.

Both sides run the same weights with the same beam, length penalty, banned tokens and cores, on the
first verses of a test file. `generate` gets batches sorted by length. The default is t5-small.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import torch
import transformers
from rig import TARGMAN, timed

from targman.cores import thread_count
from targman.corpus.table import read_corpus
from targman.engine import Query
from targman.eval.scorer import score
from targman.eval.tables import Table
from targman.experiment.model import Manifest
from targman.experiment.system import ENGINE, SOURCE
from targman.nmt import engine
from targman.nmt.checkpoints import CHECKPOINT, load
from targman.settings import from_table
from targman.text.pipeline import Pipeline

BATCH = 16


def generate(model: Any, tokenizer: Any, codec: Any, beam: int, lines: list[str]) -> list[str]:
    framed = [codec.frame_source(codec.split(line, "source").pieces, "") for line in lines]
    order = sorted(range(len(lines)), key=lambda index: len(framed[index]))
    layout, found = codec.layout, {}
    banned = tokenizer.convert_tokens_to_ids(codec.banned())
    for first in range(0, len(order), BATCH):
        batch = order[first : first + BATCH]
        ids = [tokenizer.convert_tokens_to_ids(framed[index]) for index in batch]
        outputs = model.generate(
            **tokenizer.pad({"input_ids": ids}, return_tensors="pt"),
            num_beams=beam,
            early_stopping=True,
            suppress_tokens=banned,
            length_penalty=layout.length_penalty,
            max_new_tokens=int(2 * layout.length_ratio * len(ids[-1])) + 16,
        )
        texts = tokenizer.batch_decode(outputs, skip_special_tokens=True)
        found.update(zip(batch, texts, strict=True))
    return [found[index] for index in range(len(lines))]


def t5_small(folder: Path) -> tuple[Path, Path]:
    """t5-small as it comes, and the English-French test books."""
    model, corpus = folder / "model", folder / "corpus.tsv"
    pair = ["--src=en", "--tgt=fr", "--recipe=t5", "--set=settings.beam=4"]
    plain = ["--set=settings.repetition_penalty=1", "--set=settings.length_penalty=1"]
    timed([*TARGMAN, "model", "import", "google-t5/t5-small", *pair, *plain, "-o", model])
    timed([*TARGMAN, "corpus", "build", "en-fr", "-o", corpus])
    timed([*TARGMAN, "corpus", "split", corpus, "--test-books=1CO,MRK,GAL,HEB", "-o", folder])
    return model, folder / "test.tsv"


@click.command(help=__doc__)
@click.argument("files", metavar="[MODEL TEST]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--verses", default=400, help="How many to translate.")
@click.option("--precision", "precisions", multiple=True, default=("float32",))
def main(files: tuple[Path, ...], verses: int, precisions: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        measure(*(files or t5_small(Path(scratch))), verses, precisions)


def measure(model: Path, test: Path, verses: int, precisions: tuple[str, ...]) -> None:
    torch.set_num_threads(thread_count())
    manifest, corpus = Manifest.read(model), read_corpus(test)
    settings = from_table(engine.Settings, manifest.recipe["settings"], str(model))
    [sources] = corpus.texts(manifest.source).values()
    lines = list(map(Pipeline.load(model / SOURCE).prepare, sources[:verses]))
    references = [texts[:verses] for texts in corpus.texts(manifest.target).values()]
    decoder = engine.load(model / ENGINE, settings)
    checkpoint = model / ENGINE / CHECKPOINT
    tokenizer = load(transformers.AutoTokenizer, checkpoint)

    systems: dict[str, Callable[[list[str]], list[str]]] = {}
    for precision in precisions:
        peer = load(transformers.AutoModelForSeq2SeqLM, checkpoint, dtype=precision).eval()
        systems[f"generate, {precision}"] = partial(
            generate, peer, tokenizer, decoder.codec, settings.beam
        )
    systems[f"targman, {settings.quantization}"] = lambda lines: [
        found[0].text for found in decoder.decode(list(map(Query, lines)), details=False)
    ]
    rows, times = [], []
    for name, translate in systems.items():
        translate(lines[:1])
        wall, cpu = time.perf_counter(), time.process_time()
        output = translate(lines)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        times.append(cpu)
        scores = score(output, references, manifest.target)
        figures = (len(lines) / wall, len(lines) / cpu, times[0] / cpu, scores["bleu"])
        rows.append([name, *(f"{value:.2f}" for value in (*figures, scores["chrf"]))])
    header = ["System", "Verses a second", "A CPU second", "Against the first", "BLEU", "chrF"]
    note = f"{len(lines)} verses, beam {settings.beam}, TARGMAN_THREADS={thread_count()}."
    print(Table(header, rows, [note]).render("markdown"))


if __name__ == "__main__":
    main()
