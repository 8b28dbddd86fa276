"""Training the tree, layer by layer, each on the sampled outputs of the one before."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from din_hw.base import progress
from din_hw.base.errors import InputError
from din_hw.base.option_names import notices
from din_hw.binning.edges import EDGE_RULES, Column, class_counts
from din_hw.data.samples import Samples
from din_hw.description.length import design_length
from din_hw.design.cells import NOTHING, Quantiser
from din_hw.design.kernels import Symbols
from din_hw.design.simulate import mix, quantise_column
from din_hw.methods.paper import auto
from din_hw.methods.paper.auto import Counts
from din_hw.methods.paper.bottleneck import Matrix, class_posteriors, critical_beta, fit_node
from din_hw.methods.paper.fixed_point import check_table_size, quantise_network
from din_hw.model.network import FloatNetwork, FloatNode, sample_outputs
from din_hw.model.settings import PaperSettings
from din_hw.stats.information import entropy, joint_counts, mutual_information

log = notices(__name__)
Value = TypeVar("Value", int, float)
Betas = float | tuple[float, ...]

_MOST_ROWS_OF_A_TRIPLE = 64  # past this a three-input mixer's table is large and sparsely trained


class _Place(NamedTuple):
    """Where a node stands in the tree."""

    name: str
    inputs: tuple[str, ...]
    layer: int
    is_root: bool


class _Fit(NamedTuple):
    network: FloatNetwork
    root_counts: Counts


def train_network(samples: Samples, settings: PaperSettings) -> FloatNetwork:
    """One seed gives one network."""
    quantisers = [_quantiser(samples, index, settings) for index in range(samples.codes.shape[1])]
    _check_plan(quantisers, len(samples.classes), settings)
    if settings.beta == "auto":
        fit = _fit_with_best_beta(samples, quantisers, settings)
    else:
        fit = _fit_tree(samples, quantisers, settings, settings.beta)
    _warn_of_a_weak_root(samples, fit, quantisers, settings)
    return (
        auto.merge_bins(fit.network, samples.layout) if settings.levels == "auto" else fit.network
    )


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


def _stated_alphabet(place: _Place, classes: int, settings: PaperSettings) -> int:
    """Under `auto`, the most that a node may get."""
    if place.is_root:
        return classes
    if settings.n_out == "auto":
        return auto.MOST_SYMBOLS
    return _for_layer(settings.n_out or min(classes, auto.MOST_SYMBOLS), place.layer)


def _check_plan(quantisers: Sequence[Quantiser], classes: int, settings: PaperSettings) -> None:
    """Refuse what cannot be built before any node is trained."""
    sizes = {cell.name: cell.alphabet() for cell in quantisers}
    entries = 0
    for place in _places(list(sizes), sizes, settings.equal_cells):
        sizes[place.name] = _stated_alphabet(place, classes, settings)
        entries += math.prod(sizes[name] for name in place.inputs) * sizes[place.name]
    _check_layer_lists(settings, place.layer + 1, classes)
    if settings.n_out != "auto":
        check_table_size(entries)


def _fit_with_best_beta(
    samples: Samples, quantisers: Sequence[Quantiser], settings: PaperSettings
) -> _Fit:
    """Lower β for as long as the whole model's description gets shorter."""
    rows = samples.thinned(np.random.default_rng(settings.seed))
    betas = auto.betas_to_try([class_counts(cell, samples) for cell in quantisers])
    chosen, best, least = betas[0], None, math.inf
    for beta in betas if len(betas) > 1 else ():
        fit = _fit_tree(rows, quantisers, settings, beta)
        design = quantise_network(fit.network, rows.layout, rows.classes, settings)
        bits = design_length(design, rows, settings.quantizer, placed_on=samples).total_bits
        if bits >= least:
            break
        chosen, best, least = beta, fit, bits
    if best is None or len(rows) < len(samples):
        best = _fit_tree(samples, quantisers, settings, chosen)
    return best._replace(network=best.network.model_copy(update={"chosen_beta": chosen}))


