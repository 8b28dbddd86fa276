"""A model from matrices that were trained elsewhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from din_hw.base.errors import InputError
from din_hw.base.frozen import first_problem
from din_hw.design.cells import Quantiser
from din_hw.design.layout import Layout, NumberField, bits_for
from din_hw.methods.paper.fixed_point import quantise_network
from din_hw.model import Model
from din_hw.model.network import FloatNetwork, FloatNode
from din_hw.model.settings import PaperSettings, make_settings


@dataclass(frozen=True)
class Leaf:
    """A node that reads the symbols 0, 1, ... of a column. Higher values take the last row."""

    column: str
    matrix: ArrayLike


@dataclass(frozen=True)
class Branch:
    """A node that reads the mix (7) of its `children`, the first as the lowest digit."""

    children: Sequence["Leaf | Branch"]
    matrix: ArrayLike


def from_matrices(
    root: Leaf | Branch,
    classes: Sequence[str],
    *,
    threshold_bits: int = 8,
    equal_cells: bool = False,
    seed: int = 0,
) -> Model:
    """Each matrix is P(j|i), with a row per input symbol. The root has a column per class."""
    settings = make_settings(threshold_bits=threshold_bits, equal_cells=equal_cells, seed=seed)
    assert isinstance(settings, PaperSettings)
    widths: dict[str, int] = {}
    quantisers: list[Quantiser] = []
    nodes: list[FloatNode] = []
    per_layer: Counter[int] = Counter()

    def add(part: Leaf | Branch) -> tuple[str, int]:
        matrix = np.asarray(part.matrix, dtype=float)
        if matrix.ndim != 2 or not matrix.size:
            raise InputError(f"a node's matrix needs rows and columns; got shape {matrix.shape}")
        if isinstance(part, Leaf):
            widths[part.column] = max(widths.get(part.column, 1), bits_for(len(matrix)))
            quantisers.append(
                Quantiser(
                    name=f"quantiser_{len(quantisers)}",
                    field=list(widths).index(part.column),
                    edges=tuple(range(1, len(matrix))),
                    symbols=tuple(range(len(matrix))),
                )
            )
            below = [(quantisers[-1].name, -1)]
        else:
            if equal_cells and len(part.children) > 2:
                raise InputError("equal cells need mixers of two inputs")
            below = [add(child) for child in part.children]
        layer = 1 + max((height for _, height in below), default=0)
        name = f"node_{layer}_{per_layer[layer]}"
        per_layer[layer] += 1
        nodes.append(FloatNode.of(name, [child for child, _ in below], matrix))
        return name, layer

    try:
        add(root)
        network = FloatNetwork(quantisers=tuple(quantisers), nodes=tuple(nodes))
        layout = Layout(fields=tuple(NumberField(name=n, width=w) for n, w in widths.items()))
        design = quantise_network(network, layout, [str(label) for label in classes], settings)
        return Model(target="class", settings=settings, design=design, reference=network)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
