"""How many cores a job may use, and a thread pool of that size."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from targman.errors import UserError

T = TypeVar("T")
R = TypeVar("R")

# Threads are kept between calls: new ones allocate new buffers, and a server's memory creeps up.
_idle_pools: dict[tuple[int, int], list[Any]] = {}


def thread_count() -> int:
    """`TARGMAN_THREADS`, or every core that this process may run on."""
    if setting := os.environ.get("TARGMAN_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise UserError(f"TARGMAN_THREADS is {setting!r}: set it to a whole number from 1")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`function` of each item, in order. It gains only when `function` releases the GIL."""
    threads = min(thread_count(), len(items))
    if threads < 2:
        return [function(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    idle = _idle_pools.setdefault((os.getpid(), thread_count()), [])
    try:
        pool = idle.pop()
    except IndexError:  # the first call, or one beside or inside another
        pool = ThreadPoolExecutor(thread_count())
    try:
        results = list(pool.map(function, items))
    except BaseException:
        pool.shutdown(cancel_futures=True)
        raise
    idle.append(pool)
    return results


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """The result of each job. They start in this order, as cores come free."""
    return thread_map(lambda job: job(), jobs)


@contextmanager
def meanwhile(job: Callable[[], None]) -> Iterator[None]:
    """Do a job beside the block, which stays in this thread. On one core the job comes after."""
    if thread_count() == 1:
        yield
        job()
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(job)
        yield
        done.result()
