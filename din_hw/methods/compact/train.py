"""Training a compact network: a budget in, a core out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from din_hw.base import progress
from din_hw.base.messages import counted, listed
from din_hw.base.option_names import notices
from din_hw.data.samples import Samples
from din_hw.design.graph import Design
from din_hw.design.simulate import simulate
from din_hw.methods.compact.anneal import ENDING, Candidate, Run, count_luts, error
from din_hw.methods.compact.bitsets import Floats, Indices, words_for
from din_hw.methods.compact.emit import CompactFit, Emitter
from din_hw.methods.compact.head_choice import candidate_heads, choose_head, finish
from din_hw.methods.compact.teacher import train_teacher
from din_hw.methods.compact.teacher_rows import TeacherRows, make_teacher_rows

log = notices(__name__)

Measure = Callable[[Design], int]

_MOST_ROWS = 200_000  # that the teacher learns from
_USUAL_LUTS = 512  # larger networks get more teacher rows and more work
_USUAL_WORK = 10.0
_MOST_WORK = 600.0
_WASTE = 0.06  # of the budget: if synthesis leaves more unspent, the search goes on


def train_compact(
    samples: Samples, *, max_luts: int, balanced: bool, seed: int, measure: Measure | None = None
) -> CompactFit:
    """The most accurate network found within `max_luts`: by `measure`, or else by estimate."""
    rng = np.random.default_rng(seed)
    counts = samples.class_counts
    present = np.flatnonzero(counts)
    class_weights = 1 / np.maximum(counts, 1) if balanced else np.ones(len(counts))
    weights = class_weights[samples.labels]
    weights /= weights.mean()
    # More LUTs than this could only learn the rows by heart.
    budget = min(max_luts, 32 + 8 * len(present) + len(samples) // 4)
    teacher_rows = _prepare(samples, present, class_weights[present], budget, rng)
    emitter = Emitter(teacher_rows, samples, present, weights)
    search = _Search(teacher_rows, emitter, _work(samples, budget), rng)
    network = search.afresh(budget)
    if measure:
        network = search.hold_to(max_luts, network, measure)
    fit = emitter.fit(network)
    is_tight = budget == max_luts and (
        network is None or network.lut_price > teacher_rows.least_lut_price
    )
    if not (is_tight and _warn_of_budget(teacher_rows, network, max_luts)):
        _warn_of_silent_classes(samples, fit.design)
    return fit


def _prepare(
    samples: Samples, present: Indices, class_weights: Floats, budget: int, rng: np.random.Generator
) -> TeacherRows:
    """The teacher's rows, in the classes that are `present`, numbered from 0."""
    labels = np.searchsorted(present, samples.labels)
    taught = replace(samples, classes=tuple(samples.classes[i] for i in present), labels=labels)
    if len(taught) > _MOST_ROWS:
        # Common classes are thinned, and weigh more for it, so that rare ones lose no row.
        counts = taught.class_counts
        shares = np.minimum(1, _MOST_ROWS / np.sqrt(counts) / np.sqrt(counts).sum())
        taught = taught.take(np.flatnonzero(rng.random(len(taught)) < shares[labels]))
        class_weights = class_weights / shares
    rows, fields = taught.codes.shape
    most = min(240_000, 100_000_000 // fields) * max(1, budget / _USUAL_LUTS)
    count = max(rows, int(min(most, 1_000_000, rows * min(100, 16 + rows // 10))))
    # Sums over several threads would round differently on each machine.
    with threadpool_limits(1), progress.step("Training the teacher"):
        teacher = train_teacher(taught, rng)
        return make_teacher_rows(taught, teacher, class_weights, words_for(count), rng)


def _work(samples: Samples, budget: int) -> float:
    """Small tables have little to teach, and neither do long ones of a few different rows."""
    size = max(1, min(budget, len(samples) / 16) / _USUAL_LUTS)
    rows = 4 * len({row.tobytes() for row in samples.codes[:: len(samples) // 10_000 + 1]})
    rows = min(rows, len(samples))
    return min(_MOST_WORK, _USUAL_WORK * min(1, rows / 2500) ** 1.5 * size**1.6)


@dataclass(frozen=True)
class _Search:
    """A network of None stands for the constant core, which needs no LUT."""

    teacher_rows: TeacherRows
    emitter: Emitter
    work: float
    rng: np.random.Generator

    def afresh(self, budget: int) -> Candidate | None:
        heads = candidate_heads(len(self.emitter.present), budget)
        return choose_head(self.teacher_rows, heads, budget, self.work, self.rng) if heads else None

    def grow(self, network: Candidate, budget: int) -> Candidate:
        cheaper = replace(network, lut_price=network.lut_price / 2)
        run = Run(self.teacher_rows, cheaper, budget, self.work / 3, self.rng, start=0.5)
        return finish([run], "Spending the rest of the budget")[0].best

    def shrink(self, network: Candidate, budget: int) -> Candidate | None:
        if budget < network.head.price:
            return self.afresh(budget)
        run = Run(self.teacher_rows, network, budget, self.work / 8, self.rng, ENDING)
        return finish([run], "Fitting the budget")[0].best

    def hold_to(
        self, max_luts: int, network: Candidate | None, measure: Measure
    ) -> Candidate | None:
        """Grow once if the estimate was too high; then shrink, by ever more, until it fits."""
        if network is None:
            return None
        cost, luts = (
            measure(self.emitter.fit(network).design),
            count_luts(self.teacher_rows, network),
        )
        fallback = None
        if 0 < cost < (1 - _WASTE) * max_luts - 1 and luts >= (1 - _WASTE) * max_luts:
            fallback, network = network, self.grow(network, luts + (max_luts - cost) * 3 // 4)
        elif cost <= max_luts:
            return network
        margin = 0
        while network and (excess := measure(self.emitter.fit(network).design) - max_luts) > 0:
            luts = count_luts(self.teacher_rows, network)
            network = self.shrink(network, luts * max_luts // (max_luts + excess) - margin)
            margin = 2 * margin + 1
        found = [candidate for candidate in (network, fallback) if candidate]
        return min(found, key=lambda candidate: error(self.teacher_rows, candidate), default=None)


def _warn_of_budget(teacher_rows: TeacherRows, network: Candidate | None, max_luts: int) -> bool:
    """Warns, and returns True, if the network misses most of what there is to learn."""
    gains = np.bincount(teacher_rows.labels, teacher_rows.weights) / len(teacher_rows)
    attainable = gains.sum() - gains.max()  # what the teacher gains over the best constant answer
    missed = min(attainable, error(teacher_rows, network)) if network else attainable
    if missed <= max(attainable / 2, 0.01):
        return False
    log.warning(
        "A budget of %s is too small for a useful core: this one gets %.0f%% of what a software"
        " model gains over a constant answer. Raise --max-luts.",
        counted(max_luts, "LUT"),
        100 * (1 - missed / attainable),
    )
    return True


def _warn_of_silent_classes(samples: Samples, design: Design) -> None:
    answered = np.bincount(simulate(design, samples.codes), minlength=len(samples.classes))
    silent = np.flatnonzero((samples.class_counts > 0) & (answered == 0))
    if np.count_nonzero(answered) == 1:
        log.warning(
            "The core gives every training row the class %r: no pattern was found that beats"
            " that. If the other classes are rare but matter, try --class-weight balanced.",
            samples.classes[answered.argmax()],
        )
    elif len(silent):
        log.warning(
            "The core never answers %s on the training rows. A larger --max-luts or"
            " --class-weight balanced may help.",
            listed([samples.classes[label] for label in silent]),
        )