def _fit_tree(
    samples: Samples, quantisers: Sequence[Quantiser], settings: PaperSettings, betas: Betas
) -> _Fit:
    """A column that `auto` finds useless gets no leaf, and its neighbour moves up unmixed.

    The other columns keep their places, so the pairs are those of the full tree.
    """
    rng = np.random.default_rng(settings.seed)
    leaves = {cell.name: cell for cell in quantisers}
    sizes = {name: cell.alphabet() for name, cell in leaves.items()}
    holders = {name: name for name in leaves if settings.levels != "auto" or sizes[name] > 1}
    places = _places(list(leaves), sizes, settings.equal_cells)
    outputs: dict[str, Symbols] = {}
    nodes, entries = [], 0
    for place in progress.track(places, "Training nodes", 2 * len(leaves) - 1):
        sources = [holders[name] for name in place.inputs if name in holders]
        sizes[place.name] = 1
        if place.is_root and not sources:
            sources, leaves[NOTHING.name], sizes[NOTHING.name] = [NOTHING.name], NOTHING, 1
        if not sources:
            continue
        if place.layer and len(sources) == 1 and not place.is_root:
            holders[place.name], sizes[place.name] = sources[0], sizes[sources[0]]
            continue
        radices = [sizes[name] for name in sources]
        if sources[0] in leaves:
            inputs = quantise_column(leaves[sources[0]], samples.codes)
        else:
            inputs = mix([outputs.pop(name) for name in sources], radices)
        counts = joint_counts(inputs, samples.labels, math.prod(radices), len(samples.classes))
        matrix = _fit_place(place, counts, settings, _for_layer(betas, place.layer), rng)
        if settings.n_out == "auto" and not place.layer and matrix.shape[1] == 1:
            continue
        if settings.hard:
            matrix = auto.harden(matrix)
        check_table_size(entries := entries + matrix.size)
        holders[place.name], sizes[place.name] = place.name, matrix.shape[1]
        outputs[place.name] = sample_outputs(matrix, inputs, rng)
        nodes.append(FloatNode.of(place.name, sources, matrix))
    read = tuple(leaves[node.inputs[0]] for node in nodes if node.inputs[0] in leaves)
    return _Fit(FloatNetwork(quantisers=read, nodes=tuple(nodes)), counts)


def _fit_place(
    place: _Place, counts: Counts, settings: PaperSettings, beta: float, rng: np.random.Generator
) -> Matrix:
    n_out = _stated_alphabet(place, counts.shape[1], settings)
    if place.is_root and settings.beta == "auto":
        # Nothing reads the root, so it needs no bottleneck: this table makes the fewest errors.
        return auto.harden(class_posteriors(counts))
    if place.is_root:
        return _name_the_classes(fit_node(counts, n_out, beta, rng), counts)
    if settings.n_out == "auto":
        # Only a leaf may fall silent: the inputs of the others have been found worth their bits.
        bits = None if settings.hard else settings.threshold_bits
        return auto.shortest_node(counts, beta, bits, fewest=2 if place.layer else 1)
    if settings.beta == "auto" and n_out <= auto.MOST_SYMBOLS:
        return auto.grown_node(counts, n_out, beta)
    return fit_node(counts, n_out, beta, rng)


def _for_layer(setting: Value | tuple[Value, ...], layer: int) -> Value:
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


def _warn_of_a_weak_root(
    samples: Samples, fit: _Fit, quantisers: Sequence[Quantiser], settings: PaperSettings
) -> None:
    root = np.array(fit.network.nodes[-1].matrix)
    if mutual_information(root.T @ fit.root_counts) < 1e-3 * entropy(samples.class_counts):
        deaf = "The root carries no information about the class, so the answer ignores the input."
        if settings.beta == "auto":
            log.warning("%s The columns say too little one by one: try --max-luts.", deaf)
            return
        critical = [critical_beta(class_counts(cell, samples)) for cell in quantisers]
        needed = 4 * max(float(np.quantile(critical, 0.25)), _for_layer(settings.beta, 0))
        log.warning(
            deaf + " Nodes pass nothing on when β is too low for the features: try --beta auto,"
            " --beta %s or --max-luts.",
            round(min(needed, 1e4)) or 1,
        )
        return
    never = [
        repr(name)
        for name, best in zip(samples.classes, root.max(axis=0), strict=True)
        if best < 1e-3
    ]
    if never:
        log.warning(
            "No input reaches the class%s %s. Try %s--max-luts with --class-weight balanced.",
            "es" if len(never) > 1 else "",
            ", ".join(never),
            "" if settings.beta == "auto" else "--beta auto, a higher --n-out, or ",
        )
