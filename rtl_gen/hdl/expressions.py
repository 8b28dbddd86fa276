"""The combinational cells of Amaranth's netlist, as expressions.

A net is one bit: a constant, a bit of a signal ("late", in Amaranth's words) or a cell's output.
Only the bits that are asked for are built, so a sum is no wider than its reader.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from operator import and_, or_, xor

from amaranth.hdl import _nir as nir

from rtl_gen.hdl.netlist import COMPARISONS, Bits, Constant, Expression, Operation

Nets = Sequence[nir.Net]

TRUE: Expression = Constant(1, 1)
FALSE: Expression = Constant(0, 1)

_GATES = {"&": and_, "|": or_, "^": xor}
_REDUCTIONS = {"b": "any", "r|": "any", "r&": "all", "r^": "parity"}


def invert(value: Expression) -> Expression:
    if isinstance(value, Constant):
        return Constant(value.value ^ 2**value.width - 1, value.width)
    return Operation("~", [value], value.width)


def gate(operator: str, a: Expression, b: Expression) -> Expression:
    if isinstance(a, Constant) and isinstance(b, Constant):
        return Constant(_GATES[operator](a.value, b.value), a.width)
    neutral = Constant(2**a.width - 1 if operator == "&" else 0, a.width)
    if neutral in (a, b):
        return b if a == neutral else a
    return Operation(operator, [a, b], a.width)


def all_of(conditions: Sequence[Expression]) -> Expression:
    return reduce(lambda a, b: gate("&", a, b), conditions, TRUE)


def compare(relation: str, a: Expression, b: Expression) -> Expression:
    if isinstance(a, Constant) and isinstance(b, Constant):
        return Constant(int(COMPARISONS[relation](a.value, b.value)), 1)
    return Operation(relation, [a, b], 1)


def mux(choice: Expression, if_set: Expression, if_clear: Expression) -> Expression:
    if isinstance(choice, Constant):
        return if_set if choice.value else if_clear
    return Operation("mux", [choice, if_set, if_clear], if_set.width)


def join(parts: Sequence[Expression]) -> Expression:
    """The first part gives the lowest bits."""
    if len(parts) == 1:
        return parts[0]
    return Operation("cat", list(reversed(parts)), sum(part.width for part in parts))


class Expressions:
    def __init__(self, netlist: nir.Netlist, locate: Callable[[nir.Net], Bits | nir.Net]) -> None:
        """`locate` gives a net's bit in a wire, or else the constant or logic that drives it."""
        self._cells, self._locate = netlist.cells, locate
        self._built: dict[tuple[nir.Net, int], Expression] = {}

    def of(self, nets: Nets) -> Expression:
        return join(list(self._runs([self._locate(net) for net in nets])))

    def branches(self, condition: nir.Net) -> list[tuple[list[Expression], int]]:
        """The way to a statement: each enclosing choice's conditions, and which one is taken."""
        if condition.is_const:
            return []
        choice = self._cells[condition.cell]
        conditions = [self.of([net]) for net in choice.inputs]
        return [*self.branches(choice.en), (conditions, condition.bit)]

    def _runs(self, places: Sequence[Bits | nir.Net]) -> Iterator[Expression]:
        start = 0
        while start < len(places):
            first, stop = places[start], start + 1
            is_repeated = stop < len(places) and places[stop] == first
            while stop < len(places) and _continues(places[stop - 1], places[stop], is_repeated):
                stop += 1
            width = stop - start
            if isinstance(first, nir.Net) and first.is_const:
                digits = "".join("01"[net == 1] for net in reversed(places[start:stop]))
                yield Constant(int(digits, 2), width)
            elif is_repeated:
                yield Operation("repeat", [self._span(first, 1)], width)
            else:
                yield self._span(first, width)
            start = stop

    def _span(self, first: Bits | nir.Net, width: int) -> Expression:
        if isinstance(first, Bits):
            return Bits(first.wire, first.low, width)
        if (first, width) not in self._built:
            self._built[first, width] = self._build(first, width)
        return self._built[first, width]

    def _build(self, first: nir.Net, width: int) -> Expression:
        cell, low, high = self._cells[first.cell], first.bit, first.bit + width
        match cell:
            case nir.Operator(operator="+" | "-") if low:
                return Operation("top", [self._span(nir.Net(first - low), high)], width)
            case nir.Operator():
                return self._operator(cell.operator, cell.inputs, slice(low, high))
            case nir.Matches():
                tests = (self._matches(cell.value, pattern) for pattern in cell.patterns)
                return reduce(lambda a, b: gate("|", a, b), tests, FALSE)
            case nir.PriorityMatch():
                *earlier, own = (self.of([net]) for net in cell.inputs[:high])
                return all_of([self.of([cell.en]), *map(invert, earlier), own])
            case nir.AssignmentList():
                ends = {end for a in cell.assignments for end in (a.start, a.start + len(a.value))}
                cuts = sorted({low, high} | {end for end in ends if low < end < high})
                return join([self._assigned(cell, *span) for span in pairwise(cuts)])
            case nir.Part():
                fill = cell.value[-1] if cell.value_signed else nir.Net.from_const(0)
                return self._window(cell.value, fill, range(low, high), cell.offset, cell.stride)
        raise NotImplementedError(f"the HDL writers do not know {cell!r}")

    def _operator(self, operator: str, inputs: Sequence[Nets], span: slice) -> Expression:
        if operator == "m":
            return mux(self.of(inputs[0]), self.of(inputs[1][span]), self.of(inputs[2][span]))
        if operator in ("<<", "u>>", "s>>"):
            value, amount = inputs
            fill = value[-1] if operator == "s>>" else nir.Net.from_const(0)
            stride = -1 if operator == "<<" else 1
            return self._window(value, fill, range(span.start, span.stop), amount, stride)
        if operator in _REDUCTIONS:
            if len(inputs[0]) > 1:
                return Operation(_REDUCTIONS[operator], [self.of(inputs[0])], 1)
            return self.of(inputs[0]) if inputs[0] else Constant(int(operator == "r&"), 1)
        if (relation := operator.lstrip("us")) in COMPARISONS:
            if not inputs[0]:
                return Constant(int(COMPARISONS[relation](0, 0)), 1)
            sides = [self._rank(nets, is_signed=operator[0] == "s") for nets in inputs]
            return compare(relation, *sides)
        operands = [self.of(nets[span]) for nets in inputs]
        width = operands[0].width
        if operator == "~":
            return invert(*operands)
        if operator in _GATES:
            return gate(operator, *operands)
        if operator in ("+", "-"):
            a, b = [Constant(0, width), *operands][-2:]  # a negation has one operand
            return gate("^", a, b) if width == 1 else Operation(operator, [a, b], width)
        raise NotImplementedError(f"the HDL writers do not know the operator {operator}")

    def _rank(self, nets: Nets, is_signed: bool) -> Expression:
        """With its sign bit inverted, a signed number sorts as an unsigned one does."""
        if not is_signed:
            return self.of(nets)
        sign = invert(self.of(nets[-1:]))
        return join([self.of(nets[:-1]), sign]) if len(nets) > 1 else sign

    def _matches(self, nets: Nets, pattern: str) -> Expression:
        tested = [net for net, digit in zip(nets, reversed(pattern), strict=True) if digit != "-"]
        if not tested:
            return TRUE
        value, wanted = self.of(tested), int(pattern.replace("-", ""), 2)
        if len(tested) == 1:
            return value if wanted else invert(value)
        return compare("==", value, Constant(wanted, len(tested)))

    def _assigned(self, cell: nir.AssignmentList, low: int, high: int) -> Expression:
        value = self.of(cell.default[low:high])
        for step in cell.assignments:
            if step.start <= low < step.start + len(step.value):
                given = self.of(step.value[low - step.start : high - step.start])
                value = mux(self.of([step.cond]), given, value)
        return value

    def _window(
        self, value: Nets, fill: nir.Net, bits: range, offset: Nets, stride: int
    ) -> Expression:
        """`bits` of `value`, moved by `offset` strides: a tree of multiplexers."""
        is_outside = bits.start >= len(value) if stride > 0 else bits.stop <= 0
        if not offset or is_outside:
            return self.of([value[bit] if 0 <= bit < len(value) else fill for bit in bits])
        *lower, top = offset
        step = stride << len(lower)
        moved = range(bits.start + step, bits.stop + step)
        halves = (self._window(value, fill, half, lower, stride) for half in (moved, bits))
        return mux(self.of([top]), *halves)


def _continues(last: Bits | nir.Net, following: Bits | nir.Net, is_repeated: bool) -> bool:
    if isinstance(last, Bits):
        is_same_wire = isinstance(following, Bits) and following.wire is last.wire
        return is_same_wire and following.low == last.low + (not is_repeated)
    if isinstance(following, Bits) or last.is_const or following.is_const:
        return not isinstance(following, Bits) and last.is_const and following.is_const
    return bool(following == last + (not is_repeated) and following.cell == last.cell)
