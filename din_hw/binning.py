"""Input quantisers: where a column's bins lie. All of them work on integer codes."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from din_hw.design.cells import Quantiser
from din_hw.design.layout import CategoryField, NumberField
from din_hw.samples import Samples

Integers = NDArray[np.int64]
EdgeRule = Callable[[Integers, Integers, int], Integers]
"""From rising distinct values, their counts and the most bins allowed, to each bin's first code."""


def uniform_edges(values: Integers, counts: Integers, levels: int) -> Integers:
    """Equal widths, but never finer than the grid that the values lie on."""
    pitch = int(np.gcd.reduce(values - values[0]))
    points = int(values[-1] - values[0]) // pitch + 1
    levels = min(levels, points)
    firsts = -(-np.arange(1, levels) * points // levels)
    return values[0] + pitch * firsts - (pitch - 1) // 2


def quantile_edges(values: Integers, counts: Integers, levels: int) -> Integers:
    """Equal numbers of rows. Each bin shares out what is left, so a common value takes only one."""
    if len(values) <= levels:
        return _between(values, np.arange(1, len(values)))
    below = np.concatenate([[0], np.cumsum(counts)])
    cuts = [0]
    for left in range(levels, 1, -1):
        goal = below[cuts[-1]] + (below[-1] - below[cuts[-1]]) / left
        past = int(np.searchsorted(below, goal))
        nearest = past - (goal - below[past - 1] < below[past] - goal)
        cuts.append(min(max(nearest, cuts[-1] + 1), len(values) - left + 1))
    return _between(values, np.array(cuts[1:]))


def lloyd_max_edges(values: Integers, counts: Integers, levels: int) -> Integers:
    """Least squared error: each edge lies halfway between the means of its two bins."""
    below = np.concatenate([[0], np.cumsum(counts)])
    moment = np.concatenate([[0], np.cumsum(values.astype(float) * counts)])
    edges = quantile_edges(values, counts, levels)
    for _ in range(1000):
        bounds = np.unique([0, *np.searchsorted(values, edges), len(values)])
        means = np.diff(moment[bounds]) / np.diff(below[bounds])
        edges, previous = np.floor((means[:-1] + means[1:]) / 2).astype(np.int64) + 1, edges
        if np.array_equal(edges, previous):
            break
    return edges


def _between(values: Integers, cuts: NDArray[np.integer]) -> Integers:
    return (values[cuts - 1] + values[cuts]) // 2 + 1


EDGE_RULES: dict[str, EdgeRule] = {
    "uniform": uniform_edges,
    "quantile": quantile_edges,
    "lloyd-max": lloyd_max_edges,
}


def fit_quantiser(samples: Samples, index: int, rule: EdgeRule, levels: int) -> Quantiser:
    """A symbol for each bin or category of a field, and a last one for "missing" if it has that."""
    field = samples.layout.fields[index]
    if isinstance(field, CategoryField):
        return category_quantiser(field, index)
    column = samples.codes[:, index]
    values, counts = np.unique(column[column <= field.highest_value], return_counts=True)
    edges = rule(values, counts, levels).tolist() if len(values) > 1 else []
    return number_quantiser(field, index, edges)


def number_quantiser(field: NumberField, index: int, edges: Sequence[int]) -> Quantiser:
    edges = [*edges, field.highest] if field.has_missing else edges
    return Quantiser(
        name=f"quantiser_{index}",
        field=index,
        edges=tuple(edges),
        symbols=tuple(range(len(edges) + 1)),
    )


def category_quantiser(field: CategoryField, index: int) -> Quantiser:
    """Codes past the last category count as missing, or else as the field's filler."""
    symbols = list(range(len(field.categories)))
    if len(symbols) <= field.highest:
        symbols.append(len(symbols) if field.has_missing else field.filler)
    return Quantiser(
        name=f"quantiser_{index}",
        field=index,
        edges=tuple(range(1, len(symbols))),
        symbols=tuple(symbols),
    )
