"""Frames in hardware: the flags, escapes and CRC that `din_hw.link.frames` describes."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from din_hw.link.frames import CRC_BYTES, ESCAPE, ESCAPE_MASK, FLAG
from rtl_gen.cells.logic import flags

Incoming = wiring.Signature({"byte": Out(8), "valid": Out(1), "end": Out(1), "intact": Out(1)})
"""A frame's bytes, its CRC included. Then `end`, and with it `intact` if the CRC is right."""

Outgoing = wiring.Signature({"byte": Out(8), "last": Out(1), "valid": Out(1), "ready": In(1)})
"""A frame's bytes, up to its CRC."""


class Deframer(wiring.Component):
    i: In(stream.Signature(8, always_ready=True))  # type: ignore[valid-type]
    o: Out(Incoming)  # type: ignore[valid-type]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        escaped = Signal()
        byte = self.i.payload
        with m.If(self.i.valid):
            m.d.sync += escaped.eq(byte == ESCAPE)
        m.d.sync += [
            self.o.byte.eq(byte ^ Mux(escaped, ESCAPE_MASK, 0)),
            self.o.valid.eq(self.i.valid & (byte != FLAG) & (byte != ESCAPE)),
            self.o.end.eq(self.i.valid & (byte == FLAG)),
            self.o.intact.eq(crc.match_detected),
        ]
        m.d.comb += [crc.data.eq(self.o.byte), crc.valid.eq(self.o.valid), crc.start.eq(self.o.end)]
        return m


class Framer(wiring.Component):
    """Sends the bytes, their CRC and a closing flag."""

    i: In(Outgoing)  # type: ignore[valid-type]
    o: Out(stream.Signature(8))  # type: ignore[valid-type]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        crc_index = Signal(range(CRC_BYTES))
        in_crc, closing = flags("in_crc", "closing")
        byte = Signal(8)
        loaded, escaping = flags("loaded", "escaping")

        with m.If(loaded):
            with m.If(self.o.ready & escaping):
                m.d.sync += [escaping.eq(0), byte.eq(byte ^ ESCAPE_MASK)]
            with m.Elif(self.o.ready):
                m.d.sync += loaded.eq(0)
        with m.Elif(closing):
            m.d.sync += [byte.eq(FLAG), loaded.eq(1), closing.eq(0)]
            m.d.comb += crc.start.eq(1)
        with m.Elif(in_crc | self.i.valid):
            following = Signal(8)
            m.d.comb += following.eq(Mux(in_crc, crc.crc.word_select(crc_index, 8), self.i.byte))
            m.d.sync += [
                byte.eq(following),
                loaded.eq(1),
                escaping.eq((following == FLAG) | (following == ESCAPE)),
            ]
            with m.If(in_crc):
                m.d.sync += crc_index.eq(crc_index + 1)
                with m.If(crc_index == CRC_BYTES - 1):
                    m.d.sync += [in_crc.eq(0), closing.eq(1)]
            with m.Else():
                m.d.comb += [self.i.ready.eq(1), crc.valid.eq(1)]
                m.d.sync += in_crc.eq(self.i.last)
        m.d.comb += [
            crc.data.eq(self.i.byte),
            self.o.payload.eq(Mux(escaping, ESCAPE, byte)),
            self.o.valid.eq(loaded),
        ]
        return m
