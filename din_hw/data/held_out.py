"""Which rows to hold out. Every choice that is made on unseen rows asks here.

Rows of one group are held out together, and rows in time order from the end. Otherwise they are
drawn at random, from each class in proportion.
"""

import numpy as np
from numpy.typing import NDArray

from din_hw.data.samples import Samples

Indices = NDArray[np.intp]
Partition = tuple[Indices, Indices]
"""The rows to fit, and the rows to score on, each in rising order."""


def hold_out(samples: Samples, share: float, rng: np.random.Generator) -> Partition:
    """Hold out about `share` of the rows. That may be none, as when there is only one group."""
    units, strata = _units(samples)
    sizes = np.bincount(units)
    held = np.zeros(len(sizes), bool)
    for members in _lined_up(samples, strata, rng):
        wanted = round(share * sizes[members].sum())
        if samples.times is None:  # a group that is far too large is the last resort
            members = members[np.argsort(sizes[members].clip(2 * wanted), kind="stable")]
        totals = np.cumsum(sizes[members]) - sizes[members]
        count = int(np.abs(totals - wanted).argmin())
        held[members[: max(count, samples.groups is not None and len(members) > 1)]] = True
    return np.flatnonzero(~held[units]), np.flatnonzero(held[units])


def folds(samples: Samples, count: int, rng: np.random.Generator) -> list[Partition]:
    """Up to `count` partitions that hold out different rows; none if there is only one group.

    In time order the latest rows come first, and each part is fitted only on the rows before it.
    """
    units, strata = _units(samples)
    sizes = np.bincount(units)
    order = np.concatenate(_lined_up(samples, strata, rng))
    parts = np.empty(len(sizes), np.intp)
    if samples.times is None:
        parts[order] = np.arange(len(order)) % count
    else:
        parts[order] = (np.cumsum(sizes[order]) - sizes[order]) * (count + 1) // len(samples)
    part = parts[units]
    usable = np.not_equal if samples.times is None else np.greater
    found = ((usable(part, turn), part == turn) for turn in range(count))
    return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in found if a.any() and b.any()]


def blocks(samples: Samples, count: int) -> Indices:
    """Each row's part, of up to `count` that keep neighbouring units together.

    Recordings that follow each other are often of one person or one day, though no column says so.
    """
    units, strata = _units(samples)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    count = min(count, max(2, min(map(len, members))))
    parts = np.empty(len(strata), np.intp)
    for each in members:
        parts[each] = np.arange(len(each)) * count // len(each)
    return parts[units]


def _units(samples: Samples) -> tuple[Indices, Indices]:
    """Each row's unit, which is held out whole, and each unit's stratum. Units rise with time."""
    keys = samples.times if samples.groups is None else samples.groups
    if keys is None:
        return np.arange(len(samples)), samples.labels
    _, first, units = np.unique(keys, return_index=True, return_inverse=True)
    strata = samples.labels[first]
    is_stratified = samples.times is None and (strata[units] == samples.labels).all()
    return units, strata if is_stratified else np.zeros_like(strata)


def _lined_up(samples: Samples, strata: Indices, rng: np.random.Generator) -> list[Indices]:
    """Each stratum's units, in the order in which they are held out."""
    if samples.times is not None:
        return [np.arange(len(strata))[::-1]]
    order = rng.permutation(len(strata))
    return [order[strata[order] == stratum] for stratum in np.unique(strata)]
