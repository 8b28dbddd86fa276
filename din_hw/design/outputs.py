"""What a design gives beside a class, or in its place: a score, or a value."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from din_hw.base import limits
from din_hw.base.frozen import Frozen


class ScoreOutput(Frozen):
    """The last cell compares a score with a threshold. Class 1 is a score that reaches it."""

    kind: Literal["score"]


class ValueOutput(Frozen):
    """The last cell emits a code, which stands for `bias + scale * code`."""

    kind: Literal["value"]
    width: int = Field(ge=1, le=limits.MAX_OUTPUT_BITS)
    scale: float = Field(gt=0)
    bias: float

    def values(self, codes: NDArray[np.integer]) -> NDArray[np.float64]:
        return self.bias + self.scale * codes.astype(float)


class Output(NamedTuple):
    """A port that shows a cell's symbol. In an answer word it starts at the bit `offset`."""

    kind: str
    cell: str
    offset: int
    width: int

    @property
    def name(self) -> str:
        return f"out_{self.kind}"

    def read(self, words: Any) -> Any:
        """Its symbols, from one answer word or an array of them."""
        return words >> self.offset & 2**self.width - 1
