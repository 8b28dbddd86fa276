"""The random source: Fibonacci LFSRs on primitive trinomials, leaping once per sample."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from din_hw.base.frozen import Frozen, require

# x^degree + x^tap + 1. Each period, 2^degree - 1, is a Mersenne prime, so any leap is coprime to
# it and an irreducible trinomial is primitive. Taps far from both ends mix the state soonest.
TAPS = {31: (13, 7, 6), 89: (38,), 127: (30, 63, 15)}
WIDEST = max(TAPS)


class Lfsr(Frozen):
    """The bit sequence s[t + degree] = s[t] xor s[t + tap], starting with `seed`'s low bit.

    Sample n sees the state s[n * leap], s[n * leap + 1], ..., and may use its low `leap` bits.
    """

    name: str = Field(pattern=r"^lfsr_[a-z0-9_]{1,40}$")
    degree: int
    tap: int
    leap: int
    seed: str = Field(pattern=r"^[0-9a-f]{1,32}$")
    """Hexadecimal, because many JSON readers round large integers."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.tap in TAPS.get(self.degree, ()), f"{self.name}: unknown polynomial")
        require(1 <= self.leap <= self.degree, f"{self.name}: the leap must be 1 to the degree")
        require(0 < self.start < 2**self.degree, f"{self.name}: the seed is zero or too wide")
        return self

    @property
    def start(self) -> int:
        return int(self.seed, 16)

    def opening_words(self) -> NDArray[np.uint64]:
        """The sequence's first `degree` words of 64 bits.

        Squaring a polynomial over GF(2) six times shows that whole words follow the recurrence
        of single bits, so these words are the state of a generator 64 times as fast.
        """
        bits, known = self.start, self.degree
        stride = self.degree - self.tap
        while known < 64 * self.degree:
            window = bits >> (known - self.degree)
            bits |= ((window ^ (window >> self.tap)) & (2**stride - 1)) << known
            known += stride
        raw = bits.to_bytes(known // 8 + 1, "little")
        return np.frombuffer(raw, dtype="<u8", count=self.degree).copy()


def allot_draws(
    stage: int, draws: int, bits: int, rng: np.random.Generator
) -> Iterator[tuple[Lfsr, int]]:
    """A register and an offset for each of a stage's draws, in as few flip-flops as will do."""
    for number, first in enumerate(range(0, draws, WIDEST // bits)):
        leap = bits * min(WIDEST // bits, draws - first)
        degree = min(degree for degree in TAPS if degree >= leap)
        # Random seeds are dense, and put registers of one polynomial far apart on its cycle.
        seed = (int.from_bytes(rng.bytes(16), "little") | 1) % 2**degree
        register = Lfsr(
            name=f"lfsr_{stage}_{number}",
            degree=degree,
            tap=TAPS[degree][(stage + number) % len(TAPS[degree])],
            leap=leap,
            seed=f"{seed:x}",
        )
        for offset in range(0, leap, bits):
            yield register, offset
