"""One sweep of the search: each node in turn gets a new table and, where it pays, new inputs.

The objective is the rows' weighted loss plus a price for each LUT. Inverting a node and pushing
the change to the outputs gives each row's stake in it; from the stakes, the best table for any
choice of inputs follows exactly, whatever else reads the node.
"""

import math
from typing import NamedTuple

import numpy as np

from din_hw.methods.compact.bitsets import WORD, Bits, Floats, Indices, inner, kernel, look_up
from din_hw.methods.compact.loss import Loss, Rows, find_stakes, move_scores
from din_hw.methods.compact.screen import CELLS, Screen, count_sample, rate_candidates
from din_hw.methods.compact.wiring import FAN_IN, Wiring, connect, fan_in, survey

DRAWS = 4
"""Uniform random numbers for each visit."""
_INPUT_PRICE = 0.05  # in LUTs: an input that does next to nothing is better left free


class Rules(NamedTuple):
    price: float
    """The loss that one LUT is worth."""
    temperature: float
    """The mean rise of the objective that a change of inputs may bring."""
    kick: float
    """The share of visits that start by cutting two inputs."""
    room: int
    """LUTs that the sweep may add."""
    depth: int
    sample: int
    """Rows that screen the candidates for an input."""


class Visit(NamedTuple):
    """The rows that have a stake in the node being visited, and the table cell of each."""

    active: Indices
    stakes: Floats
    cells: Indices
    sums: Floats
    """Stakes by cell."""
    twins: Indices


def make_visit(rows: int, signals: int) -> Visit:
    active, cells = np.zeros((2, rows + 1), np.int64)
    return Visit(active, np.zeros(rows + 1), cells, np.zeros(CELLS), np.arange(signals))


@kernel
def sweep(
    wiring: Wiring,
    values: Bits,
    loss: Loss,
    rows: Rows,
    screen: Screen,
    visit: Visit,
    rules: Rules,
    nodes: Indices,
    words: Indices,
    draws: Floats,
) -> None:
    """Visit `nodes`. `values` has a line per signal, one more per node, and one to spare."""
    inputs, tables, twins, order = wiring.inputs, wiring.tables, visit.twins, wiring.order
    nodes_in_all, spare = len(tables) - wiring.first_node, len(values) - 1
    live, room = survey(wiring), rules.room
    for turn in range(len(nodes)):
        node = nodes[turn]
        is_too_deep = wiring.levels[node] + wiring.heights[node] >= rules.depth
        if not wiring.readers[node] or (is_too_deep and not wiring.prices[node]):
            continue
        twins[node] = node + nodes_in_all
        for word in range(values.shape[1]):
            values[node + nodes_in_all, word] = ~values[node, word]
        for position in range(live):
            n = order[position]
            a, b, c, d = inputs[n, 0], inputs[n, 1], inputs[n, 2], inputs[n, 3]
            if twins[a] + twins[b] + twins[c] + twins[d] != a + b + c + d:
                twins[n] = n + nodes_in_all
                look_up(values, twins[n], tables[n], twins[a], twins[b], twins[c], twins[d])
        outputs = wiring.outputs
        count = find_stakes(loss, rows, values, node, outputs, twins, visit.active, visit.stakes)
        start = int(draws[turn, 0] * len(words))
        for place in range(len(screen.words)):
            screen.words[place] = words[(start + place) % len(words)]
        changed, luts = _refit(wiring, values, screen, visit, rules, node, count, room, draws[turn])
        if changed:
            a, b, c, d = inputs[node, 0], inputs[node, 1], inputs[node, 2], inputs[node, 3]
            look_up(values, spare, tables[node], a, b, c, d)
            for word in range(values.shape[1]):
                values[spare, word] ^= values[node, word]
            move_scores(loss, rows, values, spare, outputs, twins)
        for position in range(live):
            n = order[position]
            twin, twins[n] = twins[n], n
            if changed and twin != n:
                for word in range(values.shape[1]):
                    values[n, word] ^= (values[n, word] ^ values[twin, word]) & values[spare, word]
        if changed:
            live, room = survey(wiring), room - luts


