"""How well answers match labels. A negative label marks a row that has none."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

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


def interval(hits: NDArray[np.bool_], clusters: Indices | None = None) -> tuple[float, float]:
    """Wilson's 95% interval for the share of hits.

    Rows of one cluster are not independent, so they count for as many rows as would vary alike.
    """

    share, rows, z = hits.mean(), float(len(hits)), ndtri(0.975)
    if clusters is not None and (count := len(np.unique(clusters))) > 1:
        misses = np.bincount(clusters, hits - share)
        variance = count / (count - 1) * np.sum(misses**2) / rows**2
        if 0 < share < 1:
            rows = share * (1 - share) / max(variance, share * (1 - share) / rows)
            z = stdtrit(count - 1, 0.975)
        else:
            rows = count  # they show no spread, so nothing says that a cluster's rows differ
    spread = z * np.sqrt(share * (1 - share) * rows + z**2 / 4)
    low, high = np.clip(
        (share * rows + z**2 / 2 + np.array([-spread, spread])) / (rows + z**2), 0, 1
    )
    return float(low), float(high)
