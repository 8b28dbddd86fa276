"""The paper's experiment on the UCI Chronic Kidney Disease data: its Table 1 and Figure 5."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from din_hw.base.errors import InputError
from din_hw.base.parallel import Workers
from din_hw.data.samples import Samples
from din_hw.design.graph import Design
from din_hw.design.simulate import simulate
from din_hw.methods.paper.fixed_point import quantise_network
from din_hw.methods.paper.train import fit_network
from din_hw.model.network import FloatNetwork
from din_hw.model.settings import PaperSettings
from din_hw.stats.information_flow import InformationFlow
from din_hw.stats.scores import confusion_matrix

SCORES = ("accuracy", "sensitivity", "specificity", "f1")
PARTS = ("train", "test", "fixed_point")
"""The float network on the training and the test rows, then the integer design on the test rows."""
CASES = ((2, 200), (2, 320), (3, 200), (3, 320))
"""N_out, and the number of training rows."""

_POSITIVE = "ckd"
_CLASS_ROWS = {"ckd": 250, "notckd": 150}
_FEATURES = 24
_BALANCED = 200  # this training half has as many rows of one class as of the other


@dataclass(frozen=True)
class Experiment:
    """`settings` holds what all runs share; its seed picks every split and every draw."""

    samples: Samples
    settings: PaperSettings

    def __post_init__(self) -> None:
        samples = self.samples
        counts = dict(zip(samples.classes, samples.class_counts.tolist(), strict=True))
        features = len(samples.layout.fields)
        if counts != _CLASS_ROWS or features != _FEATURES:
            found = ", ".join(f"{rows:,} {label!r}" for label, rows in list(counts.items())[:4])
            raise InputError(
                f"this is not the paper's kidney data, which has {_FEATURES} features and the rows"
                f" 250 'ckd', 150 'notckd': it has {features:,} features and the rows {found}"
                + ", ..."
                * (len(counts) > 4)
            )

    def table(self, runs: int, workers: Workers) -> list[dict[str, Any]]:
        """Table 1: for each case, the scores' means over the runs and their standard errors."""
        done = dict(workers.each(self.scores, range(runs), "Random splits"))
        scores = np.array([done[run] for run in range(runs)])
        means = scores.mean(axis=0)
        errors = scores.std(axis=0, ddof=1) / np.sqrt(runs) if runs > 1 else None
        return [
            {
                "n_out": n_out,
                "n_train": n_train,
                "n_test": len(self.samples) - n_train,
                **_named(means[case]),
                "standard_error": None if errors is None else _named(errors[case]),
            }
            for case, (n_out, n_train) in enumerate(CASES)
        ]

    def scores(self, run: int) -> NDArray[np.float64]:
        """One run, as cases by parts by scores."""
        samples = self.samples
        score = partial(binary_scores, positive=samples.classes.index(_POSITIVE))
        cases = []
        for n_out, n_train in CASES:
            train, test = self.split(run, n_train)
            network, design, rng = self._fit(run, n_out, train)
            sampled = network.sample(samples.codes, rng)[design.root.name]
            cases.append(
                [
                    score(sampled[train], samples.labels[train]),
                    score(sampled[test], samples.labels[test]),
                    score(simulate(design, samples.codes[test]), samples.labels[test]),
                ]
            )
        return np.array(cases)

    def information_flow(self) -> InformationFlow:
        """Figure 5: the first run with N_out = 3, on its 200 balanced training rows."""
        train, _ = self.split(0, _BALANCED)
        network, design, rng = self._fit(0, 3, train)
        symbols = network.sample(self.samples.codes[train], rng)
        return InformationFlow.measure(design, symbols, self.samples.labels[train])

    def split(self, run: int, n_train: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Training and test rows. Both values of N_out get the same ones."""
        labels = self.samples.labels
        order = np.random.default_rng([self.settings.seed, run, n_train]).permutation(len(labels))
        if n_train == _BALANCED:
            train = np.concatenate([order[labels[order] == y][: n_train // 2] for y in (0, 1)])
        else:
            train = order[:n_train]
        return train, order[~np.isin(order, train)]

    def _fit(
        self, run: int, n_out: int, train: NDArray[np.intp]
    ) -> tuple[FloatNetwork, Design, np.random.Generator]:
        rng = np.random.default_rng([self.settings.seed, run, len(train), n_out])
        changes = {"n_out": n_out, "seed": int(rng.integers(2**53))}
        settings = self.settings.model_copy(update=changes)
        network = fit_network(self.samples.take(train), settings).network
        design = quantise_network(network, self.samples.layout, self.samples.classes, settings)
        return network, design, rng


def binary_scores(
    answers: NDArray[np.integer], labels: NDArray[np.integer], positive: int
) -> list[float]:
    """The `SCORES` of rows that hold both classes."""
    matrix = confusion_matrix(answers == positive, labels == positive, 2)
    (rejections, false_alarms), (misses, hits) = matrix.tolist()
    return [
        (hits + rejections) / len(labels),
        hits / (hits + misses),
        rejections / (rejections + false_alarms),
        2 * hits / (2 * hits + misses + false_alarms),
    ]


def _named(values: NDArray[np.float64]) -> dict[str, dict[str, float]]:
    return {
        part: dict(zip(SCORES, row, strict=True))
        for part, row in zip(PARTS, values.tolist(), strict=True)
    }
