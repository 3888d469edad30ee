"""Where training runs: the device, its precision and the number of processes."""

import sys
from typing import NamedTuple

import torch

from targman.allocator import keep_freed_memory
from targman.cores import thread_count
from targman.errors import UserError
from targman.nmt.settings import Settings

_CPU_PASS_TOKENS = 1024  # more would spill out of the caches
_GPU_PASS_TOKENS = {"scratch": 16_384, "pretrained": 1024}
_TOKENS_WORTH_PROCESSES = 2_000_000


class Hardware(NamedTuple):
    """The settings' `auto` values, decided."""

    device: str
    precision: str
    processes: int
    pass_tokens: int

    def describe(self) -> str:
        """For example, `NVIDIA H100, bfloat16`."""
        name = torch.cuda.get_device_name() if self.device == "cuda" else "CPU"
        return f"{name}, {self.precision}" + f", {self.processes} processes" * (self.processes > 1)


def choose_hardware(settings: Settings) -> Hardware:
    """Every GPU if there are any, and half precision if the device computes in it natively."""
    gpus = torch.cuda.device_count() if settings.device != "cpu" else 0
    if settings.device == "cuda" and not gpus:
        raise UserError('the recipe asks for a GPU, but torch finds none: set device = "auto"')
    processes = settings.processes or gpus or _cpu_processes(settings)
    if 0 < gpus < processes:
        raise UserError(f"the recipe asks for {processes} processes, but there are {gpus} GPUs")
    if settings.precision == "float16" and not gpus:
        raise UserError('float16 needs a GPU: set precision = "auto" in the recipe')
    if gpus:
        native = (
            "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
        )
        tokens = _GPU_PASS_TOKENS["pretrained" if settings.base else "scratch"]
    else:
        native = "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"
        tokens = _CPU_PASS_TOKENS
    precision = native if settings.precision == "auto" else settings.precision
    return Hardware("cuda" if gpus else "cpu", precision, processes, settings.pass_tokens or tokens)


def _cpu_processes(settings: Settings) -> int:
    """A small model's passes gain more from a process each than from sharing threads."""
    long_run = settings.updates * settings.batch_tokens >= _TOKENS_WORTH_PROCESSES
    if settings.base or not long_run or sys.platform != "linux":
        return 1
    most = min(thread_count(), settings.batch_tokens // _CPU_PASS_TOKENS)
    return next((count for count in (4, 2) if count <= most), 1)


def tune_process(hardware: Hardware) -> None:
    """Set up this process for speed."""
    torch.set_num_threads(max(1, thread_count() // hardware.processes))
    if hardware.device == "cuda":
        # cuDNN's attention plans anew for each batch shape, which takes longer than the update.
        torch.backends.cuda.enable_cudnn_sdp(False)
    else:
        keep_freed_memory()
