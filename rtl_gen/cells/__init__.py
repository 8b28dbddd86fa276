"""The cells and the LFSR, in Amaranth."""
