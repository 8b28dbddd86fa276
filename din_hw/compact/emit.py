"""From a searched network to an integer design, and the class probabilities that go with it."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax

from din_hw.compact.bitsets import Indices
from din_hw.compact.heads import Ballot
from din_hw.compact.literals import LiteralPool
from din_hw.compact.loss import Floats
from din_hw.compact.netlist import ALL_ONES, Lut, Netlist
from din_hw.design.calibration import ScoreLaw, SymbolLaw, class_scores
from din_hw.design.cells import Adder, Argmax, Cell, HardNode, Mixer, Quantiser
from din_hw.design.graph import Design
from din_hw.design.simulate import trace
from din_hw.samples import Samples

_SCALES = (0.01, 20.0)  # of a score in the softmax


class _Cells:
    """The cells of a netlist, made as the head asks for them, so that none goes unread."""

    def __init__(self, pool: LiteralPool, netlist: Netlist) -> None:
        self._pool, self._netlist = pool, netlist
        self._cells: dict[str, Cell] = {}

    def add(self, cell: Cell) -> str:
        return self._cells.setdefault(cell.name, cell).name

    def design(self, classes: tuple[str, ...]) -> Design:
        return Design(layout=self._pool.layout, classes=classes, cells=tuple(self._cells.values()))

    def mixer(self, name: str, inputs: list[str]) -> str:
        return (
            self.add(Mixer(name=f"mixer_{name}", inputs=tuple(inputs))) if inputs[1:] else inputs[0]
        )

    def node(self, name: str, source: str, table: list[int], n_out: int) -> str:
        return self.add(
            HardNode(name=f"node_{name}", inputs=(source,), n_out=n_out, table=tuple(table))
        )

    def output(self, index: int) -> str:
        wire = self._lut(self._netlist.outputs[index])
        return self.bit(wire.inputs[0] if wire.inputs else 0, bool(wire.table & 1))

    def bit(self, signal: int, inverted: bool = False) -> str:
        name = f"{signal}_not" if inverted else str(signal)
        if not signal:
            nothing = self.add(Quantiser(name="quantiser_0", field=0, edges=(), symbols=(0,)))
            return self.node(name, nothing, [int(inverted)], 2)
        if signal < self._netlist.first_node:
            field, edges, is_inverse = self._pool.literals[signal]
            symbols = tuple((step + is_inverse + inverted) % 2 for step in range(len(edges) + 1))
            return self.add(
                Quantiser(name=f"quantiser_{name}", field=field, edges=edges, symbols=symbols)
            )
        if f"node_{name}" in self._cells:
            return f"node_{name}"
        inputs, table = self._lut(signal)
        source = self.mixer(str(signal), [self.bit(source) for source in inputs])
        table ^= ALL_ONES * inverted
        return self.node(name, source, [table >> line & 1 for line in range(2 ** len(inputs))], 2)

    def _lut(self, signal: int) -> Lut:
        return self._netlist.luts[signal - self._netlist.first_node]


def constant_design(samples: Samples, weights: Floats) -> tuple[Design, SymbolLaw]:
    """A core that always gives the weightiest class."""
    shares = np.bincount(samples.labels, weights, len(samples.classes)) / weights.sum()
    nothing = Quantiser(name="quantiser_0", field=0, edges=(), symbols=(0,))
    root = HardNode(
        name="node_class",
        inputs=(nothing.name,),
        n_out=len(samples.classes),
        table=(int(shares.argmax()),),
    )
    design = Design(layout=samples.layout, classes=samples.classes, cells=(nothing, root))
    return design, SymbolLaw(cell=nothing.name, rows=(tuple(shares.tolist()),))


def codebook_design(
    pool: LiteralPool, netlist: Netlist, answers: Indices, samples: Samples, weights: Floats
) -> tuple[Design, SymbolLaw]:
    """`answers` gives the class for each symbol that the netlist's outputs can spell."""
    wires = [netlist.luts[signal - netlist.first_node] for signal in netlist.outputs]
    sources = list(dict.fromkeys(source for wire in wires for source in wire.inputs))
    if not sources:
        return constant_design(samples, weights)
    # Inverted, constant and repeated outputs are folded into the table.
    symbols = np.arange(2 ** len(sources))
    spelled = np.zeros_like(symbols)
    for place, wire in enumerate(wires):
        value = symbols >> sources.index(wire.inputs[0]) & 1 if wire.inputs else 0
        spelled |= (value ^ wire.table & 1) << place
    table = answers[spelled]
    cells = _Cells(pool, netlist)
    code = cells.mixer("code", [cells.bit(source) for source in sources])
    cells.node("class", code, table.tolist(), len(samples.classes))
    design = cells.design(samples.classes)

    counts = np.zeros((len(symbols), len(samples.classes)))
    np.add.at(counts, (trace(design, samples.codes, [code])[code], samples.labels), weights)
    counts += counts.sum(axis=0) / counts.sum()
    # The teacher chose each symbol's class, and is right more often than a few rows are.
    counts[symbols, table] = counts.max(axis=1) + 1
    rows = counts / counts.sum(axis=1, keepdims=True)
    return design, SymbolLaw(cell=code, rows=tuple(map(tuple, rows.tolist())))


