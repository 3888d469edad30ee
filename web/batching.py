"""One model's queue. Requests that wait together are translated together."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from targman.web import limits

K = TypeVar("K", bound=Hashable)

BATCH_CHARACTERS = 6_000  # about fifty verses: the most that one request makes another wait for


@dataclass
class _Job(Generic[K]):
    lines: Sequence[str]
    options: K
    future: Future[list[Any]] = field(default_factory=Future)
    results: list[Any] = field(default_factory=list)


class _Share(NamedTuple):
    """The lines of one job that are in a batch."""

    job: _Job[Any]
    lines: Sequence[str]


class Batcher(Generic[K]):
    """Calls `work(lines, options)` on one thread, for one result a line.

    A lone request starts at once. A long one goes a batch at a time and takes turns with the rest.
    """

    def __init__(self, work: Callable[[Sequence[str], K], Sequence[Any]]) -> None:
        self._work = work
        self._queue: deque[_Job[K]] = deque()
        self._waiting = 0  # characters
        self._draining = False
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "translate")

    def submit(self, lines: Sequence[str], options: K) -> Future[list[Any]]:
        """Queue lines, or raise "busy". Cancelling the future drops what has not started."""
        job, size = _Job(lines, options), sum(map(len, lines)) + len(lines)
        with self._lock:
            if self._waiting and self._waiting + size > limits.MAX_WAITING_CHARACTERS:
                raise limits.busy()
            self._waiting += size
            self._queue.append(job)
            if not self._draining:  # one call for each request would pile up under steady load
                self._draining = True
                self._thread.submit(self._drain)
        job.future.add_done_callback(lambda _: self._release(size))
        return job.future

    def _release(self, size: int) -> None:
        with self._lock:
            self._waiting -= size

    def _drain(self) -> None:
        while batch := self._next_batch():
            self._run(batch)

    def _next_batch(self) -> list[_Share]:
        """The next lines of the oldest job, and of any others that have its options."""
        batch: list[_Share] = []
        room = BATCH_CHARACTERS
        with self._lock:
            for _ in range(len(self._queue)):
                job = self._queue.popleft()
                if job.future.done():
                    continue
                if batch and (room <= 0 or job.options != batch[0].job.options):
                    self._queue.append(job)
                    continue
                start = end = len(job.results)
                while end < len(job.lines) and room > 0:
                    room -= len(job.lines[end]) + 1
                    end += 1
                batch.append(_Share(job, job.lines[start:end]))
            self._draining = bool(batch)
        return batch

    def _run(self, batch: list[_Share]) -> None:
        lines = [line for share in batch for line in share.lines]
        try:
            results = self._work(lines, batch[0].job.options)
        except Exception as error:
            if len(batch) == 1:
                with suppress(InvalidStateError):  # cancelled meanwhile
                    batch[0].job.future.set_exception(error)
            else:  # one client's bad text must neither fail the others nor be quoted to them
                for share in batch:
                    self._run([share])
            return
        start = 0
        for job, own in batch:
            job.results += results[start : start + len(own)]
            start += len(own)
            if len(job.results) < len(job.lines):
                with self._lock:
                    self._queue.append(job)
            else:
                with suppress(InvalidStateError):
                    job.future.set_result(job.results)
