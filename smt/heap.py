"""A binary max-heap of (priority, item) in a preallocated array."""

import numpy as np

from targman.smt.kernels import Array, inner

HEAP = np.dtype([("priority", "f4"), ("item", "i4")])


@inner
def put(heap: Array, place: int, priority: float, item: int) -> None:
    """Write one place, without restoring the order."""
    heap[place].priority = priority
    heap[place].item = item


@inner
def sink(heap: Array, size: int, place: int, priority: float, item: int) -> None:
    """Replace what is at `place`, and move it down to where it belongs."""
    child = 2 * place + 1
    while child < size:
        if child + 1 < size:
            child += heap[child + 1].priority > heap[child].priority
        if heap[child].priority <= priority:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    put(heap, place, priority, item)


@inner
def heapify(heap: Array, size: int) -> None:
    """Order the first `size` places."""
    for place in range(size // 2 - 1, -1, -1):
        sink(heap, size, place, heap[place].priority, heap[place].item)


@inner
def push(heap: Array, size: int, priority: float, item: int) -> int:
    """Add an item, and return the new size."""
    place = size
    while place > 0 and heap[(place - 1) >> 1].priority < priority:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    put(heap, place, priority, item)
    return size + 1


@inner
def drop_top(heap: Array, size: int) -> int:
    """Remove the best item, and return the new size."""
    sink(heap, size - 1, 0, heap[size - 1].priority, heap[size - 1].item)
    return size - 1
