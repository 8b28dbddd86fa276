"""A software model, far too large for the budget, whose answers the network learns to copy.

It smooths out noisy labels, and can label any number of made-up rows, so that a search with
thousands of free choices has nothing to overfit.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

from din_hw.design.layout import Codes
from din_hw.samples import Samples

Floats = NDArray[np.float64]

_FEWEST_TO_BOOST = 200  # rows
_MOST_TO_BOOST = 2_000  # fields times classes
_MOST_LEAF_ENTRIES = 30_000_000  # in the whole forest; a leaf holds a number per class


@dataclass(frozen=True)
class Teacher:
    classes: int
    members: tuple[tuple[float, ClassifierMixin], ...]
    """Each model with its share of the vote."""
    importances: Floats

    def probabilities(self, codes: Codes) -> Floats:
        return sum(share * _predict(model, codes, self.classes) for share, model in self.members)


def train_teacher(samples: Samples, rng: np.random.Generator) -> Teacher:
    """A forest and boosted trees, mixed as held-out rows suggest."""
    rows, fields = samples.codes.shape
    classes, seed = len(samples.classes), int(rng.integers(2**31))
    trees = int(np.clip(rows // 5, 16, 64))
    forest = ExtraTreesClassifier(
        trees,
        max_features=max(fields**-0.5, min(0.3, 16 / fields)),
        min_samples_leaf=1 + rows * classes * trees // (4 * _MOST_LEAF_ENTRIES),
        random_state=seed,
    )
    boosted = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=int(np.clip(min(rows // 10, 400 // classes), 30, 120)),
        min_samples_leaf=10,
        l2_regularization=1.0,
        max_features=0.5,
        early_stopping=False,
        random_state=seed,
    )
    share = 0.0
    if rows >= _FEWEST_TO_BOOST and fields * classes <= _MOST_TO_BOOST and classes <= 32:
        share = _boosted_share(samples, forest, boosted, rng)
    members = [(1 - share, forest.fit(samples.codes, samples.labels))]
    if share:
        members.append((share, boosted.fit(samples.codes, samples.labels)))
    voters = tuple(member for member in members if member[0])
    return Teacher(classes, voters, forest.feature_importances_)


def _boosted_share(
    samples: Samples, forest: ClassifierMixin, boosted: ClassifierMixin, rng: np.random.Generator
) -> float:
    """The share, in quarters, that gives the least squared error on held-out rows."""
    order = rng.permutation(len(samples))[:20_000]
    held, taught = samples.take(order[: len(order) // 4]), samples.take(order[len(order) // 4 :])
    if np.count_nonzero(taught.class_counts) < 2:
        return 0.0
    classes = len(samples.classes)
    first, second = (
        _predict(model.fit(taught.codes, taught.labels), held.codes, classes)
        for model in (forest, boosted)
    )
    truth = np.eye(classes)[held.labels]
    shares = np.linspace(0, 1, 5)
    errors = [np.square(first + share * (second - first) - truth).sum() for share in shares]
    return float(shares[np.argmin(errors)])


def _predict(model: ClassifierMixin, codes: Codes, classes: int) -> Floats:
    probabilities = np.zeros((len(codes), classes))
    probabilities[:, model.classes_] = model.predict_proba(codes)
    return probabilities
