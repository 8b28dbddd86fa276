"""Which pipeline stage each cell works in. Stage k lies after k registers."""

from collections.abc import Mapping
from dataclasses import dataclass

from din_hw.design.cells import RandomNode
from din_hw.design.graph import Design
from rtl_gen.binding import Binding, bind

_DEEPEST_CHAIN = 2  # LUTs of different cells that may share a stage


@dataclass(frozen=True)
class Slot:
    binding: Binding
    start: int
    """The stage in which the cell reads its inputs."""
    depth: int
    """The LUTs between the last register and the cell's output."""

    @property
    def finish(self) -> int:
        """The stage in which the cell's output belongs to the same sample."""
        return self.start + self.binding.shape.latency


@dataclass(frozen=True)
class Schedule:
    slots: dict[str, Slot]
    source_stages: dict[str, int]
    """The stage whose samples step each LFSR."""
    latency: int


def schedule(design: Design, bindings: Mapping[str, Binding] | None = None) -> Schedule:
    """Each cell as early as its inputs and the clock period allow. The answer is registered."""
    slots: dict[str, Slot] = {}
    source_stages: dict[str, int] = {}
    for cell in design.cells:
        binding = bindings[cell.name] if bindings else bind(design, cell)
        start, depth = max(((slots[i].finish, slots[i].depth) for i in cell.inputs), default=(0, 0))
        own = binding.shape.depth
        if depth and own and depth + own > _DEEPEST_CHAIN:
            start, depth = start + 1, 0
        if isinstance(cell, RandomNode):
            start = max(start, 1)  # an LFSR loads its seed on the first edge after power-up
            source_stages[cell.source] = min(start, source_stages.get(cell.source, start))
        slots[cell.name] = Slot(binding, start, depth + own)
    return Schedule(slots, source_stages, slots[design.root.name].finish + 1)
