"""What each cell is, in the user's terms, for the comment above its instance."""

from collections.abc import Iterable, Mapping

from din_hw.base.messages import first_few
from din_hw.design.bins import bins_of, condition
from din_hw.design.cells import (
    Adder,
    Argmax,
    Cell,
    Control,
    Distance,
    HardNode,
    Mixer,
    Quantiser,
    RandomNode,
)
from din_hw.design.graph import Design
from din_hw.design.window import Window

_MOST_ROWS = 64


def cell_comments(design: Design) -> dict[str, str]:
    cells = {cell.name: cell for cell in design.cells}
    comments = {name: _describe(design, cell, cells) for name, cell in cells.items()}
    classes = _rows(f'{index} is "{label}"' for index, label in enumerate(design.classes))
    for output in design.outputs:
        meaning = f": {classes}" if output.kind == "class" else ""
        if value := design.value:
            meaning = f", which stands for {value.bias!r} + {value.scale!r} * code"
        comments[output.cell] += f" This is the {output.kind}{meaning}."
    return comments


def window_comment(window: Window) -> str:
    totals = (f'total_{index} is "{name}"' for index, name in enumerate(window.layout.names))
    return f"The features of each {window.length} samples: {_rows(totals)}."


def _describe(design: Design, cell: Cell, cells: Mapping[str, Cell]) -> str:
    inputs = ", ".join(cell.inputs)
    if isinstance(cell, HardNode | RandomNode) and isinstance(cells[inputs], Mixer):
        inputs = f"({', '.join(cells[inputs].inputs)})"
    match cell:
        case Quantiser():
            return _describe_quantiser(design, cell)
        case Control():
            return f"The port {cell.port}, as it was when the sample was taken."
        case Mixer():
            return "Joins its inputs into one row number."
        case HardNode():
            table = "".join(map(str, cell.table)) if cell.n_out <= 2 else ""
            rows = table if 0 < len(table) <= _MOST_ROWS else _rows(map(str, cell.table))
            return f"Table of {inputs}, from row 0: {rows}."
        case RandomNode():
            rows = _rows("/".join(map(str, row)) for row in cell.thresholds)
            return (
                f"Random table of {inputs}. Thresholds out of {2**cell.bits}, from row 0: {rows}."
            )
        case Adder():
            return f"Sum of {inputs}."
        case Distance():
            return f"Distance from ({inputs}) to the prototype ({_rows(map(str, cell.centre))})."
        case Argmax():
            winner = "smallest" if cell.smallest else "largest"
            labels = _rows(map(str, cell.labels))
            return f"Gives {labels} for the {winner} of {inputs}; the first wins a tie."


def _describe_quantiser(design: Design, cell: Quantiser) -> str:
    field = design.layout.fields[cell.field]
    if set(cell.symbols) == {0, 1}:
        return f'Feature "{field.name}": 1 for {condition(field, cell)}.'
    bins = _rows(f"{part.symbols[0]} for {part.text}" for part in bins_of(field, [cell]))
    return f'Feature "{field.name}": {bins}.'


def _rows(texts: Iterable[str]) -> str:
    return first_few(list(texts), _MOST_ROWS)