@inner
def _refit(
    wiring: Wiring,
    values: Bits,
    screen: Screen,
    visit: Visit,
    rules: Rules,
    node: int,
    count: int,
    room: int,
    draws: Floats,
) -> tuple[bool, int]:
    """Look for better inputs and fit the table. Returns whether it changed, and the LUTs added."""
    inputs, sums = wiring.inputs, visit.sums
    was = (inputs[node, 0], inputs[node, 1], inputs[node, 2], inputs[node, 3])
    old_table, old_fan_in = wiring.tables[node], fan_in(inputs, node)
    at_stake = _sort_rows(values, visit, count, was)
    table = refitted = _best_table(sums, old_table, np.int64(FAN_IN))
    bar = _least_loss(sums, np.int64(FAN_IN)) - rules.temperature * math.log(1 - draws[1])
    luts, unit = 0, at_stake / (rules.sample * (8 if count <= rules.sample else 1))

    cuts = 2 if draws[2] < rules.kick and old_fan_in > 2 else 0
    for cut in range(cuts):
        pair = int(draws[3] * 12)
        slot = (pair + cut * (1 + pair // FAN_IN)) % FAN_IN
        luts += connect(wiring, node, slot, np.int64(0))
        table = _rewire_rows(values, visit, count, slot, np.int64(0), table)
    for _ in range(max(1, FAN_IN - fan_in(inputs, node)) if at_stake else 0):
        count_sample(screen, visit.active, visit.stakes, visit.cells, count, unit)
        slot, source = _best_move(wiring, values, screen, visit, rules, node, count, unit)
        if source:
            luts += connect(wiring, node, slot, source)
            table = _rewire_rows(values, visit, count, slot, source, table)
    for slot in range(FAN_IN):
        source = inputs[node, slot]
        if source:
            saved = -connect(wiring, node, slot, np.int64(0))
            harm = _least_loss(sums, slot) - _least_loss(sums, np.int64(FAN_IN))
            if harm <= rules.price * (saved + _INPUT_PRICE):
                luts -= saved
                table = _rewire_rows(values, visit, count, slot, np.int64(0), table)
            else:
                connect(wiring, node, slot, source)

    spent = rules.price * (luts + _INPUT_PRICE * (fan_in(inputs, node) - old_fan_in))
    if _least_loss(sums, np.int64(FAN_IN)) + spent <= bar and luts <= max(room, 0):
        wiring.tables[node] = table
        return True, luts
    for slot in range(FAN_IN):
        connect(wiring, node, slot, was[slot])
    wiring.tables[node] = refitted
    return refitted != old_table, 0


@inner
def _best_move(
    wiring: Wiring,
    values: Bits,
    screen: Screen,
    visit: Visit,
    rules: Rules,
    node: int,
    count: int,
    unit: float,
) -> tuple[int, int]:
    """The best other source for any one input: each input's favourite is tried on every row."""
    inputs, readers, charges, levels = wiring.inputs, wiring.readers, wiring.charges, wiring.levels
    words, regrets, twins = screen.words, screen.regrets, visit.twins
    free = FAN_IN - fan_in(inputs, node)
    deepest = max(rules.depth - wiring.heights[node], levels[node]) - 1
    a, b, c, d = inputs[node, 0], inputs[node, 1], inputs[node, 2], inputs[node, 3]
    best, best_slot, best_source, free_tried = math.inf, 0, 0, False
    for slot in range(FAN_IN):
        old = inputs[node, slot]
        if (old and free > 1) or (not old and free_tried):
            continue
        free_tried |= not old
        rate_candidates(screen, slot, free > 1)
        luts = connect(wiring, node, slot, np.int64(0))
        least, source, price = math.inf, 0, rules.price / unit
        for candidate in range(len(regrets)):
            if regrets[candidate] < least:
                signal = words[candidate >> 6] * WORD + (candidate & 63)
                regret = regrets[candidate] + price * charges[signal] * (readers[signal] == 0)
                is_new = signal != a and signal != b and signal != c and signal != d and signal > 0
                is_early = twins[signal] == signal and levels[signal] <= deepest
                if regret < least and is_new and is_early:
                    least, source = regret, signal
        luts += connect(wiring, node, slot, source)
        connect(wiring, node, slot, old)
        if free > 1:
            return slot, source
        objective = _trial_loss(values, visit, count, slot, source) + rules.price * luts
        if objective < best:
            best, best_slot, best_source = objective, slot, source
    return best_slot, best_source


@inner
def _sort_rows(values: Bits, visit: Visit, count: int, inputs: tuple[int, int, int, int]) -> float:
    """Put each active row in its cell. Returns the total at stake."""
    active, stakes, cells, sums, _ = visit
    a, b, c, d = inputs
    for cell in range(CELLS):
        sums[cell] = 0
    at_stake = 0.0
    for index in range(count):
        word, bit = np.uint64(active[index] >> 6), active[index] & 63
        cell = (values[a, word] >> bit & 1) | (values[b, word] >> bit & 1) << 1
        cell |= (values[c, word] >> bit & 1) << 2 | (values[d, word] >> bit & 1) << 3
        cells[index] = cell
        sums[np.uint64(cell)] += stakes[index]
        at_stake += abs(stakes[index])
    return at_stake


@inner
def _trial_loss(values: Bits, visit: Visit, count: int, slot: int, source: int) -> float:
    active, stakes, cells, _, _ = visit
    sums, line = np.zeros(CELLS), values[source]
    for index in range(count):
        bit = line[np.uint64(active[index] >> 6)] >> (active[index] & 63) & 1
        sums[np.uint64(cells[index] & ~(1 << slot) | bit << slot)] += stakes[index]
    return _least_loss(sums, np.int64(FAN_IN))


@inner
def _rewire_rows(values: Bits, visit: Visit, count: int, slot: int, source: int, table: int) -> int:
    """Move the rows to their cells with `source` in `slot`, and return the best table."""
    active, stakes, cells, sums, _ = visit
    line = values[source]
    for cell in range(CELLS):
        sums[cell] = 0
    for index in range(count):
        bit = line[np.uint64(active[index] >> 6)] >> (active[index] & 63) & 1
        cells[index] = cells[index] & ~(1 << slot) | bit << slot
        sums[np.uint64(cells[index])] += stakes[index]
    # A cell with no rows follows its neighbour across the new input.
    return _best_table(sums, _best_table(sums, table, slot), np.int64(FAN_IN))


@inner
def _least_loss(sums: Floats, ignored: int) -> float:
    """The best table's loss, less that of a table of zeros. It may have to ignore one input."""
    loss, other = 0.0, (1 << ignored) % CELLS
    for cell in range(CELLS):
        loss += min(0.0, sums[cell] + sums[cell ^ other])
    return loss / 2


@inner
def _best_table(sums: Floats, table: int, ignored: int) -> int:
    """The table behind `_least_loss`. Cells with nothing at stake keep their value in `table`."""
    best, other = 0, (1 << ignored) % CELLS
    for cell in range(CELLS):
        stake = sums[cell] + sums[cell ^ other]
        best |= (int(stake < 0) if stake else table >> (cell & ~other) & 1) << cell
    return best
