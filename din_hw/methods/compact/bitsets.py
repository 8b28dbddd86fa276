"""Signals as bit sets, 64 rows to a word, and the few operations on them that must be fast."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numpy.typing import NDArray

from din_hw.base.compiled import compiled

Bits = NDArray[np.int64]
"""Signed, because Numba turns a mix of signed and unsigned integers into floats."""
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]

WORD = 64

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel = compiled(**_OPTIONS)
# Functions that only other kernels call need no wrappers, which halves their compile time.
# They are given np.int64(1), not 1, because Numba would compile a copy for each literal.
_INNER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
inner: Any = njit(**_INNER_OPTIONS)
# Callers leave out an intrinsic's first argument, which its type stub does not know.
intrinsic: Any = extending.intrinsic


def words_for(bits: int) -> int:
    return -(-bits // WORD)


def pack(flags: NDArray[np.bool_]) -> Bits:
    """Each line of `flags`, a whole number of words long, as a bit set."""
    return np.packbits(flags, axis=-1, bitorder="little").view(np.int64)


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(types.int64), generate


@intrinsic
def add_where(typing_context: Any, counters: Any, start: Any, word: Any, amount: Any) -> Any:
    """Add `amount` to the flat int16 `counters[start + i]` for each set bit i of `word`.

    Numba cannot vectorise this from a loop; in LLVM it is one masked add on any processor.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, offset, mask, value = arguments
        lanes = ir.VectorType(ir.IntType(16), WORD)
        zeros = ir.Constant(lanes, None)
        data = context.make_array(signature.args[0])(context, builder, array).data
        pointer = builder.bitcast(
            builder.gep(data, [offset], source_etype=lanes.element), lanes.as_pointer()
        )
        first = builder.insert_element(zeros, value, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, zeros, ir.VectorType(ir.IntType(32), WORD)(None))
        chosen = builder.bitcast(mask, ir.VectorType(ir.IntType(1), WORD))
        total = builder.add(
            builder.load(pointer, align=2, typ=lanes), builder.select(chosen, spread, zeros)
        )
        builder.store(total, pointer, align=2)

    return types.void(counters, types.int64, types.int64, types.int16), generate


@inner
def _choose(select: int, low: int, high: int) -> int:
    return low ^ (select & (low ^ high))


@inner
def _two_inputs(table: int, a: int, b: int) -> int:
    low = _choose(a, -(table & 1), -(table >> 1 & 1))
    return _choose(b, low, _choose(a, -(table >> 2 & 1), -(table >> 3 & 1)))


@inner
def _four_inputs(table: int, a: int, b: int, c: int, d: int) -> int:
    low = _choose(c, _two_inputs(table, a, b), _two_inputs(table >> 4, a, b))
    return _choose(
        d, low, _choose(c, _two_inputs(table >> 8, a, b), _two_inputs(table >> 12, a, b))
    )


@inner
def look_up(values: Bits, target: int, table: int, sources: Indices) -> None:
    """Set the signal `target` to a LUT of four or six others, the first the lowest address bit."""
    a, b, c, d = sources[0], sources[1], sources[2], sources[3]
    if len(sources) == 4 or sources[4] == sources[5] == 0:
        for word in range(values.shape[1]):
            w, x, y, z = values[a, word], values[b, word], values[c, word], values[d, word]
            values[target, word] = _four_inputs(table, w, x, y, z)
        return
    e, f = sources[4], sources[5]
    for word in range(values.shape[1]):
        w, x, y, z = values[a, word], values[b, word], values[c, word], values[d, word]
        fifth = values[e, word]
        low = _choose(fifth, _four_inputs(table, w, x, y, z), _four_inputs(table >> 16, w, x, y, z))
        high = _four_inputs(table >> 32, w, x, y, z)
        high = _choose(fifth, high, _four_inputs(table >> 48, w, x, y, z))
        values[target, word] = _choose(values[f, word], low, high)


@kernel
def evaluate(values: Bits, first: int, inputs: Indices, tables: Indices) -> None:
    """Fill the signals from `first` on with the values of LUTs, each after its inputs."""
    for node in range(len(tables)):
        look_up(values, first + node, tables[node], inputs[node])


@kernel
def transpose(source: Bits, target: Bits, first: int, last: int) -> None:
    """Copy the lines of `source` from 64 * `first` up to 64 * `last` to columns of `target`."""
    words = source.shape[1]
    strip = np.empty((WORD, words), np.int64)
    for block in range(first, last):
        for line in range(WORD):
            for word in range(words):
                strip[line, word] = source[block * WORD + line, word]
        # Swap the off-diagonal quarters of ever smaller squares, in all the tiles at once.
        span, mask = 32, 0xFFFFFFFF
        while span:
            for line in range(WORD):
                if not line & span:
                    upper, lower = strip[line], strip[line + span]
                    for word in range(words):
                        moved = ((upper[word] >> span) ^ lower[word]) & mask
                        upper[word] ^= moved << span
                        lower[word] ^= moved
            span >>= 1
            mask ^= mask << span
        for word in range(words):
            for line in range(WORD):
                target[word * WORD + line, block] = strip[line, word]
