"""The core's top module: the `plain` or the AXI4-Stream face of the pipeline."""

from typing import NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Signal

from rtl_gen.core.beats import Framing, gather
from rtl_gen.core.bus import bus_inputs, bus_outputs, bus_ports
from rtl_gen.core.ports import PORT_MEANINGS
from rtl_gen.hdl.library import Definition, Library, Ports

Widths = dict[str, int]

DATA_PORTS = ("in_data", "out_class")
"""Vectors in VHDL for any model, even where they have one bit."""

_PIPELINE = "The classifier itself."


class Port(NamedTuple):
    name: str
    is_input: bool
    width: int


def top_ports(
    interface: str, input_bits: int, output_bits: int, address_bits: int | None = None
) -> list[Port]:
    """Every port of a top module, the clock first. Only a reloadable core has `address_bits`."""
    clock, interface_ports = ("aclk", _axis_ports) if interface == "axis" else ("clk", _plain_ports)
    groups = [({clock: 1}, {}), interface_ports(input_bits, output_bits)]
    if address_bits:
        groups.append((bus_inputs(address_bits), bus_outputs()))
    ports = (
        Port(name, name in inputs, width)
        for inputs, outputs in groups
        for name, width in (inputs | outputs).items()
    )
    return sorted(ports, key=lambda port: list(PORT_MEANINGS).index(port.name))


def _plain_ports(input_bits: int, output_bits: int) -> tuple[Widths, Widths]:
    inputs = {"rst": 1, "in_valid": 1, "in_data": input_bits}
    return inputs, {"out_valid": 1, "out_class": output_bits}


def _axis_ports(input_bits: int, output_bits: int) -> tuple[Widths, Widths]:
    inputs = {"aresetn": 1, "s_axis_tdata": input_bits, "s_axis_tvalid": 1, "s_axis_tlast": 1}
    outputs = {"s_axis_tready": 1, "m_axis_tdata": output_bits, "m_axis_tvalid": 1}
    return inputs | {"m_axis_tready": 1}, outputs | {"m_axis_tlast": 1}


def define_plain(library: Library, pipeline: Definition, class_bits: int) -> Definition:
    """No back-pressure: a sample is taken on each edge with `in_valid` high and `rst` low."""

    def body(m: Module, ports: Ports) -> None:
        m.submodules.pipeline = pipeline.instance(_PIPELINE, advance=Const(1), **ports)

    inputs, outputs = _plain_ports(pipeline.inputs["in_data"], class_bits)
    return library.define("", inputs, outputs, body, vectors=DATA_PORTS)


def define_axis(
    library: Library, pipeline: Definition, framing: Framing, latency: int
) -> Definition:
    """Samples in as `framing` says, a class index per beat out, each with its sample's `tlast`.

    A result that is not taken moves to a skid register and the pipeline stops one edge later, so
    no path leads from `m_axis_tready` to `s_axis_tready`. In reset, ready and valid are low.
    A reloadable pipeline's AXI4-Lite port passes through, and ready is low while it is paused.
    It is low too while a folded one is busy.
    """
    class_bits = pipeline.outputs["out_class"]
    bus_in, bus_out = bus_ports(pipeline.inputs), bus_ports(pipeline.outputs)

    def body(m: Module, ports: Ports) -> None:
        advance = Signal()
        result_valid = Signal()
        result_class = Signal(class_bits)
        sample, ends_sample, is_short = gather(m, ports, framing)
        waits = {name: Signal(name=name) for name in ("paused", "busy") if name in pipeline.outputs}
        moves = advance & ~waits["busy"] if "busy" in waits else advance
        m.submodules.pipeline = pipeline.instance(
            _PIPELINE,
            **{name: ports[name] for name in bus_in | bus_out},
            **waits,
            rst=~ports["aresetn"],
            advance=advance,
            in_valid=ports["s_axis_tvalid"] & ends_sample,
            in_data=sample,
            out_valid=result_valid,
            out_class=result_class,
        )
        lasts = Signal(latency)
        result = Cat(lasts[-1], result_class)
        if framing.beats > 1:
            shorts = Signal(latency)
            with m.If(moves):
                m.d.sync += shorts.eq(Cat(is_short, shorts))
            result = Cat(lasts[-1], result_class | shorts[-1].replicate(framing.output_bits))
        skid = Signal(len(result))
        skid_full = Signal()
        with m.If(moves):
            m.d.sync += [lasts.eq(Cat(ports["s_axis_tlast"], lasts)), skid.eq(result)]

        waiting = ports["m_axis_tvalid"] & ~ports["m_axis_tready"]
        m.d.sync += [skid_full.eq(waiting), advance.eq(ports["aresetn"] & ~waiting)]
        m.d.comb += [
            ports["s_axis_tready"].eq(ports["aresetn"] & moves & ~waits.get("paused", Const(0))),
            ports["m_axis_tvalid"].eq(ports["aresetn"] & (skid_full | result_valid)),
            Cat(ports["m_axis_tlast"], ports["m_axis_tdata"]).eq(Mux(skid_full, skid, result)),
        ]

    inputs, outputs = _axis_ports(framing.input_bits, framing.output_bits)
    return library.define("", inputs | bus_in, outputs | bus_out, body, clock="aclk")
