"""Combinational building blocks.

Tables and edges arrive on ports that are tied to constants, and synthesis folds them away.
"""

from collections.abc import Sequence

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from din_hw.design.layout import Layout, bits_for

_LONGEST_RIPPLE = 10  # bits: three LUT4s in a row


def wire(m: Module, value: Value, name: str) -> Value:
    """`value`, under a name in the HDL."""
    signal = Signal(len(value), name=name)
    m.d.comb += signal.eq(value)
    return signal


def flags(*names: str) -> list[Signal]:
    """One-bit signals. Amaranth finds no names for those that one statement assigns together."""
    return [Signal(name=name) for name in names]


def resize(value: Value, width: int) -> Value:
    return Cat(value, Const(0, width))[:width]


def either(words: Sequence[Value]) -> Value:
    """The bitwise OR, as a balanced tree."""
    if len(words) == 1:
        return words[0]
    return either(words[: len(words) // 2]) | either(words[len(words) // 2 :])


def field_code(layout: Layout, index: int, word: Value) -> Value:
    """A field's code in an input word, counted up from its lowest."""
    field, offset = layout.fields[index], layout.offsets[index]
    code = word[offset : offset + field.width]
    return Cat(code[:-1], ~code[-1]) if field.lowest else code


def select(m: Module, choose: Value, if_set: Value, if_clear: Value) -> Value:
    """A multiplexer in gates. Before a flip-flop, Yosys would turn a real one with a constant
    input into a synchronous reset, which costs a LUT and packs badly."""
    mask = wire(m, choose, "choose").replicate(len(if_set))
    return (if_set & mask) | (if_clear & ~mask)


def look_up(m: Module, table: Value, width: int, index: Value, name: str = "rows") -> Value:
    """Row `index` of a table whose row 0 is in the low bits. Rows past the end repeat others."""
    for bit in reversed(range((len(table) // width - 1).bit_length())):
        low, high = table[: width << bit], table[width << bit :]
        choice = (index[bit], high, low[: len(high)])
        chosen = Mux(*choice) if bit else select(m, *choice)
        table = wire(m, Cat(chosen, low[len(high) :]), f"{name}_{2**bit}")
    return table


def edges_reached(m: Module, code: Value, edges: Value) -> Value:
    """Bit k is `code` >= edge k. Gates, since a constant needs fewer LUTs than a carry chain."""
    width = len(code)
    count = len(edges) // width
    pairs = [
        (
            wire(m, code[bit].replicate(count), f"code_bit_{bit}"),
            wire(m, ~edges[bit::width], f"edge_bit_{bit}_clear"),
        )
        for bit in range(width)
    ]
    return _compare(m, pairs, Const(2**count - 1, count), "reached")


def _compare(m: Module, pairs: Sequence[tuple[Value, Value]], if_equal: Value, name: str) -> Value:
    """Code > edge, or `if_equal`. Each pair is a code bit and the inverted edge bits, low first."""
    if len(pairs) > _LONGEST_RIPPLE:
        low, high = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        count = len(if_equal)
        above = _compare(m, high, Const(0, count), "high_above")
        not_below = _compare(m, high, Const(2**count - 1, count), "high_reached")
        return wire(m, above | (not_below & _compare(m, low, if_equal, "low_reached")), name)
    result = if_equal
    for bits, (code, clear) in enumerate(pairs, 1):
        result = (code & clear) | (result & (code | clear))
        result = wire(m, result, name if bits == len(pairs) else f"{name}_in_{bits}_bits")
    return result


def last_reached(reached: Value, table: Value, width: int) -> Value:
    """Row k of `table`, when the low k bits of `reached` are set and the others are clear."""
    planes = (table[bit::width] for bit in range(width))
    return Cat(plane[0] ^ (reached & (plane[:-1] ^ plane[1:])).xor() for plane in planes)


def count_reached(reached: Value) -> Value:
    """k, when the low k bits of `reached` are set and the others are clear."""
    counts = range(len(reached) + 1)
    width = bits_for(len(counts))
    return last_reached(reached, Const(pack(counts, width), len(counts) * width), width)


def pack(values: Sequence[int], width: int) -> int:
    """A table as one constant, row 0 in the low bits."""
    return int("".join(f"{value:0{width}b}" for value in reversed(values)), 2)
