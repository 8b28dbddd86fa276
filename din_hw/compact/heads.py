"""Heads: the last step, from the network's output bits to a class."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from din_hw.compact.bitsets import Indices
from din_hw.compact.loss import CURVE_STEPS, Floats, Loss, Rows
from din_hw.design.layout import bits_for

_NO_CURVE = np.zeros(1)


def _soft_error(probability: Floats, hardness: float) -> Floats:
    """Runs from the log loss, at `hardness` 0, to the chance of a wrong answer, at 1."""
    return (1 - probability**hardness) / hardness


@dataclass(frozen=True)
class Codebook:
    """The outputs spell a symbol, and a table gives each symbol's class."""

    classes: int
    bits: int

    @property
    def groups(self) -> Indices:
        return np.zeros(self.bits, np.int64)

    @property
    def worths(self) -> Indices:
        return 2 ** np.arange(self.bits)

    @property
    def price(self) -> int:
        return bits_for(self.classes) * {5: 3, 6: 6, 7: 12, 8: 24}.get(self.bits, 1)

    def counts(self, rows: Rows) -> Floats:
        """Weight by class and symbol."""
        cells = rows.labels * 2**self.bits + rows.scores[0]
        counts = np.bincount(cells, rows.weights, self.classes * 2**self.bits)
        return counts.reshape(self.classes, -1)

    def answers(self, rows: Rows) -> Indices:
        return self.counts(rows).argmax(axis=0)[rows.scores[0]]

    def loss(self, rows: Rows | None, hardness: float, scale: float, reserve: float = 0.0) -> Loss:
        if rows is None:
            counts = np.ones((self.classes, 2**self.bits))
        else:
            counts = self.counts(rows)
            # Two classes that came to share their symbols would never part again.
            classes, homes = linear_sum_assignment(counts, maximize=True)
            counts[classes, homes] += reserve * counts.sum(axis=1)[classes]
            # A rare symbol borrows from those one bit away, or no row would ever move to it.
            symbols = np.arange(2**self.bits)
            near = sum(counts[:, symbols ^ worth] for worth in self.worths) + 1e-9
            counts = counts + Q['near'] * counts.sum() / len(symbols) * near / near.sum(axis=0) + 1e-12
        sharpened = (counts / counts.max(axis=0)) ** (1 / max(1 - hardness, 0.02))
        table = _soft_error(sharpened / sharpened.sum(axis=0), hardness)
        return Loss(self.groups, self.worths, table, _NO_CURVE)


@dataclass(frozen=True)
class Ballot:
    """Each output is a vote. Two classes share one count; otherwise the highest count wins."""

    classes: int
    votes: tuple[int, ...]
    """The worth of each of a count's votes."""

    @property
    def counters(self) -> int:
        return 1 if self.classes == 2 else self.classes

    @property
    def groups(self) -> Indices:
        return np.repeat(np.arange(self.counters), len(self.votes))

    @property
    def worths(self) -> Indices:
        return np.tile(self.votes, self.counters)

    @property
    def price(self) -> int:
        width = sum(self.votes).bit_length()
        adders = FA * (len(self.votes) - width)
        if self.classes == 2:
            return adders - (width - 1) * (FA - 1)
        return self.classes * adders + (self.classes - 1) * 2 * width - width

    def answers(self, rows: Rows) -> Indices:
        if self.classes == 2:
            return (2 * rows.scores[0] > sum(self.votes)).astype(np.int64)
        return rows.scores.argmax(axis=0)

    def loss(self, rows: Rows | None, hardness: float, scale: float, reserve: float = 0.0) -> Loss:
        leads = np.arange(sum(self.votes) + 1) - sum(self.votes) / 2
        if self.classes == 2:
            table = _soft_error(expit(scale * np.outer([-1, 1], leads)), hardness)
            return Loss(self.groups, self.worths, table, _NO_CURVE)
        ties = np.array([[-0.5], [0], [0.5]]) * hardness
        curve = _soft_error(((np.arange(CURVE_STEPS + 1) + 0.5) / CURVE_STEPS) ** 2, hardness)
        return Loss(self.groups, self.worths, np.exp(scale * (leads + ties)), curve)


FA = 2
Q = {'near': 1e-3}
Head = Codebook | Ballot
