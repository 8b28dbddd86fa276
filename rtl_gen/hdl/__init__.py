"""From Amaranth modules to the text of one HDL file."""
