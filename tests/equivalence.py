"""Yosys's proofs that two descriptions of a design behave alike."""

import re

from rtl_gen.hdl.identifiers import verilog_names
from rtl_gen.tools.ghdl import vhdl_as_verilog
from rtl_gen.tools.yowasp import run_yowasp

_LOAD = "{reader} {side}.in; proc -norom; memory -nordff; opt_clean; design -stash {side}\n"
# Signals of one name are paired, and so are the ports of instances, whose modules stay closed.
# The pairs agree at power-up, and if they all agree, they do so an edge later.
_FOR_EVER = """
design -copy-from gold -as gold {module}; design -copy-from gate -as gate {module}
zinit gold gate; equiv_make gold gate both; opt_merge both; opt_clean both
equiv_miter -assert start both
sat -seq 1 -set-init-zero -ignore_unknown_cells -prove-asserts -verify start
equiv_induct -seq 1 -ignore-unknown-cells both; equiv_status -assert both
delete gold gate both start
"""
_AT_FIRST = """
design -copy-from gold -as gold {module}; design -copy-from gate -as gate {module}
miter -equiv -flatten -make_assert gold gate both; opt -fast both
sat -seq {cycles} -set-init-zero -prove-asserts -verify both
"""


def through_ghdl(vhdl, top, folder):
    (folder / "core.vhd").write_text(vhdl)
    netlist = vhdl_as_verilog(["core.vhd"], top, folder)
    # GHDL declares a wire for an unread output but leaves it open, and Yosys cannot pair that.
    instance = r"(?m)^  \w+ (\w+) \(\n[^;]*;"
    return verilog_names(re.sub(instance, _with_every_output, netlist))


def _with_every_output(instance):
    return re.sub(r"\.(\w+)\(\)", rf".\1({instance[1]}_\1)", instance[0])


def are_equivalent(gold, gate, folder):
    """Two Verilog files, module by module and for all time."""
    modules = re.findall(r"^module (\w+)", gold, re.MULTILINE)
    assert sorted(modules) == sorted(re.findall(r"^module (\w+)", gate, re.MULTILINE))
    steps = "".join(_FOR_EVER.format(module=module) for module in modules)
    return _holds("read_verilog -lib gold.in\n" + steps, "read_verilog", gold, gate, folder)


def agree_at_first(rtlil, verilog, module, cycles, folder):
    """One module's ports, for so many cycles from power-up."""
    steps = _AT_FIRST.format(module=module, cycles=cycles)
    return _holds(steps, "read_rtlil", rtlil, verilog, folder)


def _holds(steps, gold_reader, gold, gate, folder):
    script = ""
    for side, text, reader in [("gold", gold, gold_reader), ("gate", gate, "read_verilog")]:
        (folder / f"{side}.in").write_text(text)
        script += _LOAD.format(reader=reader, side=side)
    (folder / "same.ys").write_text(script + steps)
    result = run_yowasp("yosys", ["-q", "same.ys"], folder, check=False, timeout=600)
    is_refuted = "unproven $equiv" in result.stdout or "proof did fail" in result.stdout
    assert bool(result.returncode) == is_refuted, result.stdout[-1000:]
    return not is_refuted
