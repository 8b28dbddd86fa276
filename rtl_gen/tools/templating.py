"""Text from the Jinja templates that lie beside a subpackage's code."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined


def templates(package: str, **filters: Callable[..., str]) -> Environment:
    """Nothing is escaped for the caller: a user's text must pass through one of the `filters`."""
    environment = Environment(
        loader=PackageLoader(package),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters, sized=_sized, vector=_vector)
    return environment


def _sized(value: int, width: int) -> str:
    """A Verilog constant, in two's complement if it is negative."""
    return f"{width}'h{value % 2**width:x}"


def _vector(width: int) -> str:
    """A Verilog range, to stand before a name."""
    return f"[{width - 1}:0] " if width > 1 else ""
