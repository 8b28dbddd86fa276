"""Entropy and mutual information, in bits, from counts."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from din_hw.base.blocks import blocks


def joint_counts(
    symbols: NDArray[np.integer], labels: NDArray[np.integer], alphabet: int, classes: int
) -> NDArray[np.intp]:
    """Symbols by classes: how many rows have each pair."""
    counts = np.zeros(alphabet * classes, np.intp)
    for rows in blocks(len(labels), max(2**16, len(counts))):
        pairs = symbols[rows].astype(np.intp) * classes + labels[rows]
        counts += np.bincount(pairs, minlength=len(counts))
    return counts.reshape(alphabet, classes)


def entropy(counts: NDArray[np.number]) -> float:
    return float(entr(counts / counts.sum()).sum() / np.log(2))


def mutual_information(joint: NDArray[np.number]) -> float:
    shared = entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint)
    return max(shared, 0.0)
