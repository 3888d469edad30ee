"""Learning BPE merges with subword-nmt's counting, and a heap in place of its repeated scans."""

import heapq
from collections import defaultdict
from collections.abc import Mapping

Pair = tuple[str, str]
Symbols = tuple[str, ...]

_MIN_COUNT = 2


class _Entry:
    """A pair's place in the heap: the commonest first, and of equals the last in code order."""

    __slots__ = ("pair",)

    def __init__(self, pair: Pair) -> None:
        self.pair = pair

    def __lt__(self, other: "_Entry") -> bool:
        return self.pair > other.pair


def learn_merges(counts: Mapping[str, int], merges: int) -> list[str]:
    """Up to `merges` merge rules, as subword-nmt writes them. A tiny text may give none."""
    from subword_nmt.learn_bpe import get_pair_statistics, update_pair_statistics

    words = [((*w[:-1], f"{w[-1]}</w>"), count) for w, count in counts.items() if len(w) > 1]
    totals, places = get_pair_statistics(words)
    heap = [(-total, _Entry(pair)) for pair, total in totals.items()]
    heapq.heapify(heap)
    rules: list[str] = []
    while heap and len(rules) < merges:
        noted, entry = heapq.heappop(heap)
        pair = entry.pair
        if totals[pair] < _MIN_COUNT:
            continue
        if totals[pair] != -noted:
            heapq.heappush(heap, (-totals[pair], entry))
            continue
        rules.append(" ".join(pair))
        changed = []
        for index, occurrences in places[pair].items():
            if occurrences > 0:
                symbols, count = words[index]
                words[index] = _merged(symbols, pair), count
                changed.append((index, words[index][0], symbols, count))
        changes: defaultdict[Pair, int] = defaultdict(int)
        update_pair_statistics(pair, changed, changes, places)
        for other, change in changes.items():
            totals[other] += change
            if change > 0 and totals[other] >= _MIN_COUNT:
                heapq.heappush(heap, (-totals[other], _Entry(other)))
        totals[pair] = 0
    return rules


def _merged(symbols: Symbols, pair: Pair) -> Symbols:
    merged: list[str] = []
    first, second = pair
    for symbol in symbols:
        if symbol == second and merged and merged[-1] == first:
            merged[-1] = first + second
        else:
            merged.append(symbol)
    return tuple(merged)
