"""The inner loops of prototype training. The tests hold a plain twin of each.

Points and centres are rows of symbols, and `ordered` and `mismatch` are as in `Distance`.
"""

import numpy as np
from numpy.typing import NDArray

from din_hw.base.compiled import compiled

Points = NDArray[np.int16]
Indices = NDArray[np.intp]

_FAR = 2**30
_WINDOW = 0.08  # of the relative margin: rows further from the border than this count for little
_VOTE = 0.25  # a category's vote, beside a step along a line


@compiled(inline="always")
def _distance(a: Points, b: Points, ordered: Points, mismatch: Points) -> int:
    total = np.int32(0)
    for axis in range(len(a)):
        low, high = min(a[axis], b[axis]), max(a[axis], b[axis])
        apart = mismatch[axis] if low != high else np.int16(0)
        total = np.int32(total + (np.int16(high - low) if high < ordered[axis] else apart))
    return int(total)


@compiled()
def nearest_two(
    points: Points, centres: Points, ordered: Points, mismatch: Points
) -> tuple[Indices, Indices, Indices]:
    """Each point's nearest centre, its next nearest, and its distance to the nearest."""
    first, second = np.zeros(len(points), np.intp), np.zeros(len(points), np.intp)
    distances = np.empty(len(points), np.intp)
    for row in range(len(points)):
        best, next_best = _FAR, _FAR
        for index in range(len(centres)):
            distance = _distance(points[row], centres[index], ordered, mismatch)
            if distance < best:
                second[row], next_best = first[row], best
                first[row], best = index, distance
            elif distance < next_best:
                second[row], next_best = index, distance
        distances[row] = best
    return first, second, distances


@compiled()
def middles(
    points: Points,
    groups: Indices,
    centres: Points,
    sizes: Indices,
    ordered: Points,
    mismatch: Points,
) -> Points:
    """For each group, the centre with the least summed distance: medians, and modes."""
    moved = centres.copy()
    for axis in range(len(sizes)):
        counts = np.zeros((len(centres), sizes[axis]), np.intp)
        for row in range(len(points)):
            counts[groups[row], points[row, axis]] += 1
        line = ordered[axis]
        for group in range(len(centres)):
            total, on_line, least = counts[group].sum(), counts[group, :line].sum(), _FAR
            for symbol in range(sizes[axis] if total else 0):
                alike = on_line if symbol < line else counts[group, symbol]
                cost = mismatch[axis] * (total - alike)
                for other in range(line if symbol < line else 0):
                    cost += counts[group, other] * abs(other - symbol)
                if cost < least:
                    moved[group, axis], least = symbol, cost
    return moved


@compiled()
def refine(
    points: Points,
    labels: Indices,
    visits: Indices,
    centres: Points,
    classes: Indices,
    sizes: Indices,
    ordered: Points,
    mismatch: Points,
    rate: float,
) -> Points:
    """Generalised LVQ (Sato and Yamada), for the rows `visits` in turn, as `rate` falls to zero.

    A row near the border pulls the nearest centre of its class, and pushes the nearest other one.
    Steps add up in floats, but distances are those of the rounded centres, as in the core.
    Symbols off the line collect votes, and the whole line counts as symbol 0 in that vote.
    """
    centres = centres.copy()
    starts = np.cumsum(sizes) - sizes
    places = np.empty(centres.shape)
    votes = np.zeros((len(centres), sizes.sum()))
    for index in range(len(centres)):
        for axis in range(len(sizes)):
            symbol, line = centres[index, axis], ordered[axis]
            places[index, axis] = symbol if symbol < line else line // 2
            votes[index, starts[axis] + (symbol if symbol >= line else 0)] = 1.0
    for time, row in enumerate(visits):
        right, wrong, to_right, to_wrong = 0, 0, _FAR, _FAR
        for index in range(len(centres)):
            distance = _distance(points[row], centres[index], ordered, mismatch)
            if classes[index] == labels[row]:
                if distance < to_right:
                    right, to_right = index, distance
            elif distance < to_wrong:
                wrong, to_wrong = index, distance
        margin = (to_right - to_wrong) / (to_right + to_wrong + 1) / _WINDOW
        if abs(margin) > 5:
            continue
        pull = rate * (1 - time / len(visits)) / np.cosh(margin / 2) ** 2
        pull *= 2 / (to_right + to_wrong + 2)
        for index, step in ((right, pull * (to_wrong + 1)), (wrong, -pull * (to_right + 1))):
            for axis in range(len(sizes)):
                symbol, line, centre = points[row, axis], ordered[axis], centres[index, axis]
                if symbol < line:
                    place = places[index, axis]
                    place += step * min(max(symbol - place, -1.0), 1.0)
                    places[index, axis] = min(max(place, 0.0), line - 1.0)
                leader = centre if centre >= line else 0
                if sizes[axis] > line:
                    start, choice = starts[axis], symbol if symbol >= line else 0
                    vote = min(max(votes[index, start + choice] + _VOTE * step, 0.0), 2.0)
                    votes[index, start + choice] = vote
                    if vote > votes[index, start + leader]:
                        leader = choice
                    elif choice == leader and step < 0:
                        for other in range(line, sizes[axis]):
                            if votes[index, start + other] > votes[index, start + leader]:
                                leader = other
                        if votes[index, start] > votes[index, start + leader]:
                            leader = 0
                centres[index, axis] = leader if leader >= line else int(places[index, axis] + 0.5)
    return centres
