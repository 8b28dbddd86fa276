"""The LFSR in hardware."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from din_hw.design.lfsr import Lfsr
from rtl_gen.cells.logic import wire
from rtl_gen.hdl.library import Definition, Library, Ports


def define_lfsr(library: Library, source: Lfsr) -> Definition:
    """`draws` is the state's low `leap` bits. `step` leaps; `load` takes `seed`, and wins."""
    degree, tap, leap = source.degree, source.tap, source.leap

    def body(m: Module, ports: Ports) -> None:
        state = Signal(degree)
        sequence = _continued(m, state, tap, leap)
        with m.If(ports["load"]):
            m.d.sync += state.eq(ports["seed"])
        with m.Elif(ports["step"]):
            m.d.sync += state.eq(sequence[leap:])
        m.d.comb += ports["draws"].eq(state[:leap])

    inputs = {"load": 1, "step": 1, "seed": degree}
    return library.define(f"lfsr_{degree}_{tap}_leap{leap}", inputs, {"draws": leap}, body)


def define_serial_lfsr(library: Library, source: Lfsr, bits: int) -> Definition:
    """The same sequence, a draw of `bits` bits at a time. While `seeding`, `entry` comes in."""

    def body(m: Module, ports: Ports) -> None:
        state = Signal(source.degree)
        feedback = _continued(m, state, source.tap, bits)[source.degree :]
        with m.If(ports["step"]):
            m.d.sync += state.eq(Cat(state[bits:], Mux(ports["seeding"], ports["entry"], feedback)))
        m.d.comb += ports["draws"].eq(state[:bits])

    inputs = {"step": 1, "seeding": 1, "entry": bits}
    return library.define(f"lfsr_{source.degree}_{source.tap}", inputs, {"draws": bits}, body)


def _continued(m: Module, state: Value, tap: int, more: int) -> Value:
    """The state, and above it the sequence's next `more` bits."""
    degree, sequence = len(state), state
    while len(sequence) < degree + more:
        window = sequence[-degree:]
        count = min(degree - tap, degree + more - len(sequence))
        feedback = wire(m, window[:count] ^ window[tap : tap + count], "feedback")
        sequence = Cat(sequence, feedback)
    return sequence
