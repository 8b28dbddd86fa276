"""Choosing window features by what they gain for their logic cells.

A few small trees stand in for the classifier. They get a leaf for each cell that the front end
leaves, so a feature must gain more than the classifier would with the same cells. Every loss is
taken on folds that the trees did not see.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from din_hw.design.window import WindowFeature
from din_hw.methods.window.candidates import Column

Floats = NDArray[np.float64]
Features = tuple[WindowFeature, ...]

_TREES = 4
_LEAVES_PER_CELL = 1.0
_MOST_LEAVES = 512
_LEAST_CLASSIFIER_SHARE = 0.2  # of the budget
_MOST_FEATURES = 32
_SCREEN_REGIONS, _SCREEN_BINS = 16, 8
_SHRINKAGE = 10  # windows
_PATIENCE = 2


@dataclass(frozen=True)
class Trial:
    features: Features
    residuals: Floats
    """Windows by outputs."""
    loss: float


@dataclass(frozen=True)
class Selection:
    columns: Mapping[WindowFeature, Column]
    targets: Floats
    """Windows by outputs: a value, or 1 for the window's class and 0 for the others."""
    weights: Floats
    folds: NDArray[np.intp]
    cost: Callable[[Sequence[WindowFeature]], float]
    budget: float
    shortlist: int
    """How many candidates get a trial at each step."""
    seed: int

    def choose(self) -> Features:
        """Add features while they pay. Then try without each, and with another in its place."""
        best = current = self.trial(())
        while len(current.features) < min(len(best.features) + _PATIENCE, _MOST_FEATURES):
            if not (extended := self._extended(current)):
                break
            current = extended
            if current.loss < best.loss or not best.features:
                best = current
        for feature in best.features * (len(best.features) > 1):
            rest = self.trial(tuple(other for other in best.features if other != feature))
            rivals = filter(None, [rest, best, self._extended(rest, by_loss=True)])
            best = min(rivals, key=lambda trial: trial.loss if trial.features else np.inf)
        return best.features

    def trial(self, features: Features) -> Trial:
        leaves = int(
            np.clip(_LEAVES_PER_CELL * (self.budget - self.cost(features)), 2, _MOST_LEAVES)
        )
        table, predicted = self._table(features), np.zeros_like(self.targets)
        for fold in np.unique(self.folds):
            held = self.folds == fold
            taught = table[~held], self.targets[~held], self.weights[~held]
            for index in range(_TREES):
                tree = ExtraTreeRegressor(
                    max_leaf_nodes=leaves, min_samples_leaf=3, random_state=self.seed + index
                )
                guesses = tree.fit(*taught, check_input=False).predict(table[held], False)
                predicted[held] += guesses.reshape(len(guesses), -1) / _TREES
        residuals = self.targets - predicted
        return Trial(features, residuals, float(self.weights @ (residuals**2).sum(axis=1)))

    def _extended(self, base: Trial, by_loss: bool = False) -> Trial | None:
        """With the one more feature that gains most for its cells."""
        spent = self.cost(base.features)
        taken = {(f.statistic, f.level, f.lag) for f in base.features}
        fresh = (f for f in self.columns if (f.statistic, f.level, f.lag) not in taken)
        prices = {f: self.cost((*base.features, f)) - spent for f in fresh}
        room = (1 - _LEAST_CLASSIFIER_SHARE) * self.budget - spent
        affordable = [feature for feature, price in prices.items() if price <= room]
        gains = self._screened(base, affordable) / [prices[f] for f in affordable]
        kinds: dict[object, WindowFeature] = {}
        for feature in (affordable[index] for index in np.argsort(-gains, kind="stable")):
            level = feature.level
            kinds.setdefault(
                (feature.statistic, level.channel, level.bits > 1, feature.lag), feature
            )
        trials = [self.trial((*base.features, f)) for f in list(kinds.values())[: self.shortlist]]

        def merit(trial: Trial) -> float:
            gain = base.loss - trial.loss
            return gain if by_loss or gain < 0 else gain / prices[trial.features[-1]]

        return max(trials, key=merit, default=None)

    def _screened(self, base: Trial, candidates: Sequence[WindowFeature]) -> Floats:
        """Quickly, what each explains of the residuals, within regions of the known features."""
        table = self._table(base.features)
        tree = DecisionTreeRegressor(max_leaf_nodes=_SCREEN_REGIONS, random_state=self.seed)
        regions = np.unique(tree.fit(table, self.targets).apply(table), return_inverse=True)[1]
        places = (self.folds * _SCREEN_REGIONS + regions) * _SCREEN_BINS
        folds, windows = self.folds.max() + 1, np.arange(len(table) + 1)
        shape = (len(table), folds * _SCREEN_REGIONS * _SCREEN_BINS)
        terms = np.column_stack([np.ones(len(table)), base.residuals])
        gains = np.empty(len(candidates))
        for index, feature in enumerate(candidates):
            counts = np.bincount(column := self.columns[feature])
            bins = (np.cumsum(counts) - (counts + 1) // 2) * _SCREEN_BINS // len(column)
            members = csr_array((self.weights, places + bins[column], windows), shape)
            sums = (members.T @ terms).reshape(folds, -1, terms.shape[1])
            others = sums.sum(axis=0) - sums
            means = others[..., 1:] / (others[..., :1] + _SHRINKAGE)
            gains[index] = (means * (2 * sums[..., 1:] - sums[..., :1] * means)).sum()
        return gains

    def _table(self, features: Features) -> NDArray[np.float32]:
        columns = [self.columns[feature] for feature in features] or [
            np.zeros_like(self.folds, np.uint8)
        ]
        return np.column_stack(columns).astype(np.float32)
