"""Running Yosys on a specification, and reading what its solver found."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from din_hw.errors import CheckError
from din_hw.processes import telling_line
from rtl_gen.folder import CoreFolder
from rtl_gen.proof.netlist import PIPELINE_MARK, Netlist, Opened, wiring
from rtl_gen.templating import templates
from rtl_gen.yowasp import run_yowasp

_SPEC = "din_hw_specification"
_PROVED = ("SAT proof finished - no model found: SUCCESS!", "Induction step proven: SUCCESS!")
_REFUTED = re.compile(r"model found(?: for base case)?: FAIL!")
_TRACE_ROW = re.compile(r"^ *(\d+) +\\(\S+) .* ([01]+) *$", re.MULTILINE)

# The solver knows one clock, and would give a net with two drivers no solution at all.
_PREPARE = f"""\
read_json opened.json
read_verilog specification.v
hierarchy -check -top {_SPEC}
proc -norom
setattr -mod -unset keep_hierarchy
flatten -noscopeinfo
memory
setundef -undriven -anyseq
opt_clean
check -assert
select -set clocked w:clock %co1:+$dff[CLK] t:$dff %i r:CLK_POLARITY=1'1 %i
select -assert-none t:$*ff* t:$*latch* t:$sr %u %u @clocked %d
opt -nodffe -nosdff
wreduce
opt_clean
"""
_ODD_CLOCK = "Assertion failed: selection is not empty"


@dataclass(frozen=True)
class Goal:
    """Each of these one-bit signals of the specification is high. The solver gets their cone."""

    signals: Sequence[str]
    options: str
    """For Yosys's `sat`: in which cycles, and from which states."""
    shown: Sequence[str] = ()
    """More signals that a counterexample should give."""
    before: str = ""
    """Commands that change the design for this goal and all later ones."""

    @property
    def command(self) -> str:
        proved = "".join(f" -prove {signal} 1" for signal in self.signals)
        named = [*self.signals, *self.shown]
        shown = "".join(f" -show {signal}" for signal in named)
        cone = "".join(f" w:{signal}" for signal in named) + " %% %ci*" * bool(named)
        return f"sat {self.options}{proved}{shown}{cone}"


@dataclass(frozen=True)
class Outcome:
    proved: bool
    trace: list[dict[str, int]] = field(default_factory=list)
    """A counterexample, cycle by cycle. Empty if the solver could not decide."""

    def culprit(self, signals: Sequence[str]) -> str | None:
        """The first of a goal's signals that is not proved."""
        if self.proved:
            return None
        return next(name for name in signals if not self.trace or not self.trace[-1][name])


class Solver:
    """Yosys in one scratch folder, with one time limit for all that it does."""

    def __init__(self, folder: Path, seconds: float) -> None:
        # The first run on a machine compiles Yosys, which is not the proof's time.
        self.version = " ".join(run_yowasp("yosys", ["-V"], folder).stdout.split()[:2])
        self.folder, self.seconds = folder, seconds
        self.deadline = time.monotonic() + seconds

    def read(self, core: CoreFolder) -> bytes:
        """The core's netlist. Its own assertions and assumptions are left out."""
        copies, top = core.copy_sources(self.folder), core.manifest.top
        script = (
            f"read_verilog -sv {' '.join(copies)}\n"
            f"hierarchy -check -top {top}\n"
            "proc -norom\n"
            "delete t:$check t:$print\n"
            "setattr -unset keep_hierarchy\n"
            "setattr -mod -unset keep_hierarchy\n"
            f"setattr -mod -set keep_hierarchy 1 w:{PIPELINE_MARK} %m\n"
            f"flatten -noscopeinfo {top}\n"
            "memory_collect\n"
            f"hierarchy -top {top}\n"
            "write_json core.json\n"
        )
        self._run(script, copies)
        return (self.folder / "core.json").read_bytes()

    def solve(
        self,
        netlist: Netlist,
        subject: Opened,
        clock: str,
        template: str,
        facts: dict[str, Any],
        goals: Mapping[str, Goal],
    ) -> dict[str, Outcome]:
        """Try each goal of the specification that `template` writes around `subject`."""
        frame = {"module": _SPEC, "subject": subject.title, "clock": clock}
        frame_facts = facts | frame | {"ports": wiring(subject, clock)}
        environment = templates("rtl_gen.proof")
        files = {
            "specification.v": environment.get_template(template).render(frame_facts),
            "hold.v": environment.get_template("hold.j2").render(),
            "opened.json": netlist.to_json(),
        }
        for name, text in files.items():
            (self.folder / name).write_text(text, encoding="utf-8")
        steps = (f"{g.before}\ntee -q -o {key}.log {g.command}\n" for key, g in goals.items())
        self._run(_PREPARE + "".join(steps), {})
        return {key: read_outcome((self.folder / f"{key}.log").read_text("utf-8")) for key in goals}

    def _run(self, script: str, copies: dict[str, str]) -> None:
        (self.folder / "script.ys").write_text(script, encoding="utf-8")
        left = max(self.deadline - time.monotonic(), 0)
        arguments = ["-q", "-s", "script.ys"]
        try:
            result = run_yowasp("yosys", arguments, self.folder, timeout=left, check=False)
        except CheckError:
            raise CheckError(
                f"not proved: Yosys did not finish within {self.seconds:g} s; --timeout allows more"
            ) from None
        if result.returncode:
            reason = telling_line(result.stdout)
            if _ODD_CLOCK in reason:
                reason = "a register is not a plain flip-flop on the clock's rising edge"
            elif "check -assert" in reason:
                reason = "a net has two drivers, or lies on a loop of logic"
            for copy, original in copies.items():
                reason = reason.replace(copy, original)
            raise CheckError(f"nothing was proved: {reason}")


def read_outcome(log: str) -> Outcome:
    """Only the solver's own word of success counts as a proof."""
    refuted = _REFUTED.search(log)
    if not refuted:
        return Outcome(any(words in log for words in _PROVED))
    cycles: dict[str, dict[str, int]] = {}
    for cycle, signal, bits in _TRACE_ROW.findall(log, refuted.end()):
        cycles.setdefault(cycle, {})[signal] = int(bits, 2)
    return Outcome(False, list(cycles.values()))
