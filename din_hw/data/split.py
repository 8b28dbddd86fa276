"""Rows to train on, and rows to score on."""

from dataclasses import dataclass

import numpy as np

from din_hw.base.option_names import notices
from din_hw.data.load import Rows, Training

log = notices(__name__)

_HELD_OUT = 0.2


@dataclass(frozen=True)
class Split:
    training: Training
    test: Rows
    scored_on: str
    """`test file`, `held-out` or `training`; `given` if another job trained the model."""


def hold_out(training: Training, seed: int) -> Split:
    """A fifth of each class's rows, at random."""
    samples = training.samples
    order = np.random.default_rng(seed).permutation(len(samples))
    held = np.zeros(len(samples), bool)
    for label, count in enumerate(samples.class_counts):
        held[order[samples.labels[order] == label][: round(_HELD_OUT * count)]] = True
    if not held.any():
        log.warning("Too few rows to hold any out, so the scores are those of the training rows.")
        return Split(training, Rows(samples.codes, samples.labels), "training")
    test = Rows(samples.codes[held], samples.labels[held])
    return Split(training.take(np.flatnonzero(~held)), test, "held-out")
