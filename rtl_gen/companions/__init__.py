"""The files that go with a core's Verilog: datasheet, bench, C header and tool scripts."""
