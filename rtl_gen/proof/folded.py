"""The proof of a folded core's parts: its two cells, its LFSRs, and what its memories hold."""

from collections.abc import Iterator, Sequence

from rtl_gen.plan.capacity import threshold_bits
from rtl_gen.plan.folding import Action, Fold
from rtl_gen.proof.claims import Claim, claim
from rtl_gen.proof.netlist import Netlist, Opened, require_widths
from rtl_gen.proof.solver import Goal, Solver

LEFT_OUT = (
    "the walk: that the instructions bring each code, symbol, draw and table row to the two cells,"
    " and that the last result stands until it is taken (`verify` watches every node's output)"
)


def prove_parts(solver: Solver, netlist: Netlist, fold: Fold) -> list[Claim]:
    def part(instance: str) -> Opened:
        return netlist.open(netlist.pipeline.instance(instance)["type"])

    widths = {"node": fold.symbol_bits, "mixer": fold.row_bits}
    goals = {}
    for name, width in widths.items():
        require_widths(cell := part(name), {"out": width})
        cell.add_input("clk")
        facts = {"part": name, "width": width, "actions": Action}
        goals[name] = Goal(cell.module, "folded.j2", facts, ["ok"], "-seq 1")
    sources = fold.design.sources
    for lfsr in sources:
        (cell := part(lfsr.name)).show("state", cell.net("state"))
        facts = {"part": "lfsr", "lfsr": lfsr, "width": threshold_bits(fold.design)}
        goals[lfsr.name] = Goal(cell.module, "folded.j2", facts, ["ok"], "-seq 2 -prove-skip 1")
    outcomes = solver.solve(netlist, "clk", goals)

    def verdict(name: str, instances: Sequence[str], statement: str) -> Claim:
        wrong = (instance for instance in instances if not outcomes[instance].proved)
        return claim(
            name, next((f"the {i} cell is wrong for some input" for i in wrong), None), statement
        )

    claims = [
        verdict(
            "nodes", ["node"], "the node cell bins, draws and looks up as the model's cells do"
        ),
        verdict("mixers", ["mixer"], "the mixer cell joins any symbols as equation (7) says"),
    ]
    if sources:
        statement = f"all {len(sources)} shift their seed in, and step by one draw"
        claims.append(verdict("lfsrs", [lfsr.name for lfsr in sources], statement))
    faults = (
        fault
        for name, (words, width) in fold.contents.items()
        for fault in _memory_faults(name, part(name), words, width)
    )
    statement = "every word of the tables and of the instructions is the model's at power-up"
    return [*claims, claim("memories", next(faults, None), statement)]


def _memory_faults(name: str, part: Opened, words: Sequence[int], width: int) -> Iterator[str]:
    memory = part.instance("words")["parameters"]
    if (int(memory["SIZE"], 2), int(memory["WIDTH"], 2)) != (len(words), width):
        yield f"{name} does not hold {len(words)} words of {width} bits"
    bits = memory["INIT"][::-1]
    for address, word in enumerate(words):
        if bits[address * width : (address + 1) * width][::-1] != f"{word:0{width}b}":
            yield f"word {address} of {name} is not the model's {word}"
