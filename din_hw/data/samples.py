"""Labelled rows in the form that every training method takes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from din_hw.design.layout import Codes, Layout

_SEARCHED_ROWS = 60_000
_SEARCHED_CELLS = 5_000_000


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

    def thinned(self, rng: np.random.Generator) -> Self:
        """A random share of a big table that is quick to search on. No class is lost."""
        most = min(max(_SEARCHED_CELLS // self.codes.shape[1], 2000), _SEARCHED_ROWS)
        if len(self) <= most:
            return self
        firsts = np.unique(self.labels, return_index=True)[1]
        return self.take(np.union1d(rng.choice(len(self), most, replace=False), firsts))

    @property
    def class_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.labels, minlength=len(self.classes))
