"""A design with a name and an interface: its Verilog and its manifest."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from din_hw.design.graph import Design
from din_hw.design.layout import InputField, NumberField, bits_for
from din_hw.errors import InputError
from din_hw.version import __version__
from rtl_gen.interfaces import define_axis, define_plain, whole_bytes
from rtl_gen.library import Library
from rtl_gen.names import check_core_name
from rtl_gen.pipeline import define_pipeline
from rtl_gen.schedule import Schedule, schedule

_HEADER = """\
// {name}: a classifier written by din-hw {version} from the design {fingerprint}.
// Verilog-2005. The top module is {name}; manifest.json describes its ports and fields.
// {name}_pipeline holds one instance per cell of the model file, under the cell's own name.
// A cell's table is a constant on its ports, with row 0 in the low bits.
"""


def check_core_options(name: str, interface: str) -> None:
    check_core_name(name)
    if interface not in ("axis", "plain"):
        raise InputError(f"unknown interface {interface!r}: choose axis or plain")


@dataclass(frozen=True)
class Core:
    design: Design
    name: str = "din_core"
    interface: str = "axis"

    def __post_init__(self) -> None:
        check_core_options(self.name, self.interface)

    @cached_property
    def plan(self) -> Schedule:
        return schedule(self.design)

    @property
    def clock(self) -> str:
        return "aclk" if self.interface == "axis" else "clk"

    @property
    def class_bits(self) -> int:
        return bits_for(len(self.design.classes))

    @cached_property
    def verilog(self) -> str:
        library = Library(self.name)
        pipeline = define_pipeline(library, self.design, self.plan)
        if self.interface == "axis":
            define_axis(library, pipeline, self.class_bits, self.plan.latency)
        else:
            define_plain(library, pipeline, self.class_bits)
        fingerprint = self.design.fingerprint
        header = _HEADER.format(name=self.name, version=__version__, fingerprint=fingerprint)
        return header + library.verilog()

    @property
    def files(self) -> dict[str, str]:
        """The least that a core's folder holds."""
        manifest = json.dumps(self.manifest, indent=2) + "\n"
        return {f"{self.name}.v": self.verilog, "manifest.json": manifest}

    @property
    def manifest(self) -> dict[str, Any]:
        layout = self.design.layout
        port_bits = whole_bytes if self.interface == "axis" else int
        return {
            "generator": f"din-hw {__version__}",
            "design": self.design.fingerprint,
            "top": self.name,
            "interface": self.interface,
            "latency": self.plan.latency,
            "input_bits": port_bits(layout.width),
            "output_bits": port_bits(self.class_bits),
            "classes": list(self.design.classes),
            "fields": [
                {"name": f.name, "offset": offset, "width": f.width, "coding": _coding(f)}
                for f, offset in zip(layout.fields, layout.offsets, strict=True)
            ],
            "unused_fields": self.design.unused_features,
        }


def _coding(field: InputField) -> dict[str, Any]:
    shared = {"kind": field.kind, "missing_code": field.missing_code, "filler": field.filler}
    if isinstance(field, NumberField):
        return shared | {"signed": field.signed, "radix": field.radix, "exponent": field.exponent}
    return shared | {"categories": list(field.categories)}
