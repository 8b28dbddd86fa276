"""Screening: on a sample of rows, how well would each signal do as one input of a node?

A node's rows each have an address in its table. Each row wants a 0 or a 1, as much as
its loss delta says, so the best table loses the smaller of the two sums at each address.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from din_hw.methods.compact.bitsets import WORD, Bits, Floats, Indices, add_where, inner


class Screen(NamedTuple):
    by_row: Bits
    """Each row's signals as of the start of the pass, which is good enough for a shortlist."""
    words: Indices
    """The words of `by_row` that hold this visit's candidates."""
    counts: NDArray[np.int16]
    """The sampled deltas by side (an address and a wanted value), where a candidate is 1."""
    totals: Indices
    candidate_losses: NDArray[np.float32]


def make_screen(by_row: Bits, words: int, lut_inputs: int = 4) -> Screen:
    sides = 2 * 2**lut_inputs
    return Screen(
        by_row,
        np.zeros(words, np.int64),
        np.zeros((sides, words * WORD), np.int16),
        np.zeros(sides, np.int64),
        np.zeros(words * WORD, np.float32),
    )


@inner
def count_sample(
    screen: Screen,
    active: Indices,
    loss_deltas: Floats,
    addresses: Indices,
    count: int,
    unit: float,
) -> None:
    """Fill the counts from a systematic sample, in which one count stands for a delta of `unit`."""
    by_row, words, counts, totals, _ = screen
    # A list of rows for each side, so that its counters stay in the nearest cache.
    heads, links = np.empty(len(totals), np.int64), np.empty((count + 1, 3), np.int64)
    for side in range(len(totals)):
        heads[side], totals[side] = -1, 0
    reach, taken, size, scale = 0.5, 0, 0, 1 / unit
    for index in range(count):
        reach += abs(loss_deltas[index]) * scale
        links[size, 0], links[size, 1] = index, int(reach) - taken
        size += int(reach) > taken
        taken = int(reach)
    for link in range(size):
        index = links[link, 0]
        side = 2 * addresses[index] + (loss_deltas[index] < 0)
        links[link, 2], heads[side] = heads[side], link
    for side in range(len(totals)):
        for candidate in range(counts.shape[1]):
            counts[side, candidate] = 0
        link, start = heads[side], side * counts.shape[1]
        while link >= 0:
            row, amount, link = active[links[link, 0]], links[link, 1], links[link, 2]
            totals[side] += amount
            for place in range(len(words)):
                add_where(counts, start + place * WORD, by_row[row, words[place]], amount)


@inner
def rate_candidates(screen: Screen, slot: int, look_ahead: bool) -> None:
    """Find what the best table would lose with each candidate in `slot`.

    To `look_ahead` is to use Gini impurity, which also rewards splits that pay off only later.
    """
    _, _, counts, totals, candidate_losses = screen
    for candidate in range(len(candidate_losses)):
        candidate_losses[candidate] = 0
    for address in range(len(totals) // 2):
        a, b = 2 * address, 2 * (address | 1 << slot)
        zeros, ones = np.float32(totals[a] + totals[b]), np.float32(totals[a + 1] + totals[b + 1])
        if a == b or zeros == 0 or ones == 0:
            continue
        for candidate in range(len(candidate_losses)):
            p = np.float32(counts[a, candidate]) + np.float32(counts[b, candidate])
            q = np.float32(counts[a + 1, candidate]) + np.float32(counts[b + 1, candidate])
            r, s = zeros - p, ones - q
            if look_ahead:
                tiny = np.float32(1e-3)
                candidate_loss = np.float32(2) * (p * q / (p + q + tiny) + r * s / (r + s + tiny))
            else:
                candidate_loss = (p if p < q else q) + (r if r < s else s)
            candidate_losses[candidate] += candidate_loss
