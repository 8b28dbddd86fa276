"""Inputs that a data file would not provide."""

import numpy as np

from din_hw.design.graph import Design
from din_hw.design.layout import Codes

_RANDOM_WORDS = 200


def edge_codes(design: Design) -> Codes:
    """Rows in which every field takes each bin edge, its neighbours, its extremes, each single
    bit, and random patterns, whether or not they stand for a value."""
    rng = np.random.default_rng(0)
    fields = design.layout.fields
    special = [
        {f.lowest, f.highest, f.highest - 1, 0, *(f.lowest + 2**bit for bit in range(f.width))}
        for f in fields
    ]
    for cell in design.quantisers:
        special[cell.field].update(edge + step for edge in cell.edges for step in (-1, 0, 1))
    rows = max(map(len, special)) + _RANDOM_WORDS
    columns = []
    for field, codes in zip(fields, special, strict=True):
        inside = sorted(code for code in codes if field.lowest <= code <= field.highest)
        spare = rows - len(inside)
        # Half of the rest revisit the edges, so that they meet in many combinations.
        again = rng.choice(inside, spare // 2)
        noise = rng.integers(field.lowest, field.highest, spare - len(again), endpoint=True)
        columns.append(rng.permutation(np.concatenate([inside, again, noise])))
    return np.array(columns, dtype=np.int64).T


def with_noisy_padding(words: list[int], width: int, port_bits: int) -> list[int]:
    """The same samples with random bits above them, which a core must ignore."""
    noise = np.random.default_rng(0).integers(0, 2**62, len(words)).tolist()
    return [(word | bits << width) % 2**port_bits for word, bits in zip(words, noise, strict=True)]
