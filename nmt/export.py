"""Writing a network as a folder that the decoder opens."""

import shutil
from pathlib import Path

import torch

from targman.files import read_json
from targman.nmt.codec import Layout, vocabulary_file
from targman.nmt.network import Network


def export(network: Network, start: Path, folder: Path, quantization: str) -> None:
    """Convert the current weights for CTranslate2, beside the codec's files from `start`."""
    layout = Layout.load(start)
    with torch.no_grad():
        spec = network.specification()
    spec.register_source_vocabulary(read_json(vocabulary_file(start, "source")))
    spec.register_target_vocabulary(read_json(vocabulary_file(start, "target")))
    spec.config.bos_token = spec.config.decoder_start_token = layout.start
    spec.config.eos_token, spec.config.unk_token = layout.end, layout.unknown
    spec.config.layer_norm_epsilon = spec.config.layer_norm_epsilon or 1e-5
    spec.validate()  # every row has a token, and every token a row
    spec.optimize(quantization)
    spec.save(str(folder))
    (folder / "shared_vocabulary.json").unlink(missing_ok=True)
    for path in start.iterdir():
        if path.is_file():
            shutil.copyfile(path, folder / path.name)
