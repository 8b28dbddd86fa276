"""One node, fitted by the information bottleneck: Blahut-Arimoto, equations (1) to (6)."""

import numpy as np
from numpy.typing import NDArray

from din_hw.base.compiled import compiled

Matrix = NDArray[np.float64]

_RANDOM_STARTS = 3
_MAX_ITERATIONS = 500
_SETTLED = 1e-6  # the largest change of any P(j|i) in one iteration
_TINY = 1e-300


def class_posteriors(counts: NDArray[np.number]) -> Matrix:
    """P(y|i), with half a count of the class prior added to each input symbol.

    That keeps (3) finite, and gives the prior to a symbol that training never saw.
    """
    prior = counts.sum(axis=0) / counts.sum()
    return (counts + 0.5 * prior) / (counts.sum(axis=1, keepdims=True) + 0.5)


def fit_node(
    counts: NDArray[np.number], n_out: int, beta: float, rng: np.random.Generator
) -> Matrix:
    """P(j|i) for the `counts` of input symbols by classes: the best of a few starts under (6)."""
    posteriors = class_posteriors(counts)
    weights = counts.sum(axis=1) / counts.sum()
    # Unseen symbols have no weight and one posterior, so one of them stands for all.
    seen = weights > 0
    rows = np.concatenate([np.flatnonzero(seen), np.flatnonzero(~seen)[:1]])
    weights, posteriors = weights[rows], posteriors[rows]

    starts = list(rng.dirichlet(np.ones(n_out), size=(_RANDOM_STARTS, len(rows))))
    if n_out == counts.shape[1]:
        starts.append(posteriors)  # one symbol per class: the start that a root wants
    fits = [blahut_arimoto(weights, posteriors, start, float(beta)) for start in starts]
    best = min(fits, key=lambda fit: fit[1])[0]

    matrix = np.tile(best[-1], (len(counts), 1))
    matrix[rows] = best
    return matrix


def critical_beta(counts: NDArray[np.number]) -> float:
    """The β below which the solution that passes nothing on is stable.

    It is ln 2 / ρ², where ρ is the maximal correlation of the input and the class.
    """
    joint = class_posteriors(counts) * counts.sum(axis=1, keepdims=True) / counts.sum()
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    residual = (joint - independent) / np.sqrt(np.maximum(independent, _TINY))
    return float(np.log(2) / max(np.linalg.norm(residual, 2) ** 2, _TINY))


@compiled()
def blahut_arimoto(
    weights: Matrix, posteriors: Matrix, start: Matrix, beta: float
) -> tuple[Matrix, float]:
    """Iterate from `start` until P(j|i) settles. Also gives (6), in nats and up to a constant.

    As in the paper, (3) is in bits and (1) uses e, so β counts in (6) as β / ln 2.
    """
    n_in, n_out = start.shape
    classes = posteriors.shape[1]
    matrix = start.copy()
    log_prior = np.empty(n_out)
    centres = np.empty((n_out, classes))
    scores = np.empty(n_out)
    cost = 0.0
    for _ in range(_MAX_ITERATIONS):
        for j in range(n_out):
            mass = _TINY
            for y in range(classes):
                centres[j, y] = 0.0
            for i in range(n_in):
                share = weights[i] * matrix[i, j]
                mass += share  # (2)
                for y in range(classes):
                    centres[j, y] += share * posteriors[i, y]  # (4)
            log_prior[j] = np.log(mass)
            for y in range(classes):
                centres[j, y] = np.log2(centres[j, y] / mass + _TINY)
        change, cost = 0.0, 0.0
        for i in range(n_in):
            top = -np.inf
            for j in range(n_out):
                # (3) without the entropy of P(Y|i), which is the same for all j and cancels in Z.
                score = log_prior[j]
                for y in range(classes):
                    score += beta * posteriors[i, y] * centres[j, y]
                scores[j] = score
                top = max(top, score)
            total = 0.0
            for j in range(n_out):
                scores[j] = np.exp(scores[j] - top)
                total += scores[j]  # (5)
            cost -= weights[i] * (top + np.log(total))
            for j in range(n_out):
                change = max(change, abs(scores[j] / total - matrix[i, j]))
                matrix[i, j] = scores[j] / total  # (1)
        if change < _SETTLED:
            break
    return matrix, cost
