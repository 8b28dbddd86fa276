"""Training the tree, layer by layer, each on the sampled outputs of the one before."""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from din_hw import limits, progress
from din_hw.binning import EDGE_RULES, Column
from din_hw.design.cells import Quantiser
from din_hw.design.kernels import Symbols
from din_hw.design.simulate import mix, quantise_column
from din_hw.errors import InputError
from din_hw.information import entropy, joint_counts, mutual_information
from din_hw.paper.bottleneck import Matrix, class_posteriors, critical_beta, fit_node
from din_hw.paper.network import FloatNode, Network, sample_outputs
from din_hw.samples import Samples
from din_hw.settings import PaperSettings

log = logging.getLogger(__name__)
Value = TypeVar("Value", int, float)

_MOST_DEFAULT_SYMBOLS = 16
_MOST_ROWS_OF_A_TRIPLE = 64  # past this a three-input mixer's table is large and sparsely trained


class NodePlan(NamedTuple):
    name: str
    inputs: tuple[str, ...]
    n_out: int
    beta: float


def train_network(samples: Samples, settings: PaperSettings) -> Network:
    """One seed gives one network."""
    assert isinstance(settings.levels, int)
    rule = EDGE_RULES[settings.quantizer]
    columns = (Column.of(samples, index) for index in range(len(samples.layout.fields)))
    quantisers = [column.quantiser(rule, settings.levels) for column in columns]
    plan = plan_tree(quantisers, len(samples.classes), settings)
    return fit_tree(samples, quantisers, plan, settings)


def plan_tree(
    quantisers: Sequence[Quantiser], classes: int, settings: PaperSettings
) -> list[NodePlan]:
    """A leaf per feature; then mixers pair neighbours until one node, the root, is left.

    An odd node joins its layer's last mixer, as in the paper's 24-12-6-3-1, or moves up a layer.
    """
    assert settings.n_out != "auto" and settings.beta != "auto"
    n_outs = settings.n_out or min(classes, _MOST_DEFAULT_SYMBOLS)
    sizes = {cell.name: cell.alphabet() for cell in quantisers}
    groups: list[tuple[str, ...]] = [(cell.name,) for cell in quantisers]
    carried: list[str] = []
    plan: list[NodePlan] = []
    layer = 0
    while True:
        is_root = len(groups) == 1 and not carried
        n_out = classes if is_root else _for_layer(n_outs, layer)
        names = [f"node_{layer}_{index}" for index in range(len(groups))]
        beta = _for_layer(settings.beta, layer)
        plan += [NodePlan(*node, n_out, beta) for node in zip(names, groups, strict=True)]
        sizes |= dict.fromkeys(names, n_out)
        if is_root:
            break
        names += carried
        groups = list(zip(names[0::2], names[1::2], strict=False))
        carried = names[2 * len(groups) :]
        triple = math.prod(sizes[name] for name in names[-3:])
        if carried and not settings.equal_cells and triple <= _MOST_ROWS_OF_A_TRIPLE:
            groups[-1] += (carried.pop(),)
        layer += 1
    _check_layer_lists(settings, layer + 1, classes)
    check_table_size(sum(math.prod(sizes[i] for i in node.inputs) * node.n_out for node in plan))
    return plan


def fit_tree(
    samples: Samples,
    quantisers: Sequence[Quantiser],
    plan: Sequence[NodePlan],
    settings: PaperSettings,
) -> Network:
    rng = np.random.default_rng(settings.seed)
    leaves = {cell.name: cell for cell in quantisers}
    sizes = {cell.name: cell.alphabet() for cell in quantisers}
    outputs: dict[str, Symbols] = {}
    leaf_counts = []
    nodes = []
    for node in progress.track(plan, "Training nodes", len(plan)):
        radices = [sizes[name] for name in node.inputs]
        if node.inputs[0] in leaves:
            inputs = quantise_column(leaves[node.inputs[0]], samples.codes)
        else:
            inputs = mix([outputs.pop(name) for name in node.inputs], radices)
        counts = joint_counts(inputs, samples.labels, math.prod(radices), len(samples.classes))
        if node.inputs[0] in leaves:
            leaf_counts.append(counts)
        matrix = fit_node(counts, node.n_out, node.beta, rng)
        if node is plan[-1]:
            matrix = _name_the_classes(matrix, counts)
        if settings.hard:
            matrix = np.eye(node.n_out)[matrix.argmax(axis=1)]
        outputs[node.name], sizes[node.name] = sample_outputs(matrix, inputs, rng), node.n_out
        nodes.append(FloatNode.of(node.name, node.inputs, matrix))
    _warn_of_a_weak_root(samples, matrix, counts, leaf_counts, plan[0].beta)
    return Network(quantisers=tuple(quantisers), nodes=tuple(nodes))


def check_table_size(entries: int) -> None:
    if entries > limits.MAX_TABLE_ENTRIES:
        raise InputError(
            f"the tables would hold {entries:,} entries, and the limit is"
            f" {limits.MAX_TABLE_ENTRIES:,}: lower --n-out or --levels"
        )


def _for_layer(setting: Value | tuple[Value, ...], layer: int) -> Value:
    return setting[min(layer, len(setting) - 1)] if isinstance(setting, tuple) else setting


def _check_layer_lists(settings: PaperSettings, layers: int, classes: int) -> None:
    for flag, values in (("--n-out", settings.n_out), ("--beta", settings.beta)):
        if isinstance(values, tuple) and len(values) > layers:
            raise InputError(f"{flag} has {len(values)} values, but the tree has {layers} layers")
    if isinstance(settings.n_out, tuple) and settings.n_out[layers - 1 :] not in ((), (classes,)):
        raise InputError(f"--n-out: layer {layers} is the root, which has {classes} symbols")


def _name_the_classes(matrix: Matrix, counts: NDArray[np.intp]) -> Matrix:
    """Give each root symbol its most probable class, and fold that map into the table."""
    joint = matrix.T @ (class_posteriors(counts) * counts.sum(axis=1, keepdims=True))
    return np.minimum(matrix @ np.eye(counts.shape[1])[joint.argmax(axis=1)], 1.0)


def _warn_of_a_weak_root(
    samples: Samples,
    root: Matrix,
    counts: NDArray[np.intp],
    leaf_counts: Sequence[NDArray[np.intp]],
    beta: float,
) -> None:
    if mutual_information(root.T @ counts) < 1e-3 * entropy(samples.class_counts):
        needed = 4 * float(np.quantile([critical_beta(leaf) for leaf in leaf_counts], 0.25))
        log.warning(
            "The root carries no information about the class, so the answer ignores the input."
            " Nodes pass nothing on when β is too low for the features: try --beta %s,"
            " --beta auto or --max-luts.",
            round(min(max(needed, 4 * beta), 1e4)) or 1,
        )
        return
    never = [
        repr(name)
        for name, best in zip(samples.classes, root.max(axis=0), strict=True)
        if best < 1e-3
    ]
    if never:
        log.warning(
            "No input reaches the class%s %s. A higher --beta or --n-out may help,"
            " or --max-luts with --class-weight balanced.",
            "es" if len(never) > 1 else "",
            ", ".join(never),
        )
