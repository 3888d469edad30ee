"""One direction of word alignment with Thot, as a program: `python -m` this module JOB OUTPUT.

Thot holds the GIL, so each direction runs in a process of its own.
"""

import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import thot.alignment as thot

# The schedule of train-model.perl: each model starts from the one before.
_GIZA_SCHEDULE = {"Ibm1": 5, "Hmm": 5, "Ibm3": 3, "Ibm4": 3}
_MOST_SAMPLERS, _SAMPLED_PAIRS = 3, 200_000  # a large corpus gets fewer samplers
_LEXICAL_PRIOR = 0.01


def _train(model: Any, iterations: int) -> None:
    model.start_training()
    for _ in range(iterations):
        model.train()
    model.end_training()


def _sample(sources: list[list[str]], targets: list[list[str]], job: Any) -> list[Any]:
    model = thot.EflomalAlignmentModel()
    model.seed, model.alpha_lex = int(job["seed"]), _LEXICAL_PRIOR
    model.num_samplers = min(max(_SAMPLED_PAIRS // len(sources), 1), _MOST_SAMPLERS)
    model.emit_training_alignments = True
    model.deterministic = False  # threads; each sampler has its own generator, so nothing varies
    # Small corpora need more sweeps to mix, and can afford them.
    sweeps = min(max(round(550 / len(sources) ** 0.5), 3), 12)
    model.set_iterations(sweeps, sweeps, 2 * sweeps)
    for pair in zip(sources, targets, strict=True):
        model.add_sentence_pair(*pair)
    _train(model, 4 * sweeps)
    return [model.get_training_alignment(number) for number in range(len(sources))]


def _maximise(sources: list[list[str]], targets: list[list[str]], last: str) -> list[Any]:
    model = thot.Ibm1AlignmentModel()
    for pair in zip(sources, targets, strict=True):
        model.add_sentence_pair(*pair)
    for name, iterations in _GIZA_SCHEDULE.items():
        if name != "Ibm1":
            model = getattr(thot, f"{name}AlignmentModel")(model)
        _train(model, iterations)
        if name.lower() == last:
            break
    return list(model.get_best_alignments(sources, targets))


def main(job_path: Path, output: Path) -> None:
    """Write, for each target word, its source word's place in the sentence, or -1."""
    job = np.load(job_path)
    sides = []
    for side in ("source", "target"):
        numbers = job[side]
        names = np.array([str(number) for number in range(numbers.max() + 1)], object)
        words = names[numbers].tolist()
        sides.append([words[start:end] for start, end in pairwise(job[f"{side}_starts"].tolist())])
    sources, targets = sides
    method = str(job["method"])
    if method == "eflomal":
        results = _sample(sources, targets, job)
    else:
        results = _maximise(sources, targets, method)
    places: list[int] = []
    for target, (_, matrix) in zip(targets, results, strict=True):
        found = matrix.to_list()  # empty for a sentence that Thot finds too long
        places.extend(found if len(found) == len(target) else [0] * len(target))
    np.save(output, np.array(places, np.int32) - 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
