"""The loss of each row, given the network's outputs, and how it changes with them.

Every output adds its weight to the score of its group. With one group, the score is a symbol
and the loss is looked up. With a group per class, the loss is a function of the softmax.
"""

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
_OWN, _TOTAL = -2, -1  # lines of the terms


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
    terms: NDArray[np.float32]
    """Of a softmax: a line for each group, then the true class's line, then their total."""
    losses: Floats


def score_rows(loss: Loss, outputs: Bits, labels: Indices, weights: Floats) -> RowScores:
    scores = np.zeros((loss.groups[-1] + 1, len(labels)), np.int16)
    terms = np.empty((len(scores) + 2 if len(scores) > 1 else 0, len(labels)), np.float32)
    rows = RowScores(labels, weights, scores, terms, np.empty(len(labels)))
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
def _curve_step(own: np.float32, total: np.float32) -> np.int32:
    return np.int32(np.float32(CURVE_STEPS) * np.sqrt(own / (total if total > own else own)))


@inner
def _refresh(loss: Loss, rows: RowScores, word: int, chosen: int) -> None:
    """Work out the losses of the `chosen` rows of one word from their scores."""
    labels, _, scores, terms, losses = rows
    table, curve = loss.table, loss.curve
    while chosen:
        row = np.uint64(word * WORD + lowest_bit(chosen))
        chosen &= chosen - 1
        label = labels[row]
        if len(scores) == 1:
            losses[row] = table[label, scores[0, row]]
            continue
        total = 0.0
        for group in range(len(scores)):
            terms[group, row] = term = table[_side(group, label), np.uint16(scores[group, row])]
            total += term
        terms[_OWN, row], terms[_TOTAL, row] = terms[label, row], total
        losses[row] = curve[_curve_step(terms[_OWN, row], terms[_TOTAL, row])]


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
    The loops over the 64 rows of a word have no branch, so they become vector instructions.
    """
    groups, output_weights, table, curve = loss
    labels, weights, scores, terms, losses = rows
    moved = np.empty(len(outputs), np.int64)
    moves = 0
    for output in range(len(outputs)):
        moved[moves] = output
        moves += flipped[outputs[output]] != outputs[output]
    softmax = len(scores) > 1
    # What one vote more, or one less, makes of a term.
    up, down = np.float32(table[1, 1] / table[1, 0]), np.float32(table[1, 0] / table[1, 1])
    places = np.empty(WORD, np.int16)  # in the table, or on the curve
    term, own, total = np.empty((3, WORD), np.float32)
    count = 0
    for word in range(values.shape[1]):
        first, touched, loaded = np.uint64(word * WORD), 0, -1
        for move in range(moves):
            output = moved[move]
            group, now = groups[output], values[outputs[output], word]
            flips = now ^ values[flipped[outputs[output]], word]
            if not flips:
                continue
            if softmax:
                for bit in range(np.uint64(WORD * (not touched))):
                    own[bit], total[bit] = terms[_OWN, first + bit], terms[_TOTAL, first + bit]
                for bit in range(np.uint64(WORD * (loaded != group))):
                    term[bit] = terms[group, first + bit]
                for bit in range(np.uint64(WORD)):
                    factor = down if now >> np.int64(bit) & 1 else up
                    after = term[bit] * (factor if flips >> np.int64(bit) & 1 else np.float32(1))
                    own[bit] = after if labels[first + bit] == group else own[bit]
                    term[bit], total[bit] = after, total[bit] + (after - term[bit])
            else:
                for bit in range(np.uint64(WORD * (not touched))):
                    places[bit] = scores[0, first + bit]
                add_where(places, 0, flips & ~now, output_weights[output])
                add_where(places, 0, flips & now, -output_weights[output])
            touched, loaded = touched | flips, group
        if softmax and touched:
            for bit in range(WORD):
                places[bit] = _curve_step(own[bit], total[bit])
        while touched:
            bit = lowest_bit(touched)
            touched &= touched - 1
            row, place = first + np.uint64(bit), np.uint16(places[np.uint64(bit)])
            flipped_loss = curve[place] if softmax else table[labels[row], place]
            loss_delta = (flipped_loss - losses[row]) * weights[row]
            active[count] = row
            loss_deltas[count] = loss_delta * (1 - 2 * (values[node, word] >> bit & 1))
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
