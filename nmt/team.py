"""Training on several processes of one machine.

The caller's process leads: it alone holds the data, validates and saves. It starts the others,
which run this module, and sends them each update.
"""

import dataclasses
import datetime
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import torch
from accelerate.utils import patch_environment
from torch import distributed

from targman.errors import UserError
from targman.nmt.hardware import Hardware
from targman.nmt.learner import Learner, Update, fresh_accelerate
from targman.nmt.network import open_network
from targman.nmt.settings import Settings
from targman.settings import from_table

START = "start"  # in the work folder: the untrained model
STATE = "state.pt"  # the latest state of training

_LONGEST_VALIDATION = datetime.timedelta(hours=12)


@contextmanager
def team(
    work: Path, settings: Settings, hardware: Hardware, seed: int
) -> Iterator[tuple[Learner, Callable[[Update], None]]]:
    """The leader's learner, and a function that hands an update to the other processes."""
    network = open_network(work / START, settings, seed)
    with ExitStack() as stack:
        stack.enter_context(fresh_accelerate())
        if hardware.processes == 1:
            yield Learner(network, settings, hardware), lambda update: None
            return
        meeting = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "meeting"
        job = json.dumps([str(work), str(meeting), dataclasses.asdict(settings), hardware, seed])
        followers = [
            stack.enter_context(_follower(rank, job)) for rank in range(1, hardware.processes)
        ]
        if not all(follower.stdout and follower.stdout.readline() for follower in followers):
            raise UserError("a training process did not start; its message is above")
        stack.enter_context(_group(0, hardware, meeting))
        try:
            yield Learner(network, settings, hardware), _send
        except RuntimeError as error:
            time.sleep(1)  # a dying process closes its connections before it ends
            if any(follower.poll() for follower in followers):
                raise UserError(
                    "a training process died, perhaps for lack of memory; run the command again "
                    "to resume, or set processes = 1 in the recipe"
                ) from error
            raise
        _send(None)


def _send(update: Update | None) -> None:
    distributed.broadcast_object_list([update])


@contextmanager
def _follower(rank: int, job: str) -> Iterator["subprocess.Popen[bytes]"]:
    command = [sys.executable, "-P", "-m", __name__, str(rank), job]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process


@contextmanager
def _group(rank: int, hardware: Hardware, meeting: Path) -> Iterator[None]:
    """Join the other processes, over the loopback interface only."""
    size, loopback = hardware.processes, "lo0" if sys.platform == "darwin" else "lo"
    with patch_environment(
        rank=rank,
        local_rank=rank,
        world_size=size,
        local_world_size=size,
        master_addr="127.0.0.1",
        master_port=0,
        omp_num_threads=torch.get_num_threads(),
        gloo_socket_ifname=loopback,
        nccl_socket_ifname=loopback,
    ):
        if hardware.device == "cuda":
            torch.cuda.set_device(rank)
        distributed.init_process_group(
            "nccl" if hardware.device == "cuda" else "gloo",
            meeting.as_uri(),
            _LONGEST_VALIDATION,
            size,
            rank,
        )
        try:
            yield
        finally:
            distributed.destroy_process_group()


def _exit_with_leader() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the leader closes the pipe, or dies
    os._exit(0)


def _follow(rank: int, job: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the leader decides when to stop
    threading.Thread(target=_exit_with_leader, daemon=True).start()
    work, meeting, table, machine, seed = json.loads(job)
    settings, hardware = from_table(Settings, table, "settings"), Hardware(*machine)
    network = open_network(Path(work) / START, settings, seed)
    print("ready", flush=True)
    with _group(rank, hardware, Path(meeting)):
        learner = Learner(network, settings, hardware)
        learner.resume(Path(work) / STATE)
        while True:
            received: list[Update | None] = [None]
            with suppress(RuntimeError):  # the leader has gone, and says why itself
                distributed.broadcast_object_list(received)
            if received[0] is None:
                return
            learner.step(received[0])


if __name__ == "__main__":
    _follow(int(sys.argv[1]), sys.argv[2])
