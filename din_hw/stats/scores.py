"""How well answers match labels. A negative label marks a row that has none."""

import numpy as np
from numpy.typing import NDArray

from din_hw.stats.information import joint_counts

Indices = NDArray[np.integer]


def accuracy(answers: Indices, labels: Indices | None) -> float | None:
    if labels is None or (labels < 0).all():
        return None
    return float((answers == labels)[labels >= 0].mean())


def confusion_matrix(answers: Indices, labels: Indices, classes: int) -> NDArray[np.intp]:
    """True classes by answers."""
    return joint_counts(labels[labels >= 0], answers[labels >= 0], classes, classes)


def recalls(answers: Indices, labels: Indices, classes: tuple[str, ...]) -> dict[str, float | None]:
    """The share of each class's rows that is answered rightly; None if it has no row."""
    matrix = confusion_matrix(answers, labels, len(classes))
    return {
        label: float(row[index] / row.sum()) if row.any() else None
        for index, (label, row) in enumerate(zip(classes, matrix, strict=True))
    }


def total_variation(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Between two sets of class probabilities, row by row."""
    return np.abs(first - second).sum(axis=1) / 2
