"""Which pipeline stage each cell works in. Stage k lies after k registers."""

from collections.abc import Mapping
from dataclasses import dataclass

from din_hw.design.cells import HardNode, Quantiser, RandomNode
from din_hw.design.graph import Design
from rtl_gen.plan.binding import Binding, bind

_DEEPEST_CHAIN = 2  # LUTs of different cells that may share a stage
_DEEPEST_MAPPED_CHAIN = 3  # where the count is exact; a fourth LUT would cost 200 MHz on an HX8K


@dataclass(frozen=True)
class Slot:
    binding: Binding
    start: int
    """The stage in which the cell reads its inputs."""
    depth: int
    """The LUTs between the last register and the cell's output."""
    kept: bool = False
    """Whether synthesis is told to keep the output. Left alone, ABC maps such logic anew, into
    about a sixth more LUTs than the search that placed them."""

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
    is_mapped = bindings is None and _is_mapped(design)
    deepest = _DEEPEST_MAPPED_CHAIN if is_mapped else _DEEPEST_CHAIN
    for cell in design.cells:
        binding = bindings[cell.name] if bindings else bind(design, cell)
        start, depth = max(((slots[i].finish, slots[i].depth) for i in cell.inputs), default=(0, 0))
        own = binding.shape.depth
        if depth and own and depth + own > deepest:
            start, depth = start + 1, 0
        if isinstance(cell, RandomNode):
            start = max(start, 1)  # an LFSR loads its seed on the first edge after power-up
            source_stages[cell.source] = min(start, source_stages.get(cell.source, start))
        is_lut = isinstance(cell, Quantiser | HardNode) and own > 0 and cell is not design.root
        kept = is_mapped and is_lut and binding.shape.output_width == 1
        slots[cell.name] = Slot(binding, start, depth + own, kept)
    return Schedule(slots, source_stages, slots[design.root.name].finish + 1)


def _is_mapped(design: Design) -> bool:
    """Whether the design is a network of single bits, as the compact method's are."""
    return not design.is_random and all(cell.alphabet() <= 2 for cell in design.quantisers)
