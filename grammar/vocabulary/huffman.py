"""The game's way of turning weights into a prefix code."""

import heapq
from collections.abc import Sequence


def huffman_codes(weights: Sequence[int]) -> list[str]:
    """Return a code for each weight, with the first bit on the left.

    The two lightest nodes join, the first taken as branch 0. Among equals the node with the higher
    number goes first; leaves are numbered in order, and new nodes after them.
    """
    codes = [""] * len(weights)
    nodes = [(max(weight, 1), -number, [number]) for number, weight in enumerate(weights)]
    heapq.heapify(nodes)
    for number in range(len(weights), 2 * len(weights) - 1):
        pair = heapq.heappop(nodes), heapq.heappop(nodes)
        for bit, (_, _, leaves) in zip("01", pair, strict=True):
            for leaf in leaves:
                codes[leaf] = bit + codes[leaf]
        heapq.heappush(nodes, (pair[0][0] + pair[1][0], -number, pair[0][2] + pair[1][2]))
    return codes
