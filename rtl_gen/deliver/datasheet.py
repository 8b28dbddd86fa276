"""The words of the datasheet's tables."""

from din_hw.design.layout import InputField, NumberField


def coding(field: InputField) -> str:
    if not isinstance(field, NumberField):
        return f"index of {len(field.categories)} categories"
    kind = "two's complement" if field.signed else "unsigned"
    shift = f", {'minus' if field.origin > 0 else 'plus'} {abs(field.origin)}" * bool(field.origin)
    if not field.exponent:
        return f"{kind} integer{shift}"
    power = abs(field.exponent)
    factor = f"{field.radix**power}" if power <= 6 else f"{field.radix}^{power}"
    return f"{kind}, value {'×' if field.exponent > 0 else '÷'} {factor}{shift}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def value_range(field: InputField, codes: tuple[int, int] | None = None) -> str:
    if not isinstance(field, NumberField):
        return "see below"
    low, high = codes or (field.lowest, field.highest_value)
    return f"{field.value(low):.15g} to {field.value(high):.15g}"
