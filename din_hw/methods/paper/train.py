"""Training the tree, layer by layer, each on the sampled outputs of the one before."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from din_hw.base import progress
from din_hw.base.errors import InputError
from din_hw.binning.edges import EDGE_RULES, Column, class_counts
from din_hw.data.samples import Samples
from din_hw.description.length import design_length
from din_hw.design.cells import NOTHING, HardNode, Quantiser
from din_hw.design.kernels import Symbols
from din_hw.design.simulate import mix, quantise_column
from din_hw.methods.paper import auto
from din_hw.methods.paper.auto import Counts
from din_hw.methods.paper.bottleneck import Matrix, class_posteriors, fit_node
from din_hw.methods.paper.fixed_point import check_table_size, check_table_width, quantise_network
from din_hw.methods.paper.refine import refine
from din_hw.model import Model
from din_hw.model.network import FloatNetwork, FloatNode, sample_outputs
from din_hw.model.settings import PaperSettings
from din_hw.stats.information import joint_counts

Value = TypeVar("Value", int, float)
Betas = float | tuple[float, ...]

_MOST_ROWS_OF_A_TRIPLE = 64  # past this a three-input mixer's table is large and sparsely trained
_FEWEST_REFINED = 4  # symbols: two bits can carry a feature past its neighbour


class _Place(NamedTuple):
    """Where a node stands in the tree."""

    name: str
    inputs: tuple[str, ...]
    layer: int
    is_root: bool
    n_out: int | None = None
    """Where an earlier model fixes it."""
    is_hard: bool = False


class Fit(NamedTuple):
    network: FloatNetwork
    root_counts: Counts
    quantisers: Sequence[Quantiser]
    """Those that no node reads too."""


def fit_network(samples: Samples, settings: PaperSettings, like: Model | None = None) -> Fit:
    """One seed gives one network. With `like`, it has that model's tree, whatever the rows."""
    if like:
        quantisers = [_refitted(cell, samples, settings) for cell in like.design.quantisers]
        _check_layer_lists(settings, _places_of(like)[-1].layer + 1, len(samples.classes))
    else:
        quantisers = [_quantiser(samples, i, settings) for i in range(samples.codes.shape[1])]
        _check_plan(quantisers, len(samples.classes), settings)
    if settings.beta == "auto":
        fit = _fit_with_best_beta(samples, quantisers, settings, like)
    else:
        fit = _fit_tree(samples, quantisers, settings, settings.beta, like)
    if settings.refine:
        fit = _refined(fit, samples, settings, like)
    if settings.levels == "auto":
        fit = fit._replace(network=auto.merge_bins(fit.network, samples.layout))
    return fit


def _refined(fit: Fit, samples: Samples, settings: PaperSettings, like: Model | None) -> Fit:
    network = refine(fit.network, samples, settings.seed, settings.class_weight == "balanced")
    hard = {place.name for place in _places_of(like) if place.is_hard} if like else set()
    nodes = tuple(
        FloatNode.of(node.name, node.inputs, auto.harden(np.array(node.matrix)))
        if settings.hard or node.name in hard
        else node
        for node in network.nodes
    )
    network, root = network.model_copy(update={"nodes": nodes}), nodes[-1]
    rng = np.random.default_rng(settings.seed)
    rows = samples.thinned(rng)
    inputs = network.sample(rows.codes, rng)[root.mixer_name or root.inputs[0]]
    counts = joint_counts(inputs, rows.labels, len(root.matrix), root.n_out)
    return Fit(network, counts, fit.quantisers)


def _refitted(cell: Quantiser, samples: Samples, settings: PaperSettings) -> Quantiser:
    return _quantiser(samples, cell.field, settings).model_copy(update={"name": cell.name})


def _quantiser(samples: Samples, index: int, settings: PaperSettings) -> Quantiser:
    column, rule = Column.of(samples, index), EDGE_RULES[settings.quantizer]
    if settings.levels == "auto":
        return auto.shortest_quantiser(column, rule, samples)
    by_clusters = settings.quantizer == "prototype"
    return column.quantiser(
        rule, column.clusters(settings.levels) if by_clusters else settings.levels
    )


