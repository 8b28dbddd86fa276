"""Where each cell stands in a drawing that runs from the features to the answer."""

import heapq
import itertools
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression

from din_hw.design.cells import Cell, Mixer
from din_hw.report.graph import Graph, heading, letters

MOST_ROWS, MOST_COLUMNS, MOST_SHARED_WIRES = 64, 12, 40
"""A network within these is drawn whole."""
PART_ROWS, PART_DEPTH, PART_FAN_IN = 32, 7, 12
"""The shape of the tree that is drawn of a larger one."""

_WIDTH, _ROW, _TOP, _RIGHT = 1040, 21, 42, 30
_LETTER, _LEAST_PITCH = 7.2, 72


@dataclass(eq=False)
class Box:
    cell: Cell
    sources: list[Self] = field(default_factory=list)
    label: str = ""
    mixes: bool = False
    has_hidden_inputs: bool = False
    x: int = 0
    y: int = 0


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    pitch: int
    """From one column to the next."""
    headings: dict[str, int]
    boxes: list[Box]
    """The answer first, so that each box is painted over the wires that leave it."""
    is_whole: bool


def draw(graph: Graph) -> Drawing:
    is_whole = _is_readable(graph)
    columns = _columns(_whole(graph) if is_whole else _top(graph))
    rows = max(map(len, columns))
    for box in columns[0]:
        box.label = graph.title(box.cell.name)
    left = 36 + round(_LETTER * max(letters(box.label) for box in columns[0]))
    gaps = max(len(columns) - 1, 1)
    pitch = max((_WIDTH - left - _RIGHT) // gaps, _LEAST_PITCH)
    levels = _levels(columns, rows)
    for column, boxes in enumerate(columns):
        for box in boxes:
            box.x, box.y = left + pitch * column, _TOP + round(_ROW * levels[box])
            box.mixes = any(isinstance(graph.cells[name], Mixer) for name in box.cell.inputs)
            box.has_hidden_inputs = len(box.sources) < len(graph.sources[box.cell.name])
    headings = {heading(-1): left}
    if is_whole:
        headings |= {heading(n - 1): left + pitch * n for n in range(1, len(columns) - 1)}
    return Drawing(
        width=left + pitch * gaps + _RIGHT,
        height=_TOP + _ROW * rows,
        pitch=pitch,
        headings=headings | {"Answer": columns[-1][0].x} if columns[1:] else headings,
        boxes=[box for boxes in reversed(columns) for box in boxes],
        is_whole=is_whole,
    )


def _is_readable(graph: Graph) -> bool:
    """Shared wires tangle, unless one layer lies between features and answer, as prototypes do."""
    sizes = [len(cells) for cells in graph.layers.values()]
    shared = sum(map(len, graph.sources.values())) - (len(graph.sources) - 1)
    is_untangled = shared <= MOST_SHARED_WIRES or len(sizes) <= 3
    return max(sizes) <= MOST_ROWS and len(sizes) <= MOST_COLUMNS and is_untangled


def _whole(graph: Graph) -> Box:
    boxes: dict[str, Box] = {}
    for name, sources in graph.sources.items():
        boxes[name] = Box(graph.cells[name], [boxes[source] for source in sources])
    return boxes[graph.root]


def _top(graph: Graph) -> Box:
    """The cells nearest the answer as a tree, each followed by its best input down to a feature.

    A cell that several others read is drawn once for each, so that no wires cross.
    """
    steps: dict[str, int] = {}  # the fewest down to a feature
    for name, sources in graph.sources.items():
        steps[name] = 1 + min((steps[source] for source in sources), default=-1)
    offers: list[tuple[int, float, int, str, Box]] = []
    order = itertools.count()

    def follow(name: str, depth: int) -> Box:
        box = Box(graph.cells[name])
        ranked = sorted(
            graph.sources[name],
            key=lambda s: (max(depth + steps[s], PART_DEPTH - 1), graph.rank(s)),
        )
        for source in ranked[1:PART_FAN_IN]:
            heapq.heappush(offers, (depth + 1, graph.rank(source), next(order), source, box))
        box.sources = [follow(best, depth + 1) for best in ranked[:1]]
        return box

    root = follow(graph.root, 0)
    for _ in range(PART_ROWS - 1):
        if offers:
            depth, _, _, name, reader = heapq.heappop(offers)
            reader.sources.append(follow(name, depth))
    return root


def _columns(root: Box) -> list[list[Box]]:
    """Each box one column right of its sources, in the order that leaves a tree uncrossed."""
    numbers: dict[Box, int] = {}

    def visit(box: Box) -> int:
        if box not in numbers:
            numbers[box] = 1 + max(map(visit, box.sources), default=-1)
        return numbers[box]

    return [[box for box in numbers if numbers[box] == n] for n in range(visit(root) + 1)]


def _levels(columns: list[list[Box]], rows: int) -> dict[Box, float]:
    """Each box as near the middle of its sources as it can be without touching its neighbours."""
    leaves = columns[0]
    levels = {box: (index + 0.5) * rows / len(leaves) - 0.5 for index, box in enumerate(leaves)}
    for boxes in columns[1:]:
        wanted = {box: float(np.mean([levels[source] for source in box.sources])) for box in boxes}
        boxes = sorted(boxes, key=wanted.__getitem__)
        steps = np.arange(len(boxes))
        slack = isotonic_regression([wanted[box] for box in boxes] - steps).x
        placed = steps + slack.clip(0, rows - len(boxes))
        levels |= dict(zip(boxes, placed.tolist(), strict=True))
    return levels
