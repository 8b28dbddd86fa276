"""The peers of the accuracy benchmark, as Verilog from the same input word to the class index."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from din_hw.design.layout import Codes, Layout, bits_for
from din_hw.samples import Samples


@dataclass(frozen=True)
class Peer:
    verilog: str
    top: str
    predict: Callable[[Codes], np.ndarray]


def decision_tree(samples: Samples, leaves: int) -> Peer:
    """scikit-learn's tree as one expression, with a register at its output and no pipeline."""
    model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    tree = model.fit(samples.codes, samples.labels).tree_
    bits = bits_for(len(samples.classes))

    def answer(node: int) -> str:
        if tree.children_left[node] < 0:
            return f"{bits}'d{model.classes_[tree.value[node].argmax()]}"
        edge = int(np.floor(tree.threshold[node])) + 1
        low, high = answer(tree.children_left[node]), answer(tree.children_right[node])
        return f"({_reached(samples.layout, tree.feature[node], edge)} ? {high} : {low})"

    verilog = (
        f"module tree(input clk, input [{samples.layout.width - 1}:0] x,"
        f" output reg [{bits - 1}:0] y);\n  always @(posedge clk) y <= {answer(0)};\nendmodule\n"
    )
    return Peer(verilog, "tree", model.predict)


def _reached(layout: Layout, index: int, edge: int) -> str:
    """Whether a field is at least `edge`. In gates, which cost less than a carry chain."""
    field, offset = layout.fields[index], layout.offsets[index]
    test = "1'b1"
    for bit in range(field.width):
        sign = "~" * (field.lowest < 0 and bit == field.width - 1)
        test = f"({sign}x[{offset + bit}] {'&' if edge - field.lowest >> bit & 1 else '|'} {test})"
    return test