def _places(leaves: Sequence[str], sizes: Mapping[str, int], equal_cells: bool) -> Iterator[_Place]:
    """A leaf per feature; then mixers pair neighbours until one node, the root, is left.

    An odd node joins its layer's last mixer, as in the paper's 24-12-6-3-1, or moves up a layer.
    That depends on alphabets, so the caller enters each node's in `sizes` before taking the next.
    """
    groups: list[tuple[str, ...]] = [(name,) for name in leaves]
    carried: list[str] = []
    layer = 0
    while groups:
        names = [f"node_{layer}_{index}" for index in range(len(groups))]
        for name, inputs in zip(names, groups, strict=True):
            yield _Place(name, inputs, layer, len(groups) == 1 and not carried)
        names += carried
        groups = list(zip(names[0::2], names[1::2], strict=False))
        carried = names[2 * len(groups) :]
        triple = math.prod(sizes[name] for name in names[-3:])
        if groups and carried and not equal_cells and triple <= _MOST_ROWS_OF_A_TRIPLE:
            groups[-1] += (carried.pop(),)
        layer += 1


def _places_of(model: Model) -> list[_Place]:
    network = model.reference
    assert isinstance(network, FloatNetwork)
    hard = {node.name for node in model.design.nodes if isinstance(node, HardNode)}
    root = network.nodes[-1]
    return [
        _Place(n.name, n.inputs, network.layers[n.name], n is root, n.n_out, n.name in hard)
        for n in network.nodes
    ]


def _stated_alphabet(place: _Place, classes: int, settings: PaperSettings) -> int:
    """Under `auto`, the most that a node may get."""
    if place.n_out or place.is_root:
        return place.n_out or classes
    if settings.n_out == "auto":
        return auto.MOST_SYMBOLS
    return for_layer(settings.n_out or default_alphabet(classes, settings), place.layer)


def default_alphabet(classes: int, settings: PaperSettings) -> int:
    return min(max(classes, _FEWEST_REFINED if settings.refine else 1), auto.MOST_SYMBOLS)


def _check_plan(quantisers: Sequence[Quantiser], classes: int, settings: PaperSettings) -> None:
    """Refuse what cannot be built before any node is trained."""
    sizes = {cell.name: cell.alphabet() for cell in quantisers}
    entries = 0
    for place in _places(list(sizes), sizes, settings.equal_cells):
        sizes[place.name] = _stated_alphabet(place, classes, settings)
        rows = math.prod(sizes[name] for name in place.inputs)
        entries += rows * sizes[place.name]
        check_table_width(rows, sizes[place.name], settings)
    _check_layer_lists(settings, place.layer + 1, classes)
    if settings.n_out != "auto":
        check_table_size(entries)


def _fit_with_best_beta(
    samples: Samples, quantisers: Sequence[Quantiser], settings: PaperSettings, like: Model | None
) -> Fit:
    """Lower β for as long as the whole model's description gets shorter."""
    rows = samples.thinned(np.random.default_rng(settings.seed))
    betas = auto.betas_to_try([class_counts(cell, samples) for cell in quantisers])
    chosen, best, least = betas[0], None, math.inf
    for beta in betas if len(betas) > 1 else ():
        fit = _fit_tree(rows, quantisers, settings, beta, like)
        design = quantise_network(fit.network, rows.layout, rows.classes, settings)
        bits = design_length(design, rows, settings.quantizer, placed_on=samples).total_bits
        if bits >= least:
            break
        chosen, best, least = beta, fit, bits
    if best is None or len(rows) < len(samples):
        best = _fit_tree(samples, quantisers, settings, chosen, like)
    return best._replace(network=best.network.model_copy(update={"chosen_beta": chosen}))


