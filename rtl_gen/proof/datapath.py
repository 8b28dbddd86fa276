"""The proof that the pipeline computes the model.

The pipeline is cut at every cell's output. Each cell is then proved alone, together with the wires
and registers that lead to it: from any state, and whatever symbols the cells before it gave, it
emits what the model file says. The cells form no loop, so the claims add up to the whole model.
These proofs run without stalls; one more shows that a stall changes no register.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from din_hw.design.cells import Adder, Cell, Distance, Quantiser, RandomNode
from din_hw.design.graph import Design
from din_hw.design.layout import bits_for
from rtl_gen.proof.claims import Claim, claim
from rtl_gen.proof.netlist import PIPELINE_MARK, Netlist, require_widths
from rtl_gen.proof.solver import Goal, Outcome, Solver
from rtl_gen.schedule import Schedule

# To a SAT solver, two ways of adding many terms are about as hard as trying every case.
_MOST_CASES = 2**16
ACTIVE_INPUTS = 2
"""In a cell with more cases than that, how many inputs may be away from rest at once."""
_CELLS_PER_GOAL = 32

_GROUPS = {
    "quantisers": (("quantiser",), "give the model's symbol for every bit pattern of their field"),
    "nodes": (("random_node", "hard_node"), "follow the model's table for every input and draw"),
    "mixers": (("mixer",), "join any symbols as equation (7) says"),
    "arithmetic": (("adder", "distance", "argmax"), "add and compare as the model says"),
}
_PIPELINE_FAULTS = {
    "answer": "the pipeline's answer is not the last cell's symbol, or comes at another time",
    "valid": "a sample's valid bit does not move one stage per edge, or survives a reset",
    "stall": "a register changes during a stall",
}


class Operand(NamedTuple):
    """Bits of a port of the opened pipeline, as they were `delay` cycles ago."""

    port: str
    low: int
    width: int
    delay: int


@dataclass(frozen=True)
class Duty:
    """What one cell must do."""

    cell: Cell
    operands: list[Operand]
    sizes: tuple[int, ...]
    output_bits: int
    rests: tuple[int, ...] | None
    """For a cell that is too wide to prove whole, the value of each input that adds nothing."""

    @property
    def signal(self) -> str:
        return f"{self.cell.name}_ok"

    @property
    def group(self) -> str:
        return next(group for group, (kinds, _) in _GROUPS.items() if self.cell.kind in kinds)

    @property
    def delay(self) -> int:
        return max(operand.delay for operand in self.operands)

    @property
    def shown(self) -> list[str]:
        name = self.cell.name
        operands = (f"{name}_x{index}" for index in range(len(self.operands)))
        return [f"{name}_emits", f"{name}_due", *operands]


def cell_duties(design: Design, plan: Schedule) -> Iterator[Duty]:
    for cell in design.cells:
        finish, sizes = plan.slots[cell.name].finish, design.input_sizes(cell)
        operands = [
            Operand(
                f"{name}_given",
                0,
                plan.slots[name].binding.shape.output_width,
                finish - plan.slots[name].finish,
            )
            for name in cell.inputs
        ]
        if isinstance(cell, Quantiser):
            offset, field = design.layout.offsets[cell.field], design.layout.fields[cell.field]
            operands.append(Operand("in_data", offset, field.width, finish))
        if isinstance(cell, RandomNode):
            delay = finish - plan.source_stages[cell.source]
            operands.append(Operand(f"{cell.source}_given", cell.offset, cell.bits, delay))
        width = plan.slots[cell.name].binding.shape.output_width
        yield Duty(cell, operands, sizes, width, _rests(cell, sizes))


def _rests(cell: Cell, sizes: tuple[int, ...]) -> tuple[int, ...] | None:
    if len(sizes) <= ACTIVE_INPUTS or math.prod(sizes) <= _MOST_CASES:
        return None
    if isinstance(cell, Distance):
        return cell.centre
    return (0,) * len(sizes) if isinstance(cell, Adder) else None


def prove_datapath(
    solver: Solver, netlist: Netlist, design: Design, plan: Schedule, duties: Sequence[Duty]
) -> list[Claim]:
    _open(netlist, design, duties, plan.latency)
    batches = list(_batches(duties))
    root_delay = plan.latency - plan.slots[design.root.name].finish
    lfsrs = [source.name for source in design.sources]
    goals = {
        "answer": _unstalled(["answer_ok"], root_delay, before="setattr -unset init w:*"),
        "valid": Goal(["valid_ok"], "-seq 2 -prove-skip 1"),
    }
    for index, batch in enumerate(batches):
        shown = [signal for duty in batch for signal in duty.shown]
        goals[f"cells_{index}"] = _unstalled([d.signal for d in batch], batch[0].delay, shown)
    if lfsrs:
        goals["seeds"] = Goal([f"{name}_seeded" for name in lfsrs], "-seq 2 -prove-skip 1")
        # The first edge after power-up loads the seeds too, so the steps start one cycle later.
        goals["steps"] = Goal([f"{name}_steps" for name in lfsrs], "-seq 3 -prove-skip 2")
    goals["stall"] = Goal(
        [],
        "-seq 2 -prove-skip 1 -set-at 2 advance 0 -set-at 2 rst 0 -prove-asserts",
        before="setattr -unset keep a:specified; opt_clean; techmap -max_iter 1 -map hold.v",
    )
    facts = {"design": design, "duties": duties, "plan": plan, "root_delay": root_delay}
    facts |= {"active_inputs": ACTIVE_INPUTS}
    outcomes = solver.solve(netlist, netlist.pipeline, "clk", "datapath.j2", facts, goals)

    claims = list(_cell_claims(batches, outcomes))
    if lfsrs:
        wrong = (outcomes[key].culprit(goals[key].signals) for key in ("seeds", "steps"))
        signal = next(filter(None, wrong), "")
        name, _, duty = signal.rpartition("_")
        fault = "does not load its seed" if duty == "seeded" else "does not step as the model says"
        statement = f"all {len(lfsrs)} load their seed in reset, and leap once for each sample"
        claims.append(claim("lfsrs", signal and f"{name} {fault}", statement))
    faults = (text for key, text in _PIPELINE_FAULTS.items() if not outcomes[key].proved)
    statement = (
        f"each answer is the last cell's symbol, {plan.latency} cycles after its sample;"
        " a stall changes no register"
    )
    return [*claims, claim("pipeline", next(faults, None), statement)]


def _open(netlist: Netlist, design: Design, duties: Sequence[Duty], latency: int) -> None:
    pipeline = netlist.pipeline
    for duty in duties:
        name = duty.cell.name
        pipeline.cut(name, "out", f"{name}_emits", f"{name}_given")
    for source in design.sources:
        pipeline.cut(source.name, "draws", f"{source.name}_emits", f"{source.name}_given")
        netlist.reveal(pipeline, source.name, "state", f"{source.name}_state")
    pipeline.show("occupancy", pipeline.net(PIPELINE_MARK))
    widths = {"in_data": design.layout.width, "out_class": bits_for(len(design.classes))}
    widths |= {f"{duty.cell.name}_emits": duty.output_bits for duty in duties}
    widths |= {f"{source.name}_emits": source.leap for source in design.sources}
    require_widths(pipeline, widths | {"occupancy": latency + 1})


def _batches(duties: Sequence[Duty]) -> Iterator[list[Duty]]:
    """Cells of one group and one delay. A hard problem is best left by itself."""

    def key(duty: Duty) -> tuple[str, int]:
        return duty.group, duty.delay

    for (group, _), alike in groupby(sorted(duties, key=key), key):
        members, size = list(alike), 1 if group == "arithmetic" else _CELLS_PER_GOAL
        yield from (members[start : start + size] for start in range(0, len(members), size))


def _unstalled(signals: list[str], delay: int, shown: Sequence[str] = (), before: str = "") -> Goal:
    """After `delay` advancing edges, from any state."""
    advancing = "".join(f" -set-at {cycle + 1} advance 1" for cycle in range(delay))
    return Goal(signals, f"-seq {delay + 1} -prove-skip {delay}{advancing}", shown, before)


def _cell_claims(batches: list[list[Duty]], outcomes: dict[str, Outcome]) -> Iterator[Claim]:
    for group, (_, statement) in _GROUPS.items():
        members = [(batch, outcomes[f"cells_{i}"]) for i, batch in enumerate(batches)]
        members = [(batch, outcome) for batch, outcome in members if batch[0].group == group]
        duties = [duty for batch, _ in members for duty in batch]
        if in_part := sum(duty.rests is not None for duty in duties):
            statement += f" ({in_part:,} of them only in part: see below)"
        if duties:
            fault = next(filter(None, (_cell_fault(*member) for member in members)), None)
            yield claim(group, fault, f"{len(duties):,} of {len(duties):,} {statement}")


def _cell_fault(batch: list[Duty], outcome: Outcome) -> str | None:
    by_signal = {duty.signal: duty for duty in batch}
    if not (signal := outcome.culprit(list(by_signal))):
        return None
    duty = by_signal[signal]
    if not outcome.trace:
        return f"the solver gave no verdict on {duty.cell.name}"
    emitted, due, *operands = (outcome.trace[-1][name] for name in duty.shown)
    case = f"input {', '.join(map(str, operands))}"
    if isinstance(duty.cell, Quantiser):
        case = f"the bit pattern {operands[0]:#x}"
    if isinstance(duty.cell, RandomNode):
        case = "input {} and draw {}".format(*operands)
    return f"{duty.cell.name}, for {case}: {emitted} in the RTL, {due} in the model"
