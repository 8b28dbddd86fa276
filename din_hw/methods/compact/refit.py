"""One pass of the search: each node in turn gets a new table and, where it pays, new inputs.

The objective is the rows' weighted loss plus a price for each LUT. Inverting a node and pushing
the change to the outputs gives the change in each row's loss; from those, the best table for any
choice of inputs follows exactly, whatever else reads the node.
"""

import math
from typing import NamedTuple

import numpy as np

from din_hw.methods.compact.bitsets import WORD, Bits, Floats, Indices, inner, kernel, look_up
from din_hw.methods.compact.loss import Loss, RowScores, find_loss_deltas, move_scores
from din_hw.methods.compact.screen import TABLE_ROWS, Screen, count_sample, rate_candidates
from din_hw.methods.compact.wiring import FAN_IN, Wiring, connect, fan_in, survey

DRAWS = 4
"""Uniform random numbers for each visit."""
_INPUT_PRICE = 0.05  # in LUTs: an input that does next to nothing is better left free


class Rules(NamedTuple):
    price: float
    """The loss that one LUT is worth."""
    temperature: float
    """The mean rise of the objective that a change of inputs may bring."""
    drop_inputs_rate: float
    """The share of visits that start by cutting two inputs."""
    room: int
    """LUTs that the pass may add."""
    depth: int
    sample: int
    """Rows that screen the candidates for an input."""


class Visit(NamedTuple):
    """The rows whose loss depends on the node being visited, and their addresses in its table."""

    active: Indices
    loss_deltas: Floats
    addresses: Indices
    sums: Floats
    """Loss deltas by address."""
    flipped: Indices


def make_visit(rows: int, signals: int) -> Visit:
    active, addresses = np.zeros((2, rows + 1), np.int64)
    return Visit(active, np.zeros(rows + 1), addresses, np.zeros(TABLE_ROWS), np.arange(signals))


