"""Running a PyTorch encoder for a metric."""

from collections.abc import Sequence
from typing import Any

from targman.cores import thread_count
from targman.errors import require


def start_torch(metric: str) -> None:
    """Check that the libraries are installed, and keep them quiet and within the allowed cores."""
    for module in ("torch", "transformers"):
        require(module, "metrics", metric)
    import torch
    import transformers

    torch.set_num_threads(thread_count())
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def ready(model: Any) -> Any:
    """The model in full precision, without dropout, on a GPU if there is one."""
    import torch

    return model.float().eval().to("cuda" if torch.cuda.is_available() else "cpu")


def run(model: Any, **inputs: Sequence[Sequence[int]]) -> Any:
    """The model's first output for a batch of `input_ids` and the like, which are padded here."""
    import torch

    inputs["attention_mask"] = [[1] * len(ids) for ids in inputs["input_ids"]]
    width = max(map(len, inputs["input_ids"]))
    batch = {
        name: torch.tensor([[*row, *[0] * (width - len(row))] for row in rows], device=model.device)
        for name, rows in inputs.items()
    }
    with torch.inference_mode():
        return model(**batch)[0].cpu().numpy()
