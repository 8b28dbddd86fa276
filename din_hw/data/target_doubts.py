"""Signs that the wrong column is the target, or that a feature is the target in disguise."""

import re

import numpy as np
from numpy.typing import NDArray

from din_hw.base.messages import listed, printable, quoted
from din_hw.base.option_names import notices
from din_hw.data.samples import Samples
from din_hw.data.spelling import MANY

log = notices(__name__)

_LABEL_NAME = re.compile(
    r"(?i)(.*[\W_])?(labels?|target)|y|class(es|ification)?([\W_]?(name|id))?|outcome|diagnosis"
)
_SAMPLED_ROWS = 200
_ROWS_PER_VALUE = 5  # with fewer, each value may keep to one class by chance


def warn_of_another_target(names: list[str], target: str) -> None:
    """For a target that was taken only because it is the last column."""
    has_axes = "x" in map(str.lower, names)
    likely = [n for n in names if _LABEL_NAME.fullmatch(n) and not (has_axes and n in "yY")]
    if likely and not _LABEL_NAME.fullmatch(target):
        log.warning(
            "Took the last column, %s, as the target; if the labels are in %s, use --target %s.",
            quoted(target),
            quoted(likely[0]),
            printable(likely[0]),
        )


def warn_of_leaks(samples: Samples) -> None:
    if len(samples.layout.fields) < 2 or len(samples) < MANY:
        return
    most = min(len(samples) // _ROWS_PER_VALUE, max(MANY, 2 * len(samples.classes)))
    some = slice(None, None, max(1, len(samples) // _SAMPLED_ROWS))  # most columns fail on these
    leaks = [
        name
        for name, codes in zip(samples.layout.names, samples.codes.T, strict=True)
        if _fixes_class(codes[some], samples.labels[some], most)
        and _fixes_class(codes, samples.labels, most)
    ]
    if leaks:
        log.warning(
            "The %s follows from %s alone; if that is a copy of the target, --drop it or name"
            " it with --target; if it tells people or machines apart, name it with --group.",
            "class" if samples.values is None else "target's range",
            listed(leaks),
        )


def _fixes_class(codes: NDArray[np.int64], labels: NDArray[np.intp], most_values: int) -> bool:
    values, first, which = np.unique(codes, return_index=True, return_inverse=True)
    return len(values) <= most_values and bool((labels[first][which] == labels).all())
