"""Which values a quantiser tells apart, in the units of the user's file."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context
from itertools import groupby, pairwise

from din_hw.base.messages import first_few
from din_hw.design.cells import Quantiser
from din_hw.design.graph import Design
from din_hw.design.layout import CategoryField, InputField, NumberField

MISSING = "(missing)"

_EXACT = Context(prec=50)  # a 32-bit code with 32 bits after the point
_MOST_CATEGORIES = 24


@dataclass(frozen=True)
class Bin:
    """Values that no quantiser tells apart. The missing code always has a bin to itself."""

    text: str
    spans: list[range]
    symbols: tuple[int, ...]
    """What each quantiser emits."""


def bins_of(field: InputField, quantisers: Sequence[Quantiser]) -> list[Bin]:
    def symbols(code: int) -> tuple[int, ...]:
        return tuple(cell.symbols[bisect_right(cell.edges, code)] for cell in quantisers)

    bins = []
    if isinstance(field, CategoryField):
        groups: dict[tuple[int, ...], list[int]] = {}
        for code in range(len(field.categories)):
            groups.setdefault(symbols(code), []).append(code)
        for shared, codes in groups.items():
            text = first_few([field.categories[code] for code in codes], _MOST_CATEGORIES)
            bins.append(Bin(text, [range(code, code + 1) for code in codes], shared))
    else:
        edges = {edge for cell in quantisers for edge in cell.edges}
        cuts = sorted({field.lowest, *edges, field.highest_value + 1})
        for shared, run in groupby(pairwise(cuts), key=lambda ends: symbols(ends[0])):
            pieces = list(run)
            span = range(pieces[0][0], pieces[-1][1])
            bins.append(Bin(span_text(field, span), [span], shared))
    if (code := field.highest) == field.missing_code:
        bins.append(Bin(MISSING, [range(code, code + 1)], symbols(code)))
    return bins


def meanings(field: InputField, cell: Quantiser) -> dict[int, str]:
    """The values behind each symbol that a data file can produce."""
    texts: dict[int, list[str]] = {}
    for part in bins_of(field, [cell]):
        texts.setdefault(part.symbols[0], []).append(part.text)
    return {symbol: " or ".join(parts) for symbol, parts in texts.items()}


def condition(field: InputField, test: Quantiser) -> str:
    """When a quantiser of one bit emits 1."""
    if isinstance(field, NumberField) and len(test.edges) > 3:
        step = test.edges[0] - field.lowest
        steps = range(field.lowest + step, field.highest + 1, step)
        is_even = len(steps) == len(test.edges) and tuple(steps) == test.edges
        if is_even and step.bit_count() == 1 and all(a != b for a, b in pairwise(test.symbols)):
            return f"bit {step.bit_length() - 1}" + " is 0" * test.symbols[0]
    return meanings(field, test).get(1, "never")


def number_text(field: NumberField, code: int) -> str:
    """The value that `code` stands for, without any rounding."""
    value = _EXACT.multiply(code + field.origin, _EXACT.power(field.radix, -field.exponent))
    if field.radix == 2 or field.exponent < 0:
        value = value.normalize(_EXACT)
    return f"{value:f}" if -7 < value.adjusted() < 12 or field.origin else f"{value:e}"


def span_text(field: NumberField, span: range) -> str:
    first, last = number_text(field, span[0]), number_text(field, span[-1])
    # Values past a field's ends saturate, so the outer bins are open.
    if span[0] == field.lowest:
        return "any number" if span[-1] == field.highest_value else f"≤ {last}"
    if span[-1] == field.highest_value:
        return f"≥ {first}"
    return first if len(span) == 1 else f"{first} to {last}"


def used_levels(design: Design) -> dict[str, int]:
    """How many bins each numeric column has, besides the one for "missing"."""
    pairs = ((design.layout.fields[cell.field], cell) for cell in design.quantisers)
    levels: dict[str, int] = {}
    for field, cell in pairs:
        if isinstance(field, NumberField):
            count = len(cell.symbols) - field.has_missing
            levels[field.name] = max(count, levels.get(field.name, 0))
    return levels
