"""Phrases and n-grams as 64-bit keys, numbered in order of first appearance."""

from typing import NamedTuple

import numpy as np

from targman.smt.kernels import Array, Key, inner, kernel

SEED = np.uint64(0x243F6A8885A308D3)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class KeyIndex(NamedTuple):
    """An open-addressing table from a key to its place in `keys`."""

    keys: Array  # uint64
    slots: Array  # int32, a power of two long; -1 when free


@inner
def mix(key: Key, value: Key) -> Key:
    """The key of a sequence that goes on with `value`."""
    key = (key ^ np.uint64(value)) * _ODD
    key = (key ^ (key >> _HALF)) * _ODD
    return key ^ (key >> _HALF)


@inner
def join(first: Key, second: Key) -> Key:
    """The key of two keys. `mix` would give every pair of equal keys the same result."""
    return mix(first * _ODD, second)


@inner
def key_of(values: Array, start: int, end: int) -> Key:
    """The key of `values[start:end]`."""
    key = SEED
    for position in range(start, end):
        key = mix(key, values[position])
    return key


@inner
def slot_of(index: KeyIndex, key: Key) -> int:
    """The slot that holds `key`, or the free one where it belongs."""
    mask = len(index.slots) - 1
    slot = int(np.int64((key * _ODD) >> _HALF)) & mask
    while index.slots[slot] >= 0 and index.keys[index.slots[slot]] != key:
        slot = (slot + 1) & mask
    return slot


@inner
def find(index: KeyIndex, key: Key) -> int:
    """The number of `key`, or -1."""
    return int(index.slots[slot_of(index, key)])


@inner
def intern(index: KeyIndex, key: Key, count: int) -> int:
    """The number of `key`. A new key gets `count`, the number of keys so far."""
    slot = slot_of(index, key)
    if index.slots[slot] < 0:
        index.slots[slot] = count
        index.keys[count] = key
    return int(index.slots[slot])


def empty_index(capacity: int) -> KeyIndex:
    """An index with room for `capacity` keys."""
    slots = 1 << (capacity * 4 // 3 + 1).bit_length()
    return KeyIndex(np.empty(capacity, np.uint64), np.full(slots, -1, np.int32))


@kernel
def _number(index: KeyIndex, keys: Array, numbers: Array, firsts: Array) -> int:
    count = 0
    for position in range(len(keys)):
        numbers[position] = intern(index, keys[position], count)
        if numbers[position] == count:
            firsts[count] = position
            count += 1
    return count


def number_keys(keys: Array, index: KeyIndex | None = None) -> tuple[Array, Array]:
    """Each 64-bit key's number, and for each number the position where it first appears."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    count = _number(index or empty_index(len(keys)), keys.view(np.uint64), numbers, firsts)
    return numbers, firsts[:count].copy()


@kernel
def _find_all(index: KeyIndex, keys: Array, numbers: Array) -> None:
    for position in range(len(keys)):
        numbers[position] = find(index, keys[position])


def find_keys(index: KeyIndex, keys: Array) -> Array:
    """The number of each key, or -1."""
    numbers = np.empty(len(keys), np.int32)
    _find_all(index, keys, numbers)
    return numbers


def index_keys(distinct: Array) -> KeyIndex:
    """An index that finds each of the distinct keys at its own position."""
    index = empty_index(len(distinct))
    number_keys(distinct, index)
    return index


@kernel
def _key_rows(values: Array, starts: Array, keys: Array) -> None:
    for row in range(len(keys)):
        keys[row] = key_of(values, starts[row], starts[row + 1])


def row_keys(values: Array, starts: Array) -> Array:
    """The key of each row of a ragged table."""
    keys = np.empty(len(starts) - 1, np.uint64)
    _key_rows(values, starts, keys)
    return keys


def pair_keys(first: Array, second: Array) -> Array:
    """One key for each pair of 32-bit numbers."""
    keys: Array = (first.astype(np.int64) << 32) | second.astype(np.uint32)
    return keys


def number_rows(rows: Array) -> tuple[Array, Array]:
    """As `number_keys`, for the rows of a matrix of 32-bit values."""
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.view(np.uint32).T:
        keys = (keys ^ (keys >> _HALF) ^ column) * _ODD
    return number_keys(keys)
