"""Simulates a core's Verilog with cocotb, and compares it with its model. `verify` is public."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.verification import verify

__all__ = ["verify"]


def __getattr__(name: str) -> Any:
    # Lazy, because the simulator's own Python imports this package for the bench alone.
    if name == "verify":
        from sim.verification import verify

        return verify
    raise AttributeError(name)
