"""Rows to train on, and rows to score on."""

from dataclasses import dataclass

import numpy as np

from din_hw.base.option_names import notices
from din_hw.data.held_out import hold_out
from din_hw.data.load import Rows, Training

log = notices(__name__)

_HELD_OUT = 0.2


@dataclass(frozen=True)
class Split:
    training: Training
    test: Rows
    scored_on: str
    """`test file`, `held-out` or `training`; `given` if another job trained the model."""


def split_off_test(training: Training, seed: int) -> Split:
    samples = training.samples
    kept, held = hold_out(samples, _HELD_OUT, np.random.default_rng(seed))
    if not len(held):
        log.warning("Too few rows to hold any out, so the scores are those of the training rows.")
        return Split(training, Rows(samples.codes, samples.labels), "training")
    test = Rows(samples.codes[held], samples.labels[held])
    return Split(training.take(kept), test, "held-out")
