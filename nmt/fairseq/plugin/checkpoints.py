"""From fairseq's pickled checkpoints to safetensors, without running what a pickle asks for.

    python checkpoints.py FOLDER CHECKPOINT ...

writes the mean of the checkpoints' weights, and the first one's options, into FOLDER.
"""

import argparse
import collections
import json
import pickle
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

_NOT_WEIGHTS = (".version", "._float_tensor")


class _Meter:
    """Takes the place of the statistics objects that checkpoints held until 2020."""


# torch refuses every class that is not listed, and fairseq's checkpoints hold these.
torch.serialization.add_safe_globals(
    [
        argparse.Namespace,
        collections.defaultdict,
        dict,
        list,
        np.dtype,
        type(np.dtype("float64")),
        *[
            (np.float64(0).__reduce__()[0], f"numpy.{core}.multiarray.scalar")  # type: ignore[list-item]
            for core in ("core", "_core")
        ],
        *[
            (_Meter, f"{module}.{name}")
            for module in ("fairseq.meters", "fairseq.logging.meters")
            for name in ("AverageMeter", "TimeMeter", "StopwatchMeter")
        ],
    ]
)


def read(path: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """A checkpoint's weights, each tied one once, and the options that it was trained with."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        tables = [state["args"]] if state.get("args") else map(state["cfg"].get, ("task", "model"))
        weights = dict(state["model"])
    except (pickle.UnpicklingError, EOFError, RuntimeError, LookupError, AttributeError) as error:
        if found := re.search(r"GLOBAL (\S+)", str(error)):
            sys.exit(f"ERROR: {path} holds {found[1]}, which could run code, so it is not loaded")
        sys.exit(f"ERROR: {path} is damaged, or is not a fairseq checkpoint")
    options: dict[str, Any] = {}
    for table in tables:
        options |= vars(table) if isinstance(table, argparse.Namespace) else table or {}
    if options.get("share_all_embeddings"):
        weights.pop("decoder.embed_tokens.weight", None)
    if options.get("share_all_embeddings") or options.get("share_decoder_input_output_embed"):
        weights.pop("decoder.output_projection.weight", None)
    return {k: v for k, v in weights.items() if not k.endswith(_NOT_WEIGHTS)}, options


def convert(folder: str, *paths: str) -> None:
    """Write weights.safetensors, in float32, and options.json."""
    weights, options = read(paths[0])
    sums = {name: weight.float().contiguous().clone() for name, weight in weights.items()}
    del weights
    for path in paths[1:]:
        for name, weight in read(path)[0].items():
            sums[name] += weight
    Path(folder).mkdir(parents=True, exist_ok=True)
    means = {name: total.div_(len(paths)) for name, total in sums.items()}
    save_file(means, Path(folder, "weights.safetensors"))
    Path(folder, "options.json").write_text(json.dumps(options, default=str), encoding="utf-8")


if __name__ == "__main__":
    convert(*sys.argv[1:])
