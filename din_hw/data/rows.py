"""Rows for a trained model, in whichever form a Python caller has them."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from din_hw.base.errors import InputError
from din_hw.data import spelling
from din_hw.data.dataframes import encode_frame
from din_hw.data.load import load_rows
from din_hw.data.options import ReadOptions
from din_hw.design.graph import Design
from din_hw.design.layout import Codes


def encode_rows(
    design: Design, target: str, data: Any, labels: Any = None, *, scored: bool = True
) -> tuple[Codes, NDArray[np.intp] | None]:
    """Codes and class indices from a file, a data frame, or an array in the fields' order."""
    layout = design.layout
    if isinstance(data, str | PathLike):
        rows = load_rows(
            Path(data),
            ReadOptions(),
            layout,
            design.classes,
            target,
            labels="optional" if scored else "ignore",
        )
        codes, found = rows.codes, rows.labels
    else:
        frame, found = pd.DataFrame(data), None
        if not any(isinstance(name, str) for name in frame.columns):
            if frame.shape[1] != len(layout.fields):
                raise InputError(f"expected {len(layout.fields)} columns, got {frame.shape[1]}")
            frame = frame.set_axis(layout.names, axis=1)
        if scored and labels is None and target in frame.columns:
            labels = frame[target]
        codes = encode_frame(layout, frame)
    return codes, found if labels is None else _class_indices(labels, design.classes, len(codes))


def _class_indices(labels: Any, classes: tuple[str, ...], count: int) -> NDArray[np.intp]:
    rows, distinct = pd.factorize(np.asarray(labels).ravel())
    if len(rows) != count:
        raise InputError(f"there are {count} rows but {len(rows)} labels")
    texts = [spelling.spell(label) for label in distinct]
    indices = spelling.positions(texts, classes)
    if -1 in indices:
        raise InputError(f"the label {texts[indices.index(-1)]!r} is none of the model's classes")
    return np.array([*indices, -1])[rows]
