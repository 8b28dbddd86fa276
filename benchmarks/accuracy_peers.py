"""The peers of the accuracy benchmark, as Verilog from the same input word to the class index."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from amaranth.hdl import Cat, Const, Module, Signal, Value
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from din_hw.data.samples import Samples
from din_hw.design.layout import Codes, Layout, bits_for
from rtl_gen.cells.arithmetic import ArgmaxShape
from rtl_gen.cells.logic import pack, resize
from rtl_gen.hdl.library import Definition, Library, Ports

_CONIFER_BITS = 8
_CONIFER_FRACTION = 3


@dataclass(frozen=True)
class Peer:
    verilog: str
    top: str
    predict: Callable[[Codes], np.ndarray]


def decision_tree(samples: Samples, leaves: int, bits: int) -> Peer:
    """scikit-learn's tree on each field's top `bits`, as one expression with no pipeline."""
    dropped = np.array([max(0, field.width - bits) for field in samples.layout.fields])
    codes = samples.codes >> dropped
    model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    tree, width = model.fit(codes, samples.labels).tree_, bits_for(len(samples.classes))
    # Each cut moves to the roundest number that parts the same rows, which costs the least logic.
    for node, rows in enumerate(model.decision_path(codes).T.tolil().rows):
        if tree.children_left[node] >= 0:
            column = codes[rows, tree.feature[node]]
            is_low = column <= tree.threshold[node]
            low, high = int(column[is_low].max()), int(column[~is_low].min())
            zeros = (low ^ high).bit_length() - 1 if low ^ high >= 0 else bits
            tree.threshold[node] = (high >> zeros << zeros) - 0.5

    def answer(node: int) -> str:
        if tree.children_left[node] < 0:
            return f"{width}'d{model.classes_[tree.value[node].argmax()]}"
        edge = int(tree.threshold[node] + 0.5) << int(dropped[tree.feature[node]])
        low, high = answer(tree.children_left[node]), answer(tree.children_right[node])
        return f"({_reached(samples.layout, tree.feature[node], edge)} ? {high} : {low})"

    verilog = (
        f"module tree(input clk, input [{samples.layout.width - 1}:0] x,"
        f" output reg [{width - 1}:0] y);\n  always @(posedge clk) y <= {answer(0)};\nendmodule\n"
    )
    return Peer(verilog, "tree", lambda codes: model.predict(codes >> dropped))


def _reached(layout: Layout, index: int, edge: int) -> str:
    """Whether a field is at least `edge`. In gates, which cost less than a carry chain."""
    field, offset = layout.fields[index], layout.offsets[index]
    test = "1'b1"
    for bit in range(field.width):
        sign = "~" * (field.lowest < 0 and bit == field.width - 1)
        test = f"({sign}x[{offset + bit}] {'&' if edge - field.lowest >> bit & 1 else '|'} {test})"
    return test


def conifer_ensemble(samples: Samples, rounds: int, depth: int) -> Peer:
    """Boosted trees through conifer's VHDL back end and GHDL, with our pipelined argmax.

    The accuracy is the float model's. The hardware has 8-bit inputs and scores.
    """
    fields = samples.layout.fields
    if any(field.lowest or field.width > _CONIFER_BITS for field in fields):
        sys.exit(f"conifer is run only on unsigned fields of up to {_CONIFER_BITS} bits")

    def as_fixed(codes: Codes) -> np.ndarray:
        return (codes - 2 ** (_CONIFER_BITS - 1)) / 2**_CONIFER_FRACTION

    model = GradientBoostingClassifier(
        n_estimators=rounds, max_depth=depth, learning_rate=0.5, random_state=0
    ).fit(as_fixed(samples.codes), samples.labels)
    scores = model.n_trees_per_iteration_
    library = Library("peer")

    def body(m: Module, ports: Ports) -> None:
        def flip_sign(value: Value) -> Value:
            return Cat(value[:-1], ~value[-1])

        places = zip(fields, samples.layout.offsets, strict=True)
        codes = [resize(ports["x"][at : at + field.width], _CONIFER_BITS) for field, at in places]
        # GHDL puts an array's first element in the highest bits.
        word, packed = Cat(map(flip_sign, reversed(codes))), Signal(scores * _CONIFER_BITS)
        trees = Definition("BDTTop", {"X": len(word), "X_vld": 1}, "clk")
        m.submodules.trees = trees.instance(X=word, X_vld=Const(1), y=packed)
        totals = [packed.word_select(index, _CONIFER_BITS) for index in reversed(range(scores))]
        if scores == 1:
            m.d.sync += ports["y"].eq(~totals[0][-1])
            return
        argmax = ArgmaxShape((2**_CONIFER_BITS,) * scores, scores, smallest=False)
        labels = Const(pack(range(scores), len(ports["y"])), scores * len(ports["y"]))
        nets = {f"in_{index}": flip_sign(total) for index, total in enumerate(totals)}
        m.d.sync += ports["y"].eq(argmax.logic(m, nets | {"labels": labels, "advance": Const(1)}))

    library.define("", {"x": samples.layout.width}, {"y": bits_for(len(samples.classes))}, body)
    verilog = _conifer_verilog(model) + library.verilog()
    return Peer(verilog, "peer", lambda codes: model.predict(as_fixed(codes)))


def _conifer_verilog(model: GradientBoostingClassifier) -> str:
    headers = find_spec("hls4ml")
    if not (find_spec("conifer") and headers and headers.origin and shutil.which("ghdl")):
        sys.exit("conifer needs `pip install '.[conifer]'`, g++ and GHDL")
    include = Path(headers.origin).parent / "templates" / "vivado" / "ap_types"
    os.environ.setdefault("XILINX_AP_INCLUDE", str(include))
    import conifer

    precision = f"ap_fixed<{_CONIFER_BITS},{_CONIFER_BITS - _CONIFER_FRACTION}>"
    # conifer compiles a helper in the working folder.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        config = conifer.backends.vhdl.auto_config() | {"OutputDir": ".", "Precision": precision}
        conifer.converters.convert_from_sklearn(model, config).write()
        arrays = [f"Arrays{index}" for index in range(model.n_trees_per_iteration_)]
        units = ["Constants", "Split", "Types", "Tree", "AddReduce", *arrays, "BDT", "BDTTop"]
        flags = ["--std=08", "--work=BDT"]
        subprocess.run(["ghdl", "-a", *flags, *(f"firmware/{u}.vhd" for u in units)], check=True)
        command = ["ghdl", "--synth", *flags, "--out=verilog", "BDTTop"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout
