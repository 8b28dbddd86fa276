"""Yosys and nextpnr, the parts that they know, and text templates."""
