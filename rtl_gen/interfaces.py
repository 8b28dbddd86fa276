"""The core's top module: the `plain` or the AXI4-Stream face of the pipeline."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal

from rtl_gen.library import Definition, Library, Ports


def whole_bytes(bits: int) -> int:
    return -(-bits // 8) * 8


def define_plain(library: Library, pipeline: Definition, class_bits: int) -> Definition:
    """No back-pressure: a sample is taken on each edge with `in_valid` high and `rst` low."""

    def body(m: Module, ports: Ports) -> None:
        m.submodules.pipeline = pipeline.instance(advance=Const(1), **ports)

    inputs = {"rst": 1, "in_valid": 1, "in_data": pipeline.inputs["in_data"]}
    return library.define("", inputs, {"out_valid": 1, "out_class": class_bits}, body)


def define_axis(
    library: Library, pipeline: Definition, class_bits: int, latency: int
) -> Definition:
    """A sample per beat in, a class index per beat out, and `tlast` travels with its sample.

    A result that is not taken moves to a skid register and the pipeline stops one edge later, so
    no path leads from `m_axis_tready` to `s_axis_tready`. In reset, ready and valid are low.
    """
    sample_bits = pipeline.inputs["in_data"]

    def body(m: Module, ports: Ports) -> None:
        advance = Signal()
        result_valid = Signal()
        result_class = Signal(class_bits)
        m.submodules.pipeline = pipeline.instance(
            rst=~ports["aresetn"],
            advance=advance,
            in_valid=ports["s_axis_tvalid"],
            in_data=ports["s_axis_tdata"][:sample_bits],
            out_valid=result_valid,
            out_class=result_class,
        )
        lasts = Signal(latency)
        result = Cat(lasts[-1], result_class)
        skid = Signal(len(result))
        skid_full = Signal()
        with m.If(advance):
            m.d.sync += [lasts.eq(Cat(ports["s_axis_tlast"], lasts)), skid.eq(result)]

        waiting = ports["m_axis_tvalid"] & ~ports["m_axis_tready"]
        m.d.sync += [skid_full.eq(waiting), advance.eq(ports["aresetn"] & ~waiting)]
        m.d.comb += [
            ports["s_axis_tready"].eq(ports["aresetn"] & advance),
            ports["m_axis_tvalid"].eq(ports["aresetn"] & (skid_full | result_valid)),
            Cat(ports["m_axis_tlast"], ports["m_axis_tdata"]).eq(Mux(skid_full, skid, result)),
        ]

    inputs = {
        "aresetn": 1,
        "s_axis_tdata": whole_bytes(sample_bits),
        "s_axis_tvalid": 1,
        "s_axis_tlast": 1,
        "m_axis_tready": 1,
    }
    outputs = {
        "s_axis_tready": 1,
        "m_axis_tdata": whole_bytes(class_bits),
        "m_axis_tvalid": 1,
        "m_axis_tlast": 1,
    }
    return library.define("", inputs, outputs, body, clock="aclk")
