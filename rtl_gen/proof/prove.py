"""The whole proof of a core, and its limits."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from din_hw import progress
from din_hw.design.graph import Design
from din_hw.errors import InputError
from rtl_gen.folder import CoreFolder, Manifest
from rtl_gen.proof.claims import Proof
from rtl_gen.proof.datapath import ACTIVE_INPUTS, Duty, cell_duties, prove_datapath
from rtl_gen.proof.handshake import prove_handshake
from rtl_gen.proof.netlist import Netlist
from rtl_gen.proof.solver import Solver

_LONGEST_TIMEOUT = 1_000_000  # seconds
_MOST_NAMES = 4


def prove_core(design: Design, core: CoreFolder, timeout: float = 600) -> Proof:
    """A time-out, or Verilog that the proof cannot be set up for, is a `CheckError`."""
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"--timeout takes seconds above 0, up to {_LONGEST_TIMEOUT:,}")
    core.check_fits(design)
    manifest, plan = core.manifest, core.plan(design)
    duties = list(cell_duties(design, plan))
    with tempfile.TemporaryDirectory(prefix="din-hw-") as scratch:
        solver = Solver(Path(scratch), timeout)
        with progress.step(f"Proving {len(duties):,} cells"):
            text = solver.read(core)
            claims = prove_datapath(solver, Netlist(text, manifest.top), design, plan, duties)
        with progress.step("Proving the handshake"):
            claims.append(prove_handshake(solver, Netlist(text, manifest.top), manifest))
    passed = all(claim.proved for claim in claims)
    return Proof(passed, solver.version, claims, list(_limits(design, manifest, duties)))


def _limits(design: Design, manifest: Manifest, duties: Sequence[Duty]) -> Iterator[str]:
    if wide := [duty.cell.name for duty in duties if duty.rests is not None]:
        more = f" and {len(wide) - _MOST_NAMES:,} more" * (len(wide) > _MOST_NAMES)
        yield (
            f"the sums in {', '.join(wide[:_MOST_NAMES])}{more}, when over {ACTIVE_INPUTS} of their"
            " terms are not zero (every table entry is proved; `verify` simulates whole sums)"
        )
    if manifest.registers is not None:
        yield (
            "the AXI4-Lite port, and tables loaded through it: the claims hold for the power-up"
            " tables, with that port idle"
        )
    if design.is_random:
        yield "the statistical quality of the draws (`verify` tests class frequencies)"
    yield "synthesis and timing: the claims are about the Verilog, as Yosys reads it"