def ballot_design(
    pool: LiteralPool,
    netlist: Netlist,
    head: Ballot,
    labels: Indices,
    samples: Samples,
    weights: Floats,
) -> tuple[Design, SymbolLaw | ScoreLaw]:
    """`labels` gives the index in `samples.classes` of each of the head's classes."""
    cells = _Cells(pool, netlist)
    counts = [_count(cells, head, counter) for counter in range(head.counters)]
    if head.counters > 1:
        cells.add(Argmax(name="argmax_class", inputs=tuple(counts), labels=tuple(labels.tolist())))
        design = cells.design(samples.classes)
        scores = class_scores(design, samples.codes)[:, labels]
        return design, ScoreLaw(scale=_best_scale(scores, labels, samples, weights))
    leads = np.arange(sum(head.votes) + 1) - sum(head.votes) / 2
    cells.node("class", counts[0], labels[(leads > 0).astype(int)].tolist(), len(samples.classes))
    design = cells.design(samples.classes)
    seen = leads[trace(design, samples.codes, counts)[counts[0]]]
    scale = _best_scale(np.outer(seen, [0, 1]), labels, samples, weights)
    rows = np.zeros((len(leads), len(samples.classes)))
    rows[:, labels] = expit(scale * np.outer(leads, [-1, 1]))
    return design, SymbolLaw(cell=counts[0], rows=tuple(map(tuple, rows.tolist())))


def _count(cells: _Cells, head: Ballot, counter: int) -> str:
    """A counter's sum. Votes worth 1, 2, 4... are mixed into one number, which is only wiring."""
    by_worth: dict[int, list[str]] = {}
    for place, worth in enumerate(head.votes):
        by_worth.setdefault(worth, []).append(cells.output(counter * len(head.votes) + place))
    terms = [
        cells.mixer(f"votes_{counter}_{term}", [v[term] for v in by_worth.values() if v[term:]])
        for term in range(len(by_worth[1]))
    ]
    return cells.add(Adder(name=f"adder_{counter}", inputs=tuple(terms))) if terms[1:] else terms[0]


def _best_scale(scores: Floats, labels: Indices, samples: Samples, weights: Floats) -> float:
    """The scale of least log loss. One row's worth of doubt keeps it finite on clean data."""
    known = np.isin(samples.labels, labels)
    truth = samples.labels[known, None] == labels
    targets = weights[known, None] * (truth + 1 / truth.size)

    def log_loss(scale: float) -> float:
        return -float((targets * log_softmax(scale * scores[known], axis=1)).sum())

    return float(minimize_scalar(log_loss, bounds=_SCALES, method="bounded").x)
