"""Verilog from an integer design, and the tools that synthesise it. `generate` is public."""

from rtl_gen.deliver.folder import generate

__all__ = ["generate"]
