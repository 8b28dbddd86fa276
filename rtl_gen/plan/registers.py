"""The register map: where each table lies, and the words that a design puts there."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

from din_hw.design.graph import Design
from rtl_gen.cells.logic import pack
from rtl_gen.plan.capacity import Capacity, layer_symbols, threshold_bits
from rtl_gen.plan.schedule import Schedule, schedule

WORD_BITS = 32
WORD_BYTES = 4
MAGIC = int.from_bytes(b"DIN1")
MODEL = "model"
"""In place of a cell's name, for the fingerprint of the model that was loaded last."""

_FIRST_TABLE = 0x18
_FEWEST_ADDRESS_BITS = 12  # interconnects hand out no less than 4 KiB


class Register(IntEnum):
    ID = 0x00
    SHAPE = 0x04
    SIZE = 0x08
    LOAD = 0x0C
    STATUS = 0x10


@dataclass(frozen=True)
class Bank:
    """The registers behind one port of one cell: `bits` bits, `word_bits` to an address."""

    cell: str
    port: str
    address: int
    word_bits: int
    bits: int
    value: int

    @property
    def count(self) -> int:
        return -(-self.bits // self.word_bits)

    @property
    def first(self) -> int:
        """The index of its first word."""
        return self.address // WORD_BYTES

    @property
    def index_bits(self) -> int:
        return (self.count - 1).bit_length()

    @property
    def writes(self) -> list[tuple[int, int]]:
        mask = 2**self.word_bits - 1
        return [
            (self.address + WORD_BYTES * index, self.value >> index * self.word_bits & mask)
            for index in range(self.count)
        ]

    @property
    def entry(self) -> dict[str, Any]:
        place = {"cell": self.cell, "port": self.port, "address": self.address}
        return place | {"words": self.count, "word_bits": self.word_bits}


@dataclass(frozen=True)
class RegisterMap:
    design: Design
    capacity: Capacity
    plan: Schedule
    banks: tuple[Bank, ...]
    shape: int
    """A hash of all that loading cannot change. Never zero."""

    @classmethod
    def of(cls, design: Design, capacity: Capacity) -> Self:
        plan = schedule(design, capacity.bind_cells(design))
        banks: list[Bank] = []
        free = _FIRST_TABLE
        for cell, port, word_bits, bits, value in _tables(design, plan, capacity.folded):
            # Aligned to a power of two, so that the low address bits are the index.
            span = WORD_BYTES << (-(-bits // word_bits) - 1).bit_length()
            address = free if capacity.folded else -(-free // span) * span
            banks.append(bank := Bank(cell, port, address, word_bits, bits, value))
            free = address + (WORD_BYTES * bank.count if capacity.folded else span)
        return cls(design, capacity, plan, tuple(banks), _shape(design, plan, banks))

    @property
    def stored_banks(self) -> tuple[Bank, ...]:
        """Those in a folded core's memory: all but the fingerprint, which is too wide for it."""
        return self.banks[1:] if self.capacity.folded else ()

    @property
    def size(self) -> int:
        """Fields in bits 0 to 15, classes in 16 to 24, threshold bits in 25 to 29."""
        fields, classes = len(self.design.layout.fields), len(self.design.classes)
        return fields | classes << 16 | (threshold_bits(self.design) or 0) << 25

    @property
    def address_bits(self) -> int:
        last = self.banks[-1]
        return max(_FEWEST_ADDRESS_BITS, (last.address + WORD_BYTES * last.count - 1).bit_length())

    @property
    def image(self) -> list[tuple[int, int]]:
        """Each write that loads the design, in order, as an address and a word."""
        tables = [write for bank in self.banks for write in bank.writes]
        return [(Register.LOAD.value, self.shape), *tables, (Register.LOAD.value, 0)]

    @property
    def manifest(self) -> dict[str, Any]:
        return {
            "address_bits": self.address_bits,
            "shape": self.shape,
            "levels": self.capacity.levels,
            "equal_cells": self.capacity.equal_cells,
            "n_out": layer_symbols(self.design),
            "threshold_bits": threshold_bits(self.design),
            "control": {register.name: register.value for register in Register},
            "tables": [bank.entry for bank in self.banks],
        }


def _tables(
    design: Design, plan: Schedule, folded: bool
) -> Iterator[tuple[str, str, int, int, int]]:
    yield MODEL, "fingerprint", WORD_BITS, 4 * len(design.fingerprint), int(design.fingerprint, 16)
    for name, slot in plan.slots.items():
        for port, table in slot.binding.tables.items():
            # A folded core keeps the tables of categories in its memory too.
            if rows := slot.binding.loaded_rows or len(table) * folded:
                width = slot.binding.entry_width(port)
                yield name, port, width, rows * width, pack(table[:rows], width)
    for source in design.sources:
        if folded:  # it is shifted in, a draw at a time, and must end in the lowest bit
            bits = threshold_bits(design) or 1
            spare = -source.degree % bits
            yield source.name, "seed", bits, source.degree + spare, source.start << spare
        else:
            yield source.name, "seed", WORD_BITS, source.degree, source.start


def _shape(design: Design, plan: Schedule, banks: list[Bank]) -> int:
    trained = {"edges", "symbols", "thresholds", "table", "seed"}
    parts = [design.layout.model_dump_json(exclude_defaults=True), len(design.classes)]
    parts += [part.model_dump_json(exclude=trained) for part in (*design.cells, *design.sources)]
    for slot in plan.slots.values():
        binding = slot.binding
        parts += [binding.shape.title, {} if binding.loaded_rows else binding.tables]
    parts += [bank.entry for bank in banks]
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:WORD_BYTES]) or 1
