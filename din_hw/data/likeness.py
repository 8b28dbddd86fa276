"""Signs that rows are not independent, so that a random share of them scores too well."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from din_hw.data.samples import Samples
from din_hw.design.layout import Codes

_MOST_PAIRS = 2000
_MOST_FIELDS = 256
_FEWEST_PAIRS = 30


def repeated_shares(samples: Samples, held: Codes) -> tuple[float, float]:
    """The share of `held` that repeats a row of `samples`, and the share that chance would give.

    Where there are few possible rows, new data repeats them too. Chance is measured by shuffling
    each field among the rows of a stratum.
    """
    rng = np.random.default_rng(0)
    by_stratum = np.argsort(samples.labels, kind="stable")
    starts = np.searchsorted(samples.labels[by_stratum], samples.labels)
    sizes = np.bincount(samples.labels)[samples.labels]
    like = rng.integers(len(samples), size=_MOST_PAIRS)
    made_up = [
        column[by_stratum[starts[like] + rng.integers(sizes[like])]] for column in samples.codes.T
    ]
    known = _hashes(samples.codes)
    found, by_chance = (np.isin(_hashes(rows), known) for rows in (held, np.transpose(made_up)))
    return float(found.mean()), float(by_chance.mean())


def _hashes(codes: Codes) -> NDArray[np.int64]:
    factors = np.random.default_rng(0).integers(2**63, size=codes.shape[1]) | 1
    return np.einsum("ij,j->i", codes, factors)


def neighbours_are_alike(samples: Samples) -> bool:
    """Whether a row tends to share its stratum with the next, and is nearer to it than to others.

    A table that is only sorted, by class or by some fields, does not count.
    """
    rng, strata = np.random.default_rng(0), samples.labels
    firsts = np.flatnonzero(strata[:-1] == strata[1:])
    by_chance = np.sum((np.bincount(strata) / len(strata)) ** 2)
    if len(firsts) < max(_FEWEST_PAIRS, (len(strata) - 1) * (1 + by_chance) / 2):
        return False
    firsts = rng.permutation(firsts)[:_MOST_PAIRS]
    firsts = firsts[np.argsort(strata[firsts], kind="stable")]
    fields = rng.permutation(samples.codes.shape[1])[:_MOST_FIELDS]
    pairs = samples.codes[np.ix_(np.concatenate([firsts, firsts + 1]), fields)]
    ranks, nexts = np.split(pd.DataFrame(pairs).rank().to_numpy(), 2)
    # Within a stratum the pairs are in random order, so the pair before is an unrelated one.
    steps, leaps = nexts - ranks, nexts - np.roll(ranks, 1, axis=0)
    is_sorted = np.abs(np.sign(steps).sum(axis=0)) > 0.5 * np.count_nonzero(steps, axis=0)
    telling = leaps.any(axis=0) & ~is_sorted
    if not telling.any():
        return False
    nearness = np.abs(steps[:, telling]).mean(axis=0) / np.abs(leaps[:, telling]).mean(axis=0)
    return bool(nearness.mean() < 0.85 - 2 / np.sqrt(len(firsts)))
