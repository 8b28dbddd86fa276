"""Proofs by Yosys's SAT solver that a core's Verilog does what its model file says."""
