"""The exact output law of a design, so that rounding error is computed and not just sampled."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from din_hw.base.blocks import blocks
from din_hw.base.errors import InputError
from din_hw.design.cells import HardNode, Mixer, Quantiser, RandomNode
from din_hw.design.graph import Design
from din_hw.design.layout import Codes
from din_hw.design.simulate import quantise_column, simulate

Probabilities = NDArray[np.float64]
"""Rows by symbols: a probability vector for each sample."""

_BLOCK_ENTRIES = 2**20


def exact_law(design: Design, codes: Codes) -> Probabilities:
    """P(class | row) of the quantised network, if its draws are uniform and independent."""
    classes = len(design.classes)
    if not classes:
        raise InputError("this model gives a value, which has no probabilities")
    if not design.is_random:
        return np.eye(classes)[simulate(design, codes)]
    matrices = {node.name: node_matrix(node) for node in design.nodes}
    answer = np.zeros((len(codes), max(classes, design.alphabets[design.root.name])))
    for rows in row_blocks(len(codes), design.alphabets.values()):
        laws: dict[str, Probabilities] = {}
        for cell in design.cells:
            inputs = [laws.pop(name) for name in cell.inputs]
            if isinstance(cell, Quantiser):
                symbols = quantise_column(cell, codes[rows])
                law = (symbols[:, None] == np.arange(cell.alphabet())).astype(float)
            elif isinstance(cell, Mixer):
                law = mix_probabilities(inputs)
            else:
                law = inputs[0] @ matrices[cell.name][: inputs[0].shape[1]]
            laws[cell.name] = law
        answer[rows, : law.shape[1]] = law
    return answer[:, :classes]


def node_matrix(node: RandomNode | HardNode) -> Probabilities:
    """The P(j|i) that a node's integer table stands for."""
    if isinstance(node, HardNode):
        return (np.array(node.table)[:, None] == np.arange(node.n_out)).astype(float)
    return np.diff(node.thresholds, axis=1, prepend=0, append=2**node.bits) / 2**node.bits


def mix_probabilities(laws: Sequence[Probabilities]) -> Probabilities:
    """A row of (12)'s Kronecker product per sample; the first input is (7)'s low digit."""
    mixed = laws[0]
    for law in laws[1:]:
        mixed = (law[:, :, None] * mixed[:, None, :]).reshape(len(mixed), -1)
    return mixed


def row_blocks(rows: int, alphabets: Collection[int]) -> Iterator[slice]:
    """Blocks of rows whose probability vectors take little memory."""
    widest, together = _BLOCK_ENTRIES // max(alphabets), 16 * _BLOCK_ENTRIES // sum(alphabets)
    # Blocks of under 256 rows would spend their time in Python.
    size = max(min(widest, max(together, 256), 4096), 1)
    return blocks(rows, size)
