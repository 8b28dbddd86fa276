"""The words of the datasheet's tables."""

from din_hw.design.layout import InputField, NumberField

_PORT_MEANINGS = {
    "clk": "Clock, rising edge",
    "rst": "Synchronous reset, active high",
    "in_valid": "`in_data` holds a sample",
    "in_data": "The input word",
    "out_valid": "`out_class` holds an answer, for this clock only",
    "out_class": "The class's index",
    "aclk": "Clock, rising edge",
    "aresetn": "Synchronous reset, active low",
    "s_axis_tdata": "The input word, or one beat of it",
    "s_axis_tvalid": "A beat is on offer",
    "s_axis_tready": "The core takes the beat on offer",
    "s_axis_tlast": "Ends a packet; tie it low if you have none",
    "m_axis_tdata": "The class's index",
    "m_axis_tvalid": "An answer is on offer",
    "m_axis_tready": "The answer on offer is taken; tie it high to take every one",
    "m_axis_tlast": "The `s_axis_tlast` that came with the sample",
}


def port_meaning(name: str) -> str:
    return _PORT_MEANINGS.get(name, "AXI4-Lite; see Registers")


def coding(field: InputField) -> str:
    if not isinstance(field, NumberField):
        return f"index of {len(field.categories)} categories"
    kind = "two's complement" if field.signed else "unsigned"
    if not field.exponent:
        return f"{kind} integer"
    power = abs(field.exponent)
    factor = f"{field.radix**power}" if power <= 6 else f"{field.radix}^{power}"
    return f"{kind}, value {'×' if field.exponent > 0 else '÷'} {factor}"


def value_range(field: InputField, codes: tuple[int, int] | None = None) -> str:
    if not isinstance(field, NumberField):
        return "see below"
    low, high = codes or (field.lowest, field.highest_value)
    return f"{low / field.scale:.12g} to {high / field.scale:.12g}"
