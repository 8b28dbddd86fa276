"""Rows to train on, and rows to score on."""

from dataclasses import dataclass, replace

import numpy as np

from din_hw.base.errors import InputError
from din_hw.base.messages import listed
from din_hw.base.option_names import notices
from din_hw.data.held_out import hold_out
from din_hw.data.likeness import neighbours_are_alike, repeated_shares
from din_hw.data.load import Training
from din_hw.data.rows import Rows
from din_hw.data.samples import Samples

log = notices(__name__)

_HELD_OUT = 0.2
_MANY_REPEATS = 0.1  # of the scored rows, beyond those that chance gives
_TELLING_SAMPLES = 256  # of a window, by which a repeated one is known
_REMEDY = (
    "Hold out whole people, machines or days with --group COLUMN, or the last rows with"
    " --split time."
)


@dataclass(frozen=True)
class Split:
    training: Training
    test: Rows
    scored_on: str
    """`test file`, `held-out` or `training`; `given` if another job trained the model."""

    @property
    def held_out_by(self) -> str | None:
        samples = self.training.samples
        if self.scored_on != "held-out":
            return None
        if samples.groups is not None:
            return "group" if self.training.group_names else "recording"
        return "random" if samples.times is None else "time"


def split_off_test(training: Training, seed: int) -> Split:
    samples = training.samples
    kept, held = hold_out(samples, _HELD_OUT, np.random.default_rng(seed))
    if not len(held) and samples.groups is not None:
        raise InputError("no group can be held out, since each class has only one; give --test")
    if not len(held):
        log.warning("Too few rows to hold any out, so the scores are those of the training rows.")
        return Split(training, training.rows, "training")
    split = Split(training.take(kept), training.take(held).rows, "held-out")
    if split.held_out_by != "random":
        _warn_of_one_sided_classes(split.training.samples, samples.take(held))
    elif repeats := _repeats(split):
        log.warning("%s %s", repeats, _REMEDY)
    elif neighbours_are_alike(samples):
        log.warning(
            "Neighbouring rows are much alike and share their label, so rows held out at random"
            " may score far better than new data. %s",
            _REMEDY,
        )
    return split


def with_test_file(training: Training, test: Rows) -> Split:
    split = Split(training, test, "test file")
    if test.groups is not None and (both := sorted({*test.groups} & {*training.group_names})):
        log.warning("The test file shares groups with the training rows: %s.", listed(both))
    elif repeats := _repeats(split):
        log.warning("%s", repeats)
    return split


def _repeats(split: Split) -> str | None:
    samples, held = split.training.samples, split.test.codes
    if samples.are_windows:
        known, held = (c[:, :_TELLING_SAMPLES].reshape(len(c), -1) for c in (samples.codes, held))
        samples = replace(samples, codes=known)
    share, by_chance = repeated_shares(samples, held)
    if share - by_chance < _MANY_REPEATS + 1 / np.sqrt(len(split.test.codes)):
        return None
    rows = "held-out" if split.held_out_by else "test"
    return f"{share:.0%} of the {rows} rows repeat a training row, so their score may be too good."


def _warn_of_one_sided_classes(kept: Samples, held: Samples) -> None:
    kind = "class" if kept.values is None else "range"
    for part, rows in ((kept, "training"), (held, "held-out")):
        counts = zip(part.classes, part.class_counts, strict=True)
        if absent := [name for name, count in counts if not count]:
            log.warning("The %s rows have none of the %s %s.", rows, kind, listed(absent))
