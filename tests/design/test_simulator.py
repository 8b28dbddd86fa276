"""The vectorised simulator against a slow twin that takes one sample and one bit at a time."""

import math

import numpy as np
import pytest
from support import random_codes, random_hard_model, random_tree_model

from din_hw import Leaf, from_matrices
from din_hw.design.layout import Layout, NumberField
from din_hw.design.simulate import simulate


def slow_simulate(design, codes):
    states = {source.name: source.start for source in design.sources}
    answers = []
    for row in codes.tolist():
        symbols = {}
        for cell in design.cells:
            inputs = [symbols[name] for name in cell.inputs]
            symbols[cell.name] = slow_cell(cell, inputs, design.input_sizes(cell), row, states)
        answers.append(symbols[design.root.name])
        for source in design.sources:
            for _ in range(source.leap):
                state = states[source.name]
                fresh = (state ^ state >> source.tap) & 1
                states[source.name] = state >> 1 | fresh << source.degree - 1
    return answers


def slow_cell(cell, inputs, sizes, row, states):
    match cell.kind:
        case "quantiser":
            return cell.symbols[sum(row[cell.field] >= edge for edge in cell.edges)]
        case "mixer":
            return sum(digit * math.prod(sizes[:place]) for place, digit in enumerate(inputs))
        case "random_node":
            draw = (states[cell.source] >> cell.offset) % 2**cell.bits
            return sum(draw >= threshold for threshold in cell.thresholds[inputs[0]])
        case "hard_node":
            return cell.table[inputs[0]]
        case "adder":
            return sum(inputs)
        case "distance":
            axes = zip(inputs, cell.centre, cell.ordered, cell.mismatch, strict=True)
            return sum(abs(x - c) if x < n and c < n else cost * (x != c) for x, c, n, cost in axes)
        case "argmax":
            return cell.labels[inputs.index(min(inputs) if cell.smallest else max(inputs))]


@pytest.mark.parametrize("make", [random_tree_model, random_hard_model])
@pytest.mark.parametrize("seed", range(12))
def test_random_designs(make, seed):
    design = make(seed).design
    codes = random_codes(design.layout, 130, seed)
    assert simulate(design, codes).tolist() == slow_simulate(design, codes)


def test_many_edges_and_several_blocks():
    matrix = np.random.default_rng(0).dirichlet([1, 1, 1], 45)
    design = from_matrices(Leaf("x", matrix), "abc", threshold_bits=7).design
    codes = random_codes(design.layout, 17_000)
    assert simulate(design, codes).tolist() == slow_simulate(design, codes)


def test_words_hold_the_first_field_lowest_in_twos_complement():
    fields = [("a", 4, True), ("b", 32, False), ("c", 31, True)]
    layout = Layout(fields=[NumberField(name=n, width=w, signed=s) for n, w, s in fields])
    assert layout.pack(np.array([[-2, 0x89ABCDEF, -1], [7, 0, 1]])) == [
        0x7FFFFFFF_89ABCDEF_E,
        0x1_00000000_7,
    ]