def _fit_tree(
    samples: Samples,
    quantisers: Sequence[Quantiser],
    settings: PaperSettings,
    betas: Betas,
    like: Model | None,
) -> Fit:
    """A column that `auto` finds useless gets no leaf, and its neighbour moves up unmixed.

    The other columns keep their places, so the pairs are those of the full tree.
    """
    rng = np.random.default_rng(settings.seed)
    leaves = {cell.name: cell for cell in quantisers}
    sizes = {name: cell.alphabet() for name, cell in leaves.items()}
    holders = {name: name for name in leaves if settings.levels != "auto" or sizes[name] > 1}
    places = _places_of(like) if like else _places(list(leaves), sizes, settings.equal_cells)
    outputs: dict[str, Symbols] = {}
    nodes, entries = [], 0
    for place in progress.track(places, "Training nodes", 2 * len(leaves) - 1):
        sources = [holders[name] for name in place.inputs if name in holders]
        sizes[place.name] = 1
        if place.is_root and not sources:
            sources, leaves[NOTHING.name], sizes[NOTHING.name] = [NOTHING.name], NOTHING, 1
        if not sources:
            continue
        if place.layer and len(sources) == 1 and not (place.is_root or like):
            holders[place.name], sizes[place.name] = sources[0], sizes[sources[0]]
            continue
        radices = [sizes[name] for name in sources]
        if sources[0] in leaves:
            inputs = quantise_column(leaves[sources[0]], samples.codes)
        else:
            inputs = mix([outputs.pop(name) for name in sources], radices)
        counts = joint_counts(inputs, samples.labels, math.prod(radices), len(samples.classes))
        matrix = _fit_place(place, counts, settings, for_layer(betas, place.layer), rng)
        if settings.n_out == "auto" and matrix.shape[1] == 1 and not (place.layer or like):
            continue
        if settings.hard or place.is_hard:
            matrix = auto.harden(matrix)
        check_table_size(entries := entries + matrix.size)
        holders[place.name], sizes[place.name] = place.name, matrix.shape[1]
        outputs[place.name] = sample_outputs(matrix, inputs, rng)
        nodes.append(FloatNode.of(place.name, sources, matrix))
    read = tuple(leaves[node.inputs[0]] for node in nodes if node.inputs[0] in leaves)
    return Fit(FloatNetwork(quantisers=read, nodes=tuple(nodes)), counts, quantisers)


def _fit_place(
    place: _Place, counts: Counts, settings: PaperSettings, beta: float, rng: np.random.Generator
) -> Matrix:
    n_out = _stated_alphabet(place, counts.shape[1], settings)
    if place.is_root and settings.beta == "auto":
        # Nothing reads the root, so it needs no bottleneck: this table makes the fewest errors.
        return auto.harden(class_posteriors(counts))
    if place.is_root:
        return _name_the_classes(fit_node(counts, n_out, beta, rng), counts)
    if settings.n_out == "auto" and not place.n_out:
        # Only a leaf may fall silent: the inputs of the others have been found worth their bits.
        bits = None if settings.hard else settings.threshold_bits
        return auto.shortest_node(counts, beta, bits, fewest=2 if place.layer else 1)
    if "auto" in (settings.beta, settings.n_out) and n_out <= auto.MOST_SYMBOLS:
        return auto.grown_node(counts, n_out, beta)
    return fit_node(counts, n_out, beta, rng)


def for_layer(setting: Value | tuple[Value, ...], layer: int) -> Value:
    return setting[min(layer, len(setting) - 1)] if isinstance(setting, tuple) else setting


def _check_layer_lists(settings: PaperSettings, layers: int, classes: int) -> None:
    for flag, values in (("--n-out", settings.n_out), ("--beta", settings.beta)):
        if isinstance(values, tuple) and len(values) > layers:
            raise InputError(f"{flag} has {len(values)} values, but the tree has {layers} layers")
    if isinstance(settings.n_out, tuple) and settings.n_out[layers - 1 :] not in ((), (classes,)):
        raise InputError(f"--n-out: layer {layers} is the root, which has {classes} symbols")


def _name_the_classes(matrix: Matrix, counts: Counts) -> Matrix:
    """Give each root symbol its most probable class, and fold that map into the table."""
    joint = matrix.T @ (class_posteriors(counts) * counts.sum(axis=1, keepdims=True))
    return np.minimum(matrix @ np.eye(counts.shape[1])[joint.argmax(axis=1)], 1.0)
