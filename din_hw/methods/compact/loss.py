"""The loss of each row, given the network's outputs, and how it changes with them.

Every output adds its weight to the score of its group. With one group, the score is a symbol
and the loss is looked up. With a group per class, the loss is a function of the softmax.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from din_hw.methods.compact.bitsets import (
    WORD,
    Bits,
    Floats,
    Indices,
    add_where,
    inner,
    kernel,
    lowest_bit,
)

Scores = NDArray[np.int16]

CURVE_STEPS = 2048
NO_CURVE = np.zeros(1)


class Loss(NamedTuple):
    groups: Indices
    """For each output, in rising order."""
    output_weights: Indices
    table: Floats
    """One group: the loss by class and symbol. Otherwise exp(score), in three lines: for a class
    after the true one, for the true one, and for one before it, which would win a tie."""
    curve: Floats
    """The loss against the square root of the true class's probability, in `CURVE_STEPS` steps."""


class RowScores(NamedTuple):
    labels: Indices
    weights: Floats
    scores: Scores
    """Groups by rows."""
    totals: Floats
    """The softmax's denominators."""
    losses: Floats


def score_rows(loss: Loss, outputs: Bits, labels: Indices, weights: Floats) -> RowScores:
    scores = np.zeros((loss.groups[-1] + 1, len(labels)), np.int16)
    rows = RowScores(labels, weights, scores, np.empty(len(labels)), np.empty(len(labels)))
    _tally(loss, rows, outputs)
    return rows


@kernel
def _tally(loss: Loss, rows: RowScores, outputs: Bits) -> None:
    for output in range(len(outputs)):
        start = loss.groups[output] * len(rows.labels)
        for word in range(outputs.shape[1]):
            add_where(
                rows.scores, start + word * WORD, outputs[output, word], loss.output_weights[output]
            )
    for word in range(outputs.shape[1]):
        _refresh(loss, rows, word, np.int64(-1))


@inner
def _side(group: int, label: int) -> int:
    return int(group <= label) + int(group < label)


@inner
def _refresh(loss: Loss, rows: RowScores, word: int, chosen: int) -> None:
    """Work out the losses of the `chosen` rows of one word from their scores."""
    labels, _, scores, totals, losses = rows
    table, curve = loss.table, loss.curve
    while chosen:
        row = word * WORD + lowest_bit(chosen)
        chosen &= chosen - 1
        label = labels[row]
        if len(scores) == 1:
            losses[row] = table[label, scores[0, row]]
            continue
        total = 0.0
        for group in range(len(scores)):
            total += table[_side(group, label), scores[group, row]]
        totals[row] = total
        losses[row] = curve[int(CURVE_STEPS * math.sqrt(table[1, scores[label, row]] / total))]


@inner
def find_loss_deltas(
    loss: Loss,
    rows: RowScores,
    values: Bits,
    node: int,
    outputs: Indices,
    flipped: Indices,
    active: Indices,
    loss_deltas: Floats,
) -> int:
    """List the rows whose loss depends on `node`, each with its loss at 1 less its loss at 0.

    `flipped` names, for each signal, the line of `values` that it would have with `node` inverted.
    """
    groups, output_weights, table, curve = loss
    labels, weights, scores, totals, losses = rows
    moved = np.empty(len(outputs), np.int64)
    moves = 0
    for output in range(len(outputs)):
        moved[moves] = output
        moves += flipped[outputs[output]] != outputs[output]
    # For each row of one word: the group that moved last, its score, and the softmax's terms.
    last, latest = np.empty(WORD, np.int64), np.empty(WORD, np.int64)
    own, total = np.empty(WORD, np.int64), np.empty(WORD, np.float64)
    softmax = len(scores) > 1
    count = 0
    for word in range(values.shape[1]):
        touched = 0
        for move in range(moves):
            output = moved[move]
            group, weight, now = (
                groups[output],
                output_weights[output],
                values[outputs[output], word],
            )
            flips = now ^ values[flipped[outputs[output]], word]
            fresh = flips & ~touched
            touched |= flips
            while fresh:
                bit = lowest_bit(fresh)
                fresh &= fresh - 1
                last[bit] = -1
                if softmax:
                    row = word * WORD + bit
                    own[bit], total[bit] = scores[labels[row], row], totals[row]
            while flips:
                bit = lowest_bit(flips)
                flips &= flips - 1
                row = word * WORD + bit
                before = latest[bit] if last[bit] == group else scores[group, row]
                after = before + weight * (1 - 2 * (now >> bit & 1))
                last[bit], latest[bit] = group, after
                if softmax:
                    side = _side(group, labels[row])
                    total[bit] += table[side, after] - table[side, before]
                    own[bit] += (after - before) * (side == 1)
        while touched:
            bit = lowest_bit(touched)
            touched &= touched - 1
            row = word * WORD + bit
            if softmax:
                mine = table[1, own[bit]]
                flipped_loss = curve[int(CURVE_STEPS * math.sqrt(mine / max(mine, total[bit])))]
            else:
                flipped_loss = table[labels[row], latest[bit]]
            loss_delta = (flipped_loss - losses[row]) * weights[row]
            active[count], loss_deltas[count] = (
                row,
                loss_delta * (1 - 2 * (values[node, word] >> bit & 1)),
            )
            count += loss_delta != 0
    return count


@inner
def move_scores(
    loss: Loss, rows: RowScores, values: Bits, changed: int, outputs: Indices, flipped: Indices
) -> None:
    """Give the rows in the line `changed` the scores and losses of the flipped outputs."""
    for output in range(len(outputs)):
        signal, weight = outputs[output], loss.output_weights[output]
        if flipped[signal] != signal:
            start = loss.groups[output] * len(rows.labels)
            for word in range(values.shape[1]):
                now = values[signal, word]
                flips = (now ^ values[flipped[signal], word]) & values[changed, word]
                add_where(rows.scores, start + word * WORD, flips & ~now, weight)
                add_where(rows.scores, start + word * WORD, flips & now, -weight)
    for word in range(values.shape[1]):
        if values[changed, word]:
            _refresh(loss, rows, word, values[changed, word])
