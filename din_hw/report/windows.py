"""A few windows of each class, drawn with the thresholds that the front end compares them with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from din_hw.data.samples import Samples
from din_hw.design.bins import number_text
from din_hw.design.layout import Codes
from din_hw.design.window import Window

WIDTH, HEIGHT = 320, 110
MOST_CLASSES, MOST_CHANNELS = 16, 6

_WINDOWS = 3  # of each class
_TAIL = 0.001  # of the samples, which may leave the plot


@dataclass(frozen=True)
class ChannelView:
    """Places are in a plot of `WIDTH` by `HEIGHT`, whose scale all classes share."""

    name: str
    span: str
    thresholds: dict[str, int]
    """The height of each, by its value."""
    bands: list[tuple[int, int]]
    """The top and the bottom of each level of several bits."""
    traces: list[list[str]]
    """By class, the points of each window's line."""


def channel_views(window: Window, samples: Samples) -> list[ChannelView]:
    """Of the channels that the core reads."""
    members = (np.flatnonzero(samples.labels == label) for label in range(len(samples.classes)))
    shown = [
        rows[(2 * np.arange(_WINDOWS) + 1) * len(rows) // (2 * _WINDOWS)] if len(rows) else rows
        for rows in members
    ][:MOST_CLASSES]
    channels = sorted({feature.level.channel for feature in window.features})[:MOST_CHANNELS]
    return [_view(window, c, [samples.codes[rows, :, c] for rows in shown]) for c in channels]


def _view(window: Window, channel: int, by_class: list[Codes]) -> ChannelView:
    levels = [feature.level for feature in window.features if feature.level.channel == channel]
    field = window.channel(levels[0])
    ends = np.quantile(np.concatenate(by_class), [_TAIL, 1 - _TAIL], method="nearest").tolist()
    ends += [edge for level in levels for edge in level.edges]
    low, high = min(ends) - 1, max(ends) + 1

    def heights(codes: Codes | int) -> NDArray[np.int64]:
        return np.rint(np.interp(codes, [low, high], [HEIGHT - 5, 5])).astype(np.int64)

    def trace(codes: Codes) -> str:
        # Where several samples share a column, the line passes through their least and greatest.
        firsts = np.unique(np.arange(WIDTH) * len(codes) // WIDTH)
        extremes = (heights(pick.reduceat(codes, firsts)) for pick in (np.minimum, np.maximum))
        columns = zip(firsts * WIDTH // (len(codes) - 1), *extremes, strict=True)
        return " ".join(f"{x},{y}" for x, *pair in columns for y in dict.fromkeys(pair))

    tests = sorted({level.threshold for level in levels if level.bits == 1})
    return ChannelView(
        field.name,
        f"{number_text(field, low)} to {number_text(field, high)}",
        {number_text(field, edge): int(heights(edge)) for edge in tests},
        [(int(heights(v.edges[-1])), int(heights(v.edges[0]))) for v in levels if v.bits > 1],
        [[trace(codes) for codes in windows] for windows in by_class],
    )
