"""The numbers that a user's own RTL needs, from a core's manifest."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rtl_gen.hdl.identifiers import constant_words
from rtl_gen.hdl.text import comment_text


def constants(manifest: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each one's name, value and comment."""
    fields, classes = manifest["fields"], manifest["classes"]
    rows = [
        ("INPUT_BITS", manifest["input_bits"], "The width of the input port"),
        ("OUTPUT_BITS", manifest["output_bits"], "The width of the answer's port"),
        ("BEATS", manifest["beats"], "Transfers for one input word"),
        ("LATENCY", manifest["latency"], "Clock edges from a sample to its answer"),
        ("CYCLES_PER_SAMPLE", manifest["cycles_per_sample"], "Clocks for a sample, at best"),
        ("FIELDS", len(fields), "Fields in the input word"),
        ("CLASSES", len(classes), "Classes that the core tells apart"),
    ]
    if window := manifest["window"]:
        rows.append(("WINDOW", window, "Samples for one answer"))
    if registers := manifest["registers"]:
        rows.append(
            ("ADDRESS_BITS", registers["address_bits"], "The width of an AXI4-Lite address")
        )
    for field, word in zip(fields, constant_words([f["name"] for f in fields]), strict=True):
        rows.append((f"FIELD_{word}_OFFSET", field["offset"], f'Lowest bit of "{field["name"]}"'))
        rows.append((f"FIELD_{word}_WIDTH", field["width"], f'Bits of "{field["name"]}"'))
    for output in manifest["outputs"]:
        name, word = output["name"], output["name"].upper()
        rows.append((f"{word}_OFFSET", output["offset"], f"Lowest bit of {name} in an answer word"))
        rows.append((f"{word}_WIDTH", output["width"], f"Bits of {name}"))
        for key in sorted(output.keys() & {"scale", "bias"}):
            literal = np.format_float_scientific(output[key], trim="0")
            rows.append((f"{word}_{key.upper()}", literal, "The value is bias + scale * code"))
    for control in manifest["controls"]:
        name, word = control["name"], control["name"].upper()
        rows.append((f"{word}_WIDTH", control["width"], f"Bits of {name}"))
        rows.append((f"{word}_DEFAULT", control["default"], f"The {name} that training chose"))
    for index, word in enumerate(constant_words(classes)):
        rows.append((f"CLASS_{word}", index, f'The answer "{classes[index]}"'))
    prefix = manifest["top"].upper()
    return ((f"{prefix}_{name}", str(value), comment_text(text)) for name, value, text in rows)


def vhdl_package(manifest: Mapping[str, Any]) -> str:
    lines = "".join(
        f"  constant {name} : {'natural' if value.isdigit() else 'real'} := {value};  -- {text}\n"
        for name, value, text in constants(manifest)
    )
    return f"package {manifest['top']}_pkg is\n{lines}end package;\n"
