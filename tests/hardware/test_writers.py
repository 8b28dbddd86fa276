"""Both writers against Amaranth's own, on more of its language than the cells use."""

import re

import pytest
from amaranth.back import rtlil
from amaranth.hdl import Cat, ClockDomain, Const, Module, Mux, Signal, signed
from amaranth.lib.memory import Memory
from equivalence import agree_at_first, through_ghdl

from rtl_gen.hdl.library import Library
from rtl_gen.tools.yowasp import run_yowasp

INPUTS = {"a": 8, "b": 3, "go": 1}
WIDTH = 160


def operators(m, ports):
    a, b, go = (ports[name] for name in INPUTS)
    x, y = a.as_signed(), b.as_signed()
    values = [a + b, a - b, x - y, -x, abs(x), (a + b)[3:], x < y, x >= b, a > b, a != 7, go + go]
    values += [a >> b, x >> b, x >> 2, (a << b)[2:9], a.bit_select(b, 2), a.word_select(b, 3)]
    values += [a.xor(), a.all(), b.any(), a.matches("1--0----"), Mux(go, x, y), Const(2) < 3]
    values += [Const(0x1_2345_6789, 33) ^ go.replicate(33)]
    m.d.comb += ports["y"].eq(Cat(values))


def state(m, ports):
    a, b, go = (ports[name] for name in INPUTS)
    count, total = Signal(range(5), init=3), Signal(signed(10), init=-2)
    wide, picked = Signal(40, init=0x81_0000_0003), Signal(8)
    with m.FSM():
        with m.State("rest"), m.If(go):
            m.next = "run"
        with m.State("run"):
            m.d.sync += [count.eq(Mux(count == 4, 0, count + 1)), total.eq(total + a - picked)]
            with m.If(count == 4):
                m.next = "rest"
    with m.Switch(b):
        with m.Case(0, 5):
            m.d.comb += picked.eq(a)
        with m.Case("-1-"):
            m.d.comb += picked[2:4].eq(count)
            m.d.sync += wide.word_select(count, 8).eq(a)
        with m.Default():
            m.d.sync += wide.eq(wide.rotate_left(1))
    m.d.comb += ports["y"].eq(Cat(count, total, wide, picked))


def memory(depth, width, writable):
    def body(m, ports):
        contents = [(37 * index * index + 11) * 0x01010101_01 % 2**width for index in range(depth)]
        m.submodules.table = table = Memory(shape=width, depth=depth, init=contents)
        reader = table.read_port()
        m.d.comb += [reader.addr.eq(ports["a"] ^ 5), reader.en.eq(ports["b"][0])]
        if writable:
            writer = table.write_port()
            m.d.comb += [writer.addr.eq(ports["a"]), writer.en.eq(ports["go"])]
            m.d.comb += writer.data.eq(Cat(ports["b"], ports["a"]).replicate(4))
        m.d.comb += ports["y"].eq(reader.data)

    return body


def written(body, hdl, folder):
    library = Library("unit")
    library.define("", INPUTS, {"y": WIDTH}, body)
    return through_ghdl(library.vhdl(), "unit", folder) if hdl == "vhdl" else library.verilog()


LANGUAGES = ["verilog", pytest.param("vhdl", marks=pytest.mark.system)]
BODIES = {"operators": operators, "state": state}
BODIES |= {"ram": memory(4, 40, writable=True), "rom": memory(8, 5, writable=False)}


@pytest.mark.parametrize("hdl", LANGUAGES)
@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_module_does_what_amaranth_means(body, hdl, tmp_path):
    m = Module()
    m.domains.sync = domain = ClockDomain(reset_less=True)
    ports = {name: Signal(width, name=name) for name, width in (INPUTS | {"y": WIDTH}).items()}
    body(m, ports)
    gold = rtlil.convert(m, "unit", ports=[domain.clk, *ports.values()])
    gate = written(body, hdl, tmp_path)
    assert not re.search(r"\b_\d+_\b", gate)
    assert agree_at_first(gold, gate, "unit", 5, tmp_path)


@pytest.mark.system
@pytest.mark.parametrize("hdl", ["verilog", "vhdl"])
@pytest.mark.parametrize("writable", [False, True])
def test_a_memory_becomes_one_block_ram(writable, hdl, tmp_path):
    (tmp_path / "unit.v").write_text(written(memory(250, 16, writable), hdl, tmp_path))
    script = "synth_ice40 -top unit; select -assert-count 1 t:SB_RAM40_4K"
    assert not run_yowasp("yosys", ["-q", "-p", script, "unit.v"], tmp_path, check=False).stdout
