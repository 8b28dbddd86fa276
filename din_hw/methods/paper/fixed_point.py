"""From the float network to the integer design. This is the one place where rounding happens."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from din_hw.base import limits
from din_hw.base.errors import InputError
from din_hw.design.cells import Cell, HardNode, Mixer, RandomNode
from din_hw.design.graph import Design
from din_hw.design.layout import Layout, bits_for
from din_hw.design.lfsr import Lfsr, allot_draws
from din_hw.methods.paper.bottleneck import Matrix
from din_hw.model.network import FloatNetwork, FloatNode
from din_hw.model.settings import PaperSettings


def check_table_size(entries: int) -> None:
    if entries > limits.MAX_TABLE_ENTRIES:
        raise InputError(
            f"the tables would hold {entries:,} entries, and the limit is"
            f" {limits.MAX_TABLE_ENTRIES:,}: lower --n-out or --levels"
        )


def check_table_width(rows: int, symbols: int, settings: PaperSettings) -> None:
    """A core holds a node's table, or each column of its thresholds, in one vector."""
    bits = rows * (bits_for(symbols) if settings.hard else settings.threshold_bits + 1)
    if bits > limits.MAX_INPUT_BITS:
        raise InputError(
            f"a node of {rows:,} rows would need a vector of {bits:,} bits, and a core's limit is"
            f" {limits.MAX_INPUT_BITS:,}: lower --n-out, --levels or --threshold-bits"
        )


def cumulative_thresholds(matrix: Matrix, bits: int) -> NDArray[np.int64]:
    """Rounding the sums, not the entries, keeps each entry within 2^-bits, and 0 and 1 exact."""
    sums = np.cumsum(matrix, axis=1)
    return np.rint(sums[:, :-1] / sums[:, -1:] * 2**bits).astype(np.int64)


def quantise_network(
    network: FloatNetwork,
    layout: Layout,
    classes: Sequence[str],
    settings: PaperSettings,
    like: Design | None = None,
) -> Design:
    """Each node is of the kind that it has in `like`, random or hard."""
    if settings.equal_cells:
        matrices = _padded_matrices(network)
    else:
        matrices = {node.name: np.array(node.matrix) for node in network.nodes}
    if like:
        random = [node.name for node in like.nodes if isinstance(node, RandomNode)]
    else:
        random = _random_nodes(matrices, settings)
    draws = _draws(network, random, settings)

    cells: list[Cell] = list(network.quantisers)
    for node in network.nodes:
        if node.mixer_name:
            cells.append(Mixer(name=node.mixer_name, inputs=node.inputs))
        inputs = (node.mixer_name or node.inputs[0],)
        matrix = matrices[node.name]
        if node.name in draws:
            source, offset = draws[node.name]
            thresholds = cumulative_thresholds(matrix, settings.threshold_bits)
            cells.append(
                RandomNode(
                    name=node.name,
                    inputs=inputs,
                    bits=settings.threshold_bits,
                    source=source.name,
                    offset=offset,
                    thresholds=tuple(map(tuple, thresholds.tolist())),
                )
            )
        else:
            table = tuple(matrix.argmax(axis=1).tolist())
            cells.append(
                HardNode(name=node.name, inputs=inputs, n_out=matrix.shape[1], table=table)
            )
    sources = tuple(dict.fromkeys(source for source, _ in draws.values()))
    return Design(layout=layout, classes=tuple(classes), sources=sources, cells=tuple(cells))


def _random_nodes(matrices: dict[str, Matrix], settings: PaperSettings) -> list[str]:
    """With stated sizes a cell's kind follows the options alone, so a retrained model fits it.

    Under `auto`, a node that is certain of every row needs no draw.
    """
    names = [name for name, m in matrices.items() if m.shape[1] > 1 and not settings.hard]
    if "auto" not in (settings.n_out, settings.beta):
        return names
    bits = settings.threshold_bits
    unsure = [
        name for name in names if (cumulative_thresholds(matrices[name], bits) % 2**bits).any()
    ]
    return names if unsure and settings.equal_cells else unsure


def _draws(
    network: FloatNetwork, nodes: Sequence[str], settings: PaperSettings
) -> dict[str, tuple[Lfsr, int]]:
    """The nodes of one layer work in one pipeline stage, so they slice the same registers."""
    rng = np.random.default_rng([settings.seed, 1])
    per_layer = sorted(Counter(network.layers[name] for name in nodes).items())
    offers = {
        layer: allot_draws(layer, count, settings.threshold_bits, rng) for layer, count in per_layer
    }
    return {name: next(offers[network.layers[name]]) for name in nodes}


def _padded_matrices(network: FloatNetwork) -> dict[str, Matrix]:
    """Every table at the size of the largest. What is added is never read or sent."""
    n_out = max(node.n_out for node in network.nodes)

    def radices(node: FloatNode) -> list[int]:
        return [
            n_out if name in network.layers else network.alphabets[name] for name in node.inputs
        ]

    n_in = max(math.prod(radices(node)) for node in network.nodes)
    check_table_size(len(network.nodes) * n_in * n_out)
    padded = {}
    for node in network.nodes:
        # A wider radix moves the rows of a mixer's table; the first input is the lowest digit.
        digits = np.unravel_index(
            np.arange(len(node.matrix)), [network.alphabets[i] for i in node.inputs], order="F"
        )
        rows = np.ravel_multi_index(digits, radices(node), order="F")
        matrix = np.zeros((n_in, n_out))
        matrix[:, 0] = 1
        matrix[rows, : node.n_out] = node.matrix
        padded[node.name] = matrix
    return padded
