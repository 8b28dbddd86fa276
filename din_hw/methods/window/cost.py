"""About how many iCE40 logic cells a front end takes. Synthesis has the last word."""

from collections.abc import Sequence

from din_hw.design.layout import Layout, bits_for
from din_hw.design.window import Level, WindowFeature, deepest_lags

_CONTROL_CELLS = 9  # beside the bits of the sample counter
_SUBTRACTER_CELLS = (0.5, 2, 6, 16, 22, 28, 34)  # by the bits of a level


def estimated_cells(channels: Layout, length: int, features: Sequence[WindowFeature]) -> float:
    lags = deepest_lags(features)
    levels = sum(_test_cells(channels, level) + level.bits * lag for level, lag in lags.items())
    totals = sum(_total_cells(feature, length) for feature in features)
    return bits_for(length) + _CONTROL_CELLS + levels + totals


def _test_cells(channels: Layout, level: Level) -> int:
    """The LUTs that find a level. Its register shares their cells."""
    field = channels.fields[level.channel]

    def comparison(edge: int) -> int:
        offset = edge - field.lowest
        deciding_bits = field.width + 1 - (offset & -offset).bit_length()
        return max(1, -(-(deciding_bits - 1) // 3))

    if level.bits == 1:
        return comparison(level.threshold)
    below, top = level.edges[0] - level.edges.step, level.edges[-1] + level.edges.step
    ends = (comparison(end) for end in (below, top) if field.lowest < end <= field.highest)
    return level.bits + sum(ends)


def _total_cells(feature: WindowFeature, length: int) -> float:
    if feature.statistic == "peak":
        return 2 * feature.total_bits
    stop = -(-(feature.width + 1) // 3) if feature.saturates(length) else 0
    subtracter = _SUBTRACTER_CELLS[feature.level.bits - 1] if feature.lag else 0
    return feature.total_bits + 1 + stop + subtracter
