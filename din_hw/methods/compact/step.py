"""One step of the search: a netlist is laid out in arrays, swept, and read back."""

import numpy as np

from din_hw.methods.compact import bitsets
from din_hw.methods.compact.batches import Batch
from din_hw.methods.compact.bitsets import WORD, Bits, words_for
from din_hw.methods.compact.loss import Loss, Rows, score_rows
from din_hw.methods.compact.lut_graph import Lut, Netlist, tidy, with_seedlings
from din_hw.methods.compact.refit import DRAWS, Rules, make_visit, sweep
from din_hw.methods.compact.screen import make_screen
from din_hw.methods.compact.teacher_rows import Lessons
from din_hw.methods.compact.wiring import FAN_IN, Wiring

_SEEDLINGS = 0.4  # per node
_SCREENED_WORDS = 16  # of candidate signals, in one visit


def improve(
    lessons: Lessons,
    netlist: Netlist,
    batch: Batch,
    loss: Loss,
    rules: Rules,
    rng: np.random.Generator,
) -> tuple[Netlist, Rows, float]:
    """The netlist after one sweep, the batch's rows as it scores them, and the work done."""
    netlist = with_seedlings(netlist, int(_SEEDLINGS * len(netlist.luts)) + 1, rng)
    first, wiring = netlist.first_node, lay_out(netlist, lessons.pool.prices)
    signals, outputs = len(wiring.tables), wiring.outputs
    values, by_row = _signals(lessons.by_row[batch.lessons], netlist, signals)
    rows = score_rows(loss, values[outputs], lessons.labels[batch.lessons], batch.weights)

    # An output that copies a node is one more place to grow, so it gets a seedling's chance.
    skipped = np.zeros(signals, bool)
    is_spared = rng.random(len(outputs)) > _SEEDLINGS / FAN_IN
    skipped[outputs] = is_spared & (wiring.inputs[outputs, 0] >= first)
    turns = first + rng.permutation(np.flatnonzero(~skipped[first : first + len(netlist.luts)]))
    screen = make_screen(by_row, min(_SCREENED_WORDS, signals // WORD))
    order, draws = rng.permutation(signals // WORD), rng.random((len(turns), DRAWS))
    visit = make_visit(len(by_row), signals)
    sweep(wiring, values, loss, rows, screen, visit, rules, turns, order, draws)

    live = wiring.order[: np.count_nonzero(wiring.readers[first:])]
    found = zip(wiring.inputs[live].tolist(), wiring.tables[live].tolist(), strict=True)
    luts = [Lut(tuple(inputs), table) for inputs, table in found]
    by_signal = dict(zip(live.tolist(), luts, strict=True))
    work = (len(turns) + 20) * (len(by_row) + 8000) * 1e-8
    return tidy(first, by_signal, netlist.outputs, lessons.pool.expand), rows, work


def lay_out(netlist: Netlist, literal_prices: bitsets.Indices) -> Wiring:
    first = netlist.first_node
    signals = first + WORD * words_for(len(netlist.luts))
    inputs = np.zeros((signals, FAN_IN), np.int64)
    tables, prices, readers, charges, levels, heights, order = np.zeros((7, signals), np.int64)
    used = slice(first, first + len(netlist.luts))
    inputs[used], tables[used] = netlist.arrays()
    prices[:first], prices[used] = literal_prices, inputs[used, 1] > 0
    outputs, stack = np.array(netlist.outputs), np.zeros(FAN_IN * signals, np.int64)
    return Wiring(
        inputs, tables, prices, outputs, first, readers, charges, levels, heights, order, stack
    )


def _signals(literals: Bits, netlist: Netlist, signals: int) -> tuple[Bits, Bits]:
    """Every signal's value for the rows `literals`: by signal, as `sweep` wants it, and by row."""
    first, words = netlist.first_node, len(literals) // WORD
    values = np.empty((2 * signals - first + 1, words), np.int64)
    bitsets.transpose(literals, values, 0, words)
    values[first:signals] = 0
    bitsets.evaluate(values, first, *netlist.arrays())
    by_row = np.empty((len(literals), signals // WORD), np.int64)
    by_row[:, : first // WORD] = literals
    bitsets.transpose(values, by_row, first // WORD, signals // WORD)
    return values, by_row
