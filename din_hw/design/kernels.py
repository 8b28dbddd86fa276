"""The fixed-point simulator's inner loops. The tests hold a plain twin of each."""

import numpy as np
from numpy.typing import NDArray

from din_hw.base.compiled import compiled

Symbols = NDArray[np.int32]
Words = NDArray[np.uint64]

_FEW_EDGES = 24  # up to here, comparing with every edge in SIMD beats a binary search


@compiled()
def quantise(codes: NDArray[np.int64], edges: NDArray[np.int64], symbols: Symbols) -> Symbols:
    out = np.full(len(codes), symbols[0], np.int32)
    if len(edges) > _FEW_EDGES:
        for row in range(len(codes)):
            low, span = 0, len(edges)
            while span > 1:
                half = span >> 1
                low += half * (edges[low + half - 1] <= codes[row])
                span -= half
            out[row] = symbols[low + (edges[low] <= codes[row])]
        return out
    for index in range(len(edges)):
        edge, symbol = edges[index], symbols[index + 1]
        for row in range(len(codes)):
            out[row] = symbol if codes[row] >= edge else out[row]
    return out


@compiled()
def extend_sequence(words: Words, degree: int, tap: int) -> None:
    """Fill `words` from its first `degree` entries."""
    for index in range(len(words) - degree):
        words[index + degree] = words[index] ^ words[index + tap]


@compiled()
def draw_symbols(
    rows: Symbols, thresholds: Symbols, words: Words, offset: int, leap: int, bits: int
) -> Symbols:
    """A random node's outputs. `thresholds` is transposed: one line per output step."""
    # Unsigned indices spare Numba's check for negative ones.
    draws = np.empty(len(rows), np.int32)
    mask, one = np.uint64((1 << bits) - 1), np.uint64(1)
    for sample in range(len(rows)):
        position = np.uint64(offset + sample * leap)
        word, shift = position >> np.uint64(6), position & np.uint64(63)
        high = (words[word + one] << one) << (np.uint64(63) - shift)
        draws[sample] = ((words[word] >> shift) | high) & mask
    out = np.zeros(len(rows), np.int32)
    for step in range(len(thresholds)):
        line = thresholds[step]
        for sample in range(len(rows)):
            out[sample] += draws[sample] >= line[np.uint32(rows[sample])]
    return out
