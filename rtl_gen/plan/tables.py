"""The constants that each instance in a core must have on its ports."""

from collections.abc import Sequence

from din_hw.design.graph import Design
from rtl_gen.plan.schedule import Schedule

Tables = dict[str, dict[str, tuple[Sequence[int], int]]]
"""By instance, then port: the entries, and the width of one."""


def expected_tables(design: Design, plan: Schedule) -> Tables:
    tables: Tables = {
        name: {
            port: (entries, slot.binding.entry_width(port))
            for port, entries in slot.binding.tables.items()
        }
        for name, slot in plan.slots.items()
    }
    return tables | {lfsr.name: {"seed": ([lfsr.start], lfsr.degree)} for lfsr in design.sources}
