"""Yosys's proof that two descriptions of a module behave alike, from power-up and for ever."""

from rtl_gen.hdl.identifiers import verilog_names
from rtl_gen.tools.ghdl import vhdl_as_verilog
from rtl_gen.tools.yowasp import run_yowasp

_LOAD = """
{reader} {side}.in; hierarchy -top {top}; proc -norom; flatten -noscopeinfo; memory -nordff
opt_clean; rename {top} {side}; design -stash {side}
"""
_BOTH = "design -copy-from gold gold; design -copy-from gate gate\n"
# Signals of one name are paired. They agree at power-up, and if they agree, they do an edge later.
_FOR_EVER = """
equiv_make gold gate both; hierarchy -top both; opt_merge; opt_clean; design -save both
equiv_simple -short; equiv_induct -seq 1; equiv_status -assert
design -load both; equiv_miter -assert start; delete both; sat -seq 1 -prove-asserts -verify start
"""
_FROM_POWER_UP = """
miter -equiv -flatten -make_assert gold gate both; hierarchy -top both; opt -fast
sat -seq {cycles} -set-init-zero -prove-asserts -verify both
"""


def through_ghdl(vhdl, top, folder):
    (folder / "core.vhd").write_text(vhdl)
    return verilog_names(vhdl_as_verilog(["core.vhd"], top, folder))


def are_equivalent(gold, gate, top, folder, cycles=None, gold_reader="read_verilog"):
    """With `cycles`, only the ports are compared, and only for so long."""
    script = ""
    for side, text, reader in [("gold", gold, gold_reader), ("gate", gate, "read_verilog")]:
        (folder / f"{side}.in").write_text(text)
        script += _LOAD.format(reader=reader, side=side, top=top)
    script += _BOTH + (_FROM_POWER_UP.format(cycles=cycles) if cycles else _FOR_EVER)
    (folder / "same.ys").write_text(script)
    result = run_yowasp("yosys", ["-q", "same.ys"], folder, check=False)
    is_refuted = "unproven $equiv" in result.stdout or "proof did fail" in result.stdout
    assert bool(result.returncode) == is_refuted, result.stdout
    return not is_refuted
