"""A UART with eight data bits, no parity and one stop bit. A bit lasts `divisor` clocks."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from din_hw.link.frames import BITS_PER_BYTE
from rtl_gen.cells.logic import flags


class Receiver(wiring.Component):
    """Samples `line` in the middle of each bit. A byte without its stop bit is dropped."""

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"line": In(1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level, earlier = flags("level", "earlier")
        m.submodules.synchroniser = FFSynchronizer(self.line, level, init=1)
        timer = Signal(range(self.divisor))
        bits_left = Signal(range(BITS_PER_BYTE + 1))
        m.d.sync += [earlier.eq(level), self.o.valid.eq(0)]
        with m.If(bits_left == 0):
            with m.If(earlier & ~level):
                m.d.sync += [bits_left.eq(BITS_PER_BYTE), timer.eq(self.divisor // 2 - 1)]
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += [bits_left.eq(bits_left - 1), timer.eq(self.divisor - 1)]
            with m.If((bits_left == BITS_PER_BYTE) & level):
                m.d.sync += bits_left.eq(0)  # a glitch, not a start bit
            with m.Elif(bits_left == 1):
                m.d.sync += self.o.valid.eq(level)
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], level))
        return m


class Transmitter(wiring.Component):
    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "line": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        waiting = Signal(8)
        timer = Signal(range(self.divisor))
        bits_left = Signal(range(BITS_PER_BYTE))
        with m.If(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(bits_left != 0):
            m.d.sync += [
                Cat(self.line, waiting).eq(Cat(waiting, 1)),
                bits_left.eq(bits_left - 1),
                timer.eq(self.divisor - 1),
            ]
        with m.Else():
            m.d.comb += self.i.ready.eq(1)
            with m.If(self.i.valid):
                m.d.sync += [
                    Cat(self.line, waiting).eq(Cat(0, self.i.payload)),
                    bits_left.eq(BITS_PER_BYTE - 1),
                    timer.eq(self.divisor - 1),
                ]
        return m
