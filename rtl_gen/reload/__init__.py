"""A core whose tables, bin edges and seeds are registers behind an AXI4-Lite port."""
