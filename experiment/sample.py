"""A synthetic parallel sample, drawn from a small grammar. It is not a real text."""

import random
import re
import tomllib
from pathlib import Path
from typing import Any

from targman.corpus.table import Corpus, write_corpus
from targman.experiment.runs import Material
from targman.experiment.steps import step, step_key
from targman.files import read_text

CREDIT = "Synthetic sentences from targman's own grammar (MIT). They are not a real text."


def grammar() -> dict[str, Any]:
    """The sample's `languages`, `rules` and `examples`."""
    return tomllib.loads(read_text(Path(__file__).with_name("sample.toml")))


def sample_corpus(size: int = 3000, seed: int = 42) -> Corpus:
    """`size` distinct pairs, the same for the same seed."""
    sample, rng = grammar(), random.Random(seed)
    pairs: dict[str, str] = {}
    while len(pairs) < size:
        source, target = _expand("verse", sample["rules"], rng)
        pairs[source[0].upper() + source[1:]] = target
    columns = dict(zip(sample["languages"], (list(pairs), list(pairs.values())), strict=True))
    refs = [f"synthetic-{number}" for number in range(1, size + 1)]
    return Corpus(columns, refs, "the synthetic sample")


def sample_material(work: Path) -> Material:
    """The sample, written to the work folder like any other corpus."""
    corpus = sample_corpus()
    pair = "-".join(corpus.languages)
    folder, key = work / f"synthetic-{pair}" / "corpus", step_key(corpus.fingerprint())
    with step(folder, key, lambda new: write_corpus(new / "synthetic.tsv", corpus)):
        return Material.open(pair, work, folder / "synthetic.tsv", [CREDIT])


def _expand(name: str, rules: dict[str, list[str]], rng: random.Random) -> tuple[str, str]:
    choices = rules[name.rstrip("0123456789")]
    source, target = choices[int(rng.random() * len(choices))].split(" | ")
    for slot in re.findall(r"\{(\w+)\}", source):
        words = _expand(slot, rules, rng)
        source = source.replace(f"{{{slot}}}", words[0])
        target = target.replace(f"{{{slot}}}", words[1])
    return source, target
