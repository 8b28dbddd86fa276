"""What the quantisers make of each feature, in the units of the user's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from din_hw.data.samples import Samples
from din_hw.design.bins import Bin, bins_of, condition, span_text
from din_hw.design.cells import Quantiser
from din_hw.design.graph import Design
from din_hw.design.layout import InputField, NumberField
from din_hw.stats.information import joint_counts, mutual_information

_MOST_TESTED_BINS = 16


@dataclass(frozen=True)
class Feature:
    index: int
    field: InputField
    quantisers: list[Quantiser]
    tests: list[str]
    """The quantisers' conditions, if there are several."""
    bins: list[Bin]
    counts: NDArray[np.intp]
    """Bins by classes."""
    joined: int
    """How many of the core's bins each of `bins` stands for. Tests of low bits make very many."""
    bits: float


def features(design: Design, samples: Samples) -> list[Feature]:
    """The features that the core reads, those that say most about the class first."""
    readers: dict[int, list[Quantiser]] = {}
    for cell in design.quantisers:
        if len(set(cell.symbols)) > 1:
            readers.setdefault(cell.field, []).append(cell)
    found = []
    for index, quantisers in sorted(readers.items()):
        quantisers.sort(key=lambda cell: (len(cell.edges), cell.edges))
        field = design.layout.fields[index]
        bins = bins_of(field, quantisers)
        numbers = _bin_numbers(bins, samples.codes[:, index])
        counts = joint_counts(numbers, samples.labels, len(bins), len(samples.classes))
        bits, joined = mutual_information(counts), 1
        if isinstance(field, NumberField) and quantisers[1:] and len(bins) > _MOST_TESTED_BINS + 1:
            joined = -(-(len(bins) - field.has_missing) // _MOST_TESTED_BINS)
            bins, counts = _joined(field, bins, counts, joined)
        tests = [condition(field, cell) for cell in quantisers] if quantisers[1:] else []
        found.append(Feature(index, field, quantisers, tests, bins, counts, joined, bits))
    return sorted(found, key=lambda feature: -round(feature.bits, 9))


def _joined(
    field: NumberField, bins: list[Bin], counts: NDArray[np.intp], size: int
) -> tuple[list[Bin], NDArray[np.intp]]:
    numeric = len(bins) - field.has_missing
    starts = [*range(0, numeric, size), numeric]
    spans = [range(bins[a].spans[0].start, bins[b - 1].spans[0].stop) for a, b in pairwise(starts)]
    wider = [Bin(span_text(field, span), [span], ()) for span in spans] + bins[numeric:]
    return wider, np.add.reduceat(counts, starts[: len(wider)])


def _bin_numbers(bins: Sequence[Bin], codes: NDArray[np.int64]) -> NDArray[np.intp]:
    starts = sorted((span[0], number) for number, part in enumerate(bins) for span in part.spans)
    firsts, numbers = np.array(starts).T
    return numbers[np.searchsorted(firsts, codes, side="right") - 1]
