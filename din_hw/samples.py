"""Labelled rows in the form that every training method takes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from din_hw.design.layout import Codes, Layout


@dataclass(frozen=True)
class Samples:
    """Input codes, and for each row the index of its class."""

    layout: Layout
    classes: tuple[str, ...]
    codes: Codes
    labels: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, codes=self.codes[rows], labels=self.labels[rows])

    @property
    def class_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.labels, minlength=len(self.classes))
