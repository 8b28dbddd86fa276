"""Training the nearest-prototype classifier: from rows to distance cells and an argmin."""

import logging
import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from din_hw import limits, progress
from din_hw.binning import Column, label_savings
from din_hw.description.length import design_length
from din_hw.design.calibration import ScoreLaw, class_scores
from din_hw.design.cells import Argmax, Distance
from din_hw.design.graph import Design
from din_hw.errors import InputError
from din_hw.prototype.axes import MOST_STEPS, SCALES, Axis, make_axis, rank_scale
from din_hw.prototype.search import Prototypes, Search
from din_hw.samples import Samples

log = logging.getLogger(__name__)


def train_prototypes(samples: Samples, count: int | None, seed: int) -> tuple[Design, ScoreLaw]:
    """`count` prototypes, or the number with the shortest description, on the best axes."""
    rng = np.random.default_rng(seed)
    rows = samples.thinned(rng)
    if len(rows) < len(samples):
        log.info("Placed the prototypes on a random %s of the rows.", f"{len(rows):,}")
    choices = _axis_choices(samples, rows)
    if count is not None:
        _check_count(count, samples, max(sum(axis.size for axis in axes) for axes in choices))
    designs = []
    for axes in progress.track(choices, "Placing prototypes", len(choices)):
        search = Search(rows, axes, rng)
        designs.append(
            _design(samples, axes, search.exactly(count) if count else search.shortest())
        )
    design = min(designs, key=lambda design: design_length(design, samples).total_bits)
    return design, ScoreLaw(scale=_softmax_scale(design, rows))


def _axis_choices(samples: Samples, rows: Samples) -> list[tuple[Axis, ...]]:
    """On each scale: every column alike, and columns weighted by what each says of the class.

    The first is for patterns that no column shows alone; the second silences noise.
    """
    columns = [Column.of(samples, index) for index in range(len(samples.layout.fields))]
    savings = [
        max(label_savings(make_axis(column, rank_scale, steps).quantiser, rows) for steps in (3, 8))
        for column in columns
    ]
    weightings = [[MOST_STEPS] * len(columns)]
    if (most := max(savings)) > 0:
        weightings.append([round(MOST_STEPS * math.sqrt(max(bits, 0) / most)) for bits in savings])
    choices = (
        tuple(make_axis(c, scale, steps) for c, steps in zip(columns, w, strict=True) if steps > 1)
        for w in weightings
        for scale in SCALES
    )
    return list(dict.fromkeys(choices))


def _check_count(count: int, samples: Samples, symbols: int) -> None:
    classes = np.count_nonzero(samples.class_counts)
    if count < classes:
        raise InputError(f"--prototypes {count} is too few: each of {classes} classes needs one")
    if count > len(samples):
        raise InputError(f"--prototypes {count} is more than the {len(samples)} training rows")
    if count * symbols > limits.MAX_TABLE_ENTRIES:
        raise InputError(
            f"the distance cells would hold {count * symbols:,} costs, and the limit is"
            f" {limits.MAX_TABLE_ENTRIES:,}: lower --prototypes or drop columns"
        )


def _design(samples: Samples, axes: Sequence[Axis], found: Prototypes) -> Design:
    # An axis on which all prototypes agree adds the same to every distance.
    kept = np.flatnonzero(np.ptp(found.centres, axis=0)).tolist() or [0]
    axes = [axes[index] for index in kept]
    distances = [
        Distance(
            name=f"distance_{index}",
            inputs=tuple(axis.quantiser.name for axis in axes),
            centre=tuple(centre),
            ordered=tuple(axis.ordered for axis in axes),
            mismatch=tuple(axis.mismatch for axis in axes),
        )
        for index, centre in enumerate(found.centres[:, kept].tolist())
    ]
    nearest = Argmax(
        name="argmax_nearest",
        inputs=tuple(cell.name for cell in distances),
        labels=tuple(found.classes.tolist()),
        smallest=True,
    )
    cells = (*(axis.quantiser for axis in axes), *distances, nearest)
    return Design(layout=samples.layout, classes=samples.classes, cells=cells)


def _softmax_scale(design: Design, samples: Samples) -> float:
    """The scale of least log loss. One row's worth of doubt keeps it finite on clean data."""
    present = np.flatnonzero(samples.class_counts)
    scores = class_scores(design, samples.codes)[:, present]
    targets = (samples.labels[:, None] == present) + 1 / scores.size

    def loss(scale: float) -> float:
        return -float((targets * log_softmax(scale * scores, axis=1)).sum())

    return float(minimize_scalar(loss, bounds=(1e-3, 20), method="bounded").x)