@kernel
def refit_pass(
    wiring: Wiring,
    values: Bits,
    loss: Loss,
    rows: RowScores,
    screen: Screen,
    visit: Visit,
    rules: Rules,
    nodes: Indices,
    words: Indices,
    draws: Floats,
) -> None:
    """Visit `nodes`. `values` has a line per signal, one more per node, and one to spare."""
    inputs, tables, flipped, order = wiring.inputs, wiring.tables, visit.flipped, wiring.order
    nodes_in_all, spare = len(tables) - wiring.first_node, len(values) - 1
    live, room = survey(wiring), rules.room
    for turn in range(len(nodes)):
        node = nodes[turn]
        is_too_deep = wiring.levels[node] + wiring.heights[node] >= rules.depth
        if not wiring.readers[node] or (is_too_deep and not wiring.prices[node]):
            continue
        flipped[node] = node + nodes_in_all
        for word in range(values.shape[1]):
            values[node + nodes_in_all, word] = ~values[node, word]
        for position in range(live):
            n = order[position]
            a, b, c, d = inputs[n, 0], inputs[n, 1], inputs[n, 2], inputs[n, 3]
            if flipped[a] + flipped[b] + flipped[c] + flipped[d] != a + b + c + d:
                flipped[n] = n + nodes_in_all
                look_up(
                    values, flipped[n], tables[n], flipped[a], flipped[b], flipped[c], flipped[d]
                )
        outputs = wiring.outputs
        count = find_loss_deltas(
            loss, rows, values, node, outputs, flipped, visit.active, visit.loss_deltas
        )
        start = int(draws[turn, 0] * len(words))
        for place in range(len(screen.words)):
            screen.words[place] = words[(start + place) % len(words)]
        changed, luts = _refit(wiring, values, screen, visit, rules, node, count, room, draws[turn])
        if changed:
            a, b, c, d = inputs[node, 0], inputs[node, 1], inputs[node, 2], inputs[node, 3]
            look_up(values, spare, tables[node], a, b, c, d)
            for word in range(values.shape[1]):
                values[spare, word] ^= values[node, word]
            move_scores(loss, rows, values, spare, outputs, flipped)
        for position in range(live):
            n = order[position]
            flipped_line, flipped[n] = flipped[n], n
            if changed and flipped_line != n:
                for word in range(values.shape[1]):
                    values[n, word] ^= (values[n, word] ^ values[flipped_line, word]) & values[
                        spare, word
                    ]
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
    total_delta = _sort_rows(values, visit, count, was)
    table = refitted = _best_table(sums, old_table, np.int64(FAN_IN))
    bar = _least_loss(sums, np.int64(FAN_IN)) - rules.temperature * math.log(1 - draws[1])
    luts, unit = 0, total_delta / (rules.sample * (8 if count <= rules.sample else 1))

    cuts = 2 if draws[2] < rules.drop_inputs_rate and old_fan_in > 2 else 0
    for cut in range(cuts):
        pair = int(draws[3] * 12)
        slot = (pair + cut * (1 + pair // FAN_IN)) % FAN_IN
        luts += connect(wiring, node, slot, np.int64(0))
        table = _rewire_rows(values, visit, count, slot, np.int64(0), table)
    for _ in range(max(1, FAN_IN - fan_in(inputs, node)) if total_delta else 0):
        count_sample(screen, visit.active, visit.loss_deltas, visit.addresses, count, unit)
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
    words, candidate_losses, flipped = screen.words, screen.candidate_losses, visit.flipped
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
        for candidate in range(len(candidate_losses)):
            if candidate_losses[candidate] < least:
                signal = words[candidate >> 6] * WORD + (candidate & 63)
                candidate_loss = candidate_losses[candidate] + price * charges[signal] * (
                    readers[signal] == 0
                )
                is_new = signal != a and signal != b and signal != c and signal != d and signal > 0
                is_early = flipped[signal] == signal and levels[signal] <= deepest
                if candidate_loss < least and is_new and is_early:
                    least, source = candidate_loss, signal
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
    """Find each active row's address. Returns the sum of the deltas' sizes."""
    active, loss_deltas, addresses, sums, _ = visit
    a, b, c, d = inputs
    for address in range(TABLE_ROWS):
        sums[address] = 0
    total_delta = 0.0
    for index in range(count):
        word, bit = np.uint64(active[index] >> 6), active[index] & 63
        address = (values[a, word] >> bit & 1) | (values[b, word] >> bit & 1) << 1
        address |= (values[c, word] >> bit & 1) << 2 | (values[d, word] >> bit & 1) << 3
        addresses[index] = address
        sums[np.uint64(address)] += loss_deltas[index]
        total_delta += abs(loss_deltas[index])
    return total_delta


@inner
def _trial_loss(values: Bits, visit: Visit, count: int, slot: int, source: int) -> float:
    active, loss_deltas, addresses, _, _ = visit
    sums, line = np.zeros(TABLE_ROWS), values[source]
    for index in range(count):
        bit = line[np.uint64(active[index] >> 6)] >> (active[index] & 63) & 1
        sums[np.uint64(addresses[index] & ~(1 << slot) | bit << slot)] += loss_deltas[index]
    return _least_loss(sums, np.int64(FAN_IN))


@inner
def _rewire_rows(values: Bits, visit: Visit, count: int, slot: int, source: int, table: int) -> int:
    """Move the rows to their addresses with `source` in `slot`, and return the best table."""
    active, loss_deltas, addresses, sums, _ = visit
    line = values[source]
    for address in range(TABLE_ROWS):
        sums[address] = 0
    for index in range(count):
        bit = line[np.uint64(active[index] >> 6)] >> (active[index] & 63) & 1
        addresses[index] = addresses[index] & ~(1 << slot) | bit << slot
        sums[np.uint64(addresses[index])] += loss_deltas[index]
    # An address with no rows follows its neighbour across the new input.
    return _best_table(sums, _best_table(sums, table, slot), np.int64(FAN_IN))


@inner
def _least_loss(sums: Floats, ignored: int) -> float:
    """The best table's loss, less that of a table of zeros. It may have to ignore one input."""
    loss, other = 0.0, (1 << ignored) % TABLE_ROWS
    for address in range(TABLE_ROWS):
        loss += min(0.0, sums[address] + sums[address ^ other])
    return loss / 2


@inner
def _best_table(sums: Floats, table: int, ignored: int) -> int:
    """The table behind `_least_loss`. Where the loss is the same, `table` stands."""
    best, other = 0, (1 << ignored) % TABLE_ROWS
    for address in range(TABLE_ROWS):
        loss_delta = sums[address] + sums[address ^ other]
        best |= (int(loss_delta < 0) if loss_delta else table >> (address & ~other) & 1) << address
    return best
