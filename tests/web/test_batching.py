import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.errors import UserError
from targman.web import batching
from targman.web.batching import Batcher


class Held:
    """A batcher whose first call waits, so that a queue builds up behind it."""

    def __init__(self):
        self.calls, self._started, self.release = [], threading.Event(), threading.Event()
        self.batcher = Batcher(self._work)
        self.batcher.submit(["first"], "hold")
        assert self._started.wait(30)

    def _work(self, lines, options):
        if options == "hold":
            self._started.set()
            self.release.wait(30)
        else:
            self.calls.append(list(lines))
        if "bad" in lines:
            raise UserError("a bad line")
        return [f"{options}:{line}" for line in lines]

    def run(self, *requests):
        futures = [self.batcher.submit(lines, options) for lines, options in requests]
        self.release.set()
        for future in futures:
            future.exception(30)
        return futures


def test_waiting_requests_with_the_same_options_share_a_call():
    held = Held()
    held.run((["a"], 1), (["b"], 2), (["c", "d"], 1))
    assert held.calls == [["a", "c", "d"], ["b"]]


def test_a_long_request_takes_turns_with_a_short_one():
    held, long = Held(), "x" * batching.BATCH_CHARACTERS
    held.run(([long] * 3, 1), (["short"], 1))
    assert held.calls == [[long], ["short", long], [long]]


def test_a_bad_request_fails_alone():
    good, bad, also_good = Held().run((["a"], 1), (["bad"], 1), (["b"], 1))
    assert (good.result(), also_good.result()) == (["1:a"], ["1:b"])
    with pytest.raises(UserError):
        bad.result()


def test_a_cancelled_request_is_not_translated():
    held = Held()
    held.batcher.submit(["left"], 1).cancel()
    held.run((["stayed"], 1))
    assert held.calls == [["stayed"]]


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 4000), max_size=6), st.integers(0, 2)), max_size=8)
)
def test_every_request_gets_its_own_lines_in_order(shapes):
    requests = [
        ([f"{request}.{line}".ljust(size) for line, size in enumerate(sizes)], options)
        for request, (sizes, options) in enumerate(shapes)
    ]
    results = [future.result() for future in Held().run(*requests)]
    assert results == [[f"{options}:{line}" for line in lines] for lines, options in requests]


def test_requests_leave_nothing_behind_while_the_thread_stays_busy():
    held = Held()
    futures = [held.batcher.submit(["a"], 1) for _ in range(100)]
    assert held.batcher._thread._work_queue.empty()
    held.release.set()
    assert all(future.result(30) == ["1:a"] for future in futures)
    assert held.batcher.submit(["later"], 1).result(30) == ["1:later"]
