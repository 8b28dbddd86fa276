"""The report's plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from din_hw.design.cells import Cell, Mixer
from din_hw.design.probabilities import Probabilities
from din_hw.report.figures import ACCENT, GREY, INK, PALETTE, WRONG
from din_hw.stats.information_flow import InformationFlow

MOST_JOINS = 72
MOST_INPUTS = 6

_MOST_LONG_LINES = 6


def joins_shown(flow: InformationFlow) -> dict[int, list[Cell]]:
    """A crowded layer is thinned to cells of evenly spaced rank, its best and worst included."""
    sizes = np.array([len(cells) for cells in flow.joins.values()])
    most = max([2, *(n for n in range(MOST_JOINS) if np.minimum(sizes, n).sum() <= MOST_JOINS)])
    shown = {}
    for layer, cells in flow.joins.items():
        if len(cells) > most:
            ranked = sorted(cells, key=lambda cell: flow.bits[cell.name])
            cells = [ranked[round(rank)] for rank in np.linspace(0, len(cells) - 1, most)]
        shown[layer] = cells
    return shown


def information_flow(figure: Figure, flow: InformationFlow) -> None:
    """The paper's Figure 5, for any design."""
    figure.set_size_inches(11, 4.2)
    axes = figure.subplots()
    shown = joins_shown(flow)
    crowded = sum(map(len, shown.values())) > MOST_JOINS / 2
    size, start, ticks = (4 if crowded else 6), 0.0, []
    for number, cells in enumerate(shown.values()):
        colour = PALETTE[number % len(PALETTE)]
        lines = []
        for x, cell in enumerate(cells):
            inputs = [flow.bits[name] for name in cell.inputs]
            if len(inputs) > MOST_INPUTS:
                inputs = sorted(inputs)[-MOST_INPUTS:]
            offsets = np.linspace(-0.3, 0.3, len(inputs))
            output = (start + x, flow.bits[cell.name])
            lines += [((start + x + dx, y), output) for dx, y in zip(offsets, inputs, strict=True)]
        ends = np.array(lines)
        axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.9, alpha=0.6))
        axes.plot(*ends[:, 0].T, "o", color=colour, markerfacecolor="white", markersize=size)
        axes.plot(*np.unique(ends[:, 1], axis=0).T, "^", color=colour, markersize=size + 1)
        best = ends[:, 1, 1].max()
        if len(shown) <= _MOST_LONG_LINES:
            axes.axhline(best, color=colour, linestyle=":", linewidth=1, zorder=0)
        else:
            axes.hlines(best, start - 1, start + len(cells), colour, ":", linewidth=1)
        ticks.append(start + (len(cells) - 1) / 2)
        start += len(cells) + 1
    start += start / 30  # room for the word "answer"
    axes.plot(start, flow.bits[flow.design.root.name], "*", color=INK, markersize=11)
    axes.axhline(flow.class_bits, color=GREY, linestyle="--", linewidth=1, zorder=0)
    axes.set_xticks([*ticks, start], [*map(str, shown), "answer"])
    axes.set_xlim(-1, start + 1 + start / 50)
    axes.set_ylim(-0.02 * flow.class_bits, 1.05 * flow.class_bits or 1)
    only_mixers = all(isinstance(cell, Mixer) for cells in shown.values() for cell in cells)
    kind = "mixer" if only_mixers else "cell"
    axes.set_xlabel("Layer that the mixers feed" if only_mixers else "Layer")
    axes.set_ylabel("Information about the class (bits)")
    keys: dict[str, dict[str, Any]] = {
        f"input of a {kind}": {"marker": "o", "markerfacecolor": "white", "linestyle": ""},
        "its output": {"marker": "^", "linestyle": ""},
        "the layer's highest output": {"linestyle": ":"},
        "entropy of the class": {"linestyle": "--", "color": GREY},
    }
    handles = [Line2D([], [], **{"color": INK, **style}) for style in keys.values()]
    figure.legend(handles, list(keys), loc="outside upper center", ncols=len(keys))


def rounding(
    figure: Figure,
    reference: Probabilities,
    law: Probabilities,
    frequencies: Sequence[Mapping[str, Any]],
) -> None:
    """Float probabilities against the integer design's exact ones and the RTL's frequencies."""
    figure.set_size_inches(11, 3.8)
    direct, error = figure.subplots(1, 2)
    # One dot stands for all that would lie under it.
    pairs = np.stack([reference.ravel(), (law - reference).ravel()], axis=1)
    spots = np.rint(pairs / [1, np.abs(pairs[:, 1]).max() or 1] * [60, 30])
    x, difference = pairs[np.unique(spots, axis=0, return_index=True)[1]].T
    direct.axline((0, 0), (1, 1), color=GREY, linewidth=1)
    direct.plot(x, x + difference, ".", color=ACCENT, label="exact, from the core's tables")
    if frequencies:
        floats, rates = (np.ravel([row[key] for row in frequencies]) for key in ("float", "rtl"))
        label = f"counted in the RTL, over {frequencies[0]['draws']} draws"
        direct.plot(floats, rates, "o", color=WRONG, markerfacecolor="none", label=label)
    direct.set(xlabel="Float probability of a class", ylabel="Probability in the core")
    direct.legend(loc="upper left")
    error.axhline(0, color=GREY, linewidth=1)
    error.plot(x, difference, ".", color=ACCENT)
    error.set(xlabel="Float probability of a class", ylabel="Exact minus float", xlim=(-0.05, 1.05))


def confidence(figure: Figure, chances: NDArray[np.float64], right: NDArray[np.bool_]) -> None:
    """How sure the float reference is of a hard core's answers, and how often they are right."""
    figure.set_size_inches(11, 3.6)
    counted, reliability = figure.subplots(1, 2)
    bins = np.minimum((chances * 10).astype(int), 9)
    rows, hits, sums = (np.bincount(bins, weights, 10) for weights in (None, right, chances))
    middles = np.arange(10) / 10 + 0.05
    counted.bar(middles, hits, 0.09, color=ACCENT, label="right")
    counted.bar(middles, rows - hits, 0.09, bottom=hits, color=WRONG, label="wrong")
    counted.set(ylabel="Rows", ylim=(0, 1.05 * rows.max()))
    counted.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    counted.legend(loc="upper left")
    used = rows > 0
    reliability.axline((0, 0), (1, 1), color=GREY, linewidth=1)
    sizes = 12 + 120 * np.sqrt(rows[used] / rows.max())
    reliability.scatter(sums[used] / rows[used], hits[used] / rows[used], sizes, color=ACCENT)
    reliability.set(ylabel="Share answered rightly", ylim=(-0.05, 1.05))
    for axes in (counted, reliability):
        axes.set(xlabel="Float probability of the core's answer", xlim=(-0.03, 1.03))


def confusion(figure: Figure, matrix: NDArray[np.intp]) -> None:
    """For more classes than a table can hold."""
    figure.set_size_inches(6, 5)
    axes = figure.subplots()
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.set(xlabel="Index of the answer", ylabel="Index of the true class")
    figure.colorbar(image, label="Share of the class's rows")
