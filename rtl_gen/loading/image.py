"""The writes that load a model, as text for `$readmemh` and for a C compiler."""

from din_hw.version import __version__
from rtl_gen.plan.registers import MAGIC, Register, RegisterMap

_C_HEADER = """\
/* The design {fingerprint} for a reloadable core, written by din-hw {version}. */
#ifndef {name}_IMAGE_H
#define {name}_IMAGE_H

#include <stddef.h>
#include <stdint.h>

/* Byte offsets and words, in order. The first write pauses the core and the last resumes it. */
static const uint32_t {name}_image[{count}][2] = {{
{rows}
}};

/* Loads the core whose registers are mapped at `core`, and reads every word back. Returns
 *  0  loaded and running
 * -1  this is no core of the image's shape; nothing was written
 * -2  the core's answers are not being taken; it stays paused, with its tables unchanged
 * -3  a word read back wrong; the core stays paused
 * After -2 or -3 it may be called again. */
static inline int {name}_load(volatile uint32_t *core)
{{
    const size_t last = {count} - 1;
    unsigned long polls = 1000000;
    size_t i;

    if (core[{id:#04x} / 4] != {magic:#010x}u || core[{shape_at:#04x} / 4] != {shape:#010x}u)
        return -1;
    core[{name}_image[0][0] / 4] = {name}_image[0][1];
    /* A write would hold the bus until the samples in flight have left, so wait here. */
    while (core[{status:#04x} / 4] != 3)
        if (--polls == 0)
            return -2;
    for (i = 1; i < last; i++)
        core[{name}_image[i][0] / 4] = {name}_image[i][1];
    for (i = 1; i < last; i++)
        if (core[{name}_image[i][0] / 4] != {name}_image[i][1])
            return -3;
    core[{name}_image[last][0] / 4] = {name}_image[last][1];
    return 0;
}}

#endif
"""


def hex_image(registers: RegisterMap) -> str:
    return "".join(f"{address:08x} {word:08x}\n" for address, word in registers.image)


def c_image(registers: RegisterMap, name: str) -> str:
    """`name` is an identifier, and starts every name in the header."""
    writes = registers.image
    return _C_HEADER.format(
        name=name,
        fingerprint=registers.design.fingerprint,
        version=__version__,
        count=len(writes),
        rows="\n".join(f"    {{{address:#06x}u, {word:#010x}u}}," for address, word in writes),
        id=Register.ID.value,
        magic=MAGIC,
        shape_at=Register.SHAPE.value,
        shape=registers.shape,
        status=Register.STATUS.value,
    )
