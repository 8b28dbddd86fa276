"""The LFSR in hardware."""

from amaranth.hdl import Cat, Module, Signal, Value

from din_hw.design.lfsr import Lfsr
from rtl_gen.cells.logic import wire
from rtl_gen.hdl.library import Definition, Library, Ports


def define_lfsr(library: Library, source: Lfsr) -> Definition:
    """`draws` is the state's low `leap` bits. `step` leaps; `load` takes `seed`, and wins."""
    degree, tap, leap = source.degree, source.tap, source.leap

    def body(m: Module, ports: Ports) -> None:
        state = Signal(degree)
        sequence: Value = state
        while len(sequence) < degree + leap:
            window = sequence[-degree:]
            count = min(degree - tap, degree + leap - len(sequence))
            feedback = wire(m, window[:count] ^ window[tap : tap + count], "feedback")
            sequence = Cat(sequence, feedback)
        with m.If(ports["load"]):
            m.d.sync += state.eq(ports["seed"])
        with m.Elif(ports["step"]):
            m.d.sync += state.eq(sequence[leap:])
        m.d.comb += ports["draws"].eq(state[:leap])

    inputs = {"load": 1, "step": 1, "seed": degree}
    return library.define(f"lfsr_{degree}_{tap}_leap{leap}", inputs, {"draws": leap}, body)
