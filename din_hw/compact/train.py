"""Training a compact network: a budget in, a core out."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from din_hw.compact import emit
from din_hw.compact.anneal import Network, Search
from din_hw.compact.bitsets import WORD, words_for
from din_hw.compact.heads import Ballot, Codebook
from din_hw.compact.lessons import make_lessons
from din_hw.compact.literals import choose_literals
from din_hw.compact.teacher import train_teacher
from din_hw.design.calibration import ScoreLaw, SymbolLaw
from din_hw.design.graph import Design
from din_hw.samples import Samples

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CompactFit:
    design: Design
    law: SymbolLaw | ScoreLaw
    estimated_luts: int


def train_compact(
    samples: Samples,
    *,
    max_luts: int,
    balanced: bool,
    seed: int,
    measure: Callable[[Design], int] | None = None,
) -> CompactFit:
    rng = np.random.default_rng(seed)
    present, labels = np.unique(samples.labels, return_inverse=True)
    counts = np.bincount(labels)
    class_weights = counts.mean() / counts if balanced else np.ones(len(counts))
    weights = class_weights[labels]
    head = Codebook(len(present), 4)
    if max_luts >= 100:
        head = Ballot(len(present), (1,) * (7 if len(present) == 2 else 3))
    if len(present) < 2 or head.price > max_luts:
        return CompactFit(*emit.constant_design(samples, weights), 0)
    taught = replace(samples, classes=tuple(samples.classes[i] for i in present), labels=labels)
    teacher = train_teacher(taught, rng)
    pool = choose_literals(taught, teacher.importances)
    count = WORD * words_for(min(40 * len(samples), 160_000))
    search = Search(pool, make_lessons(taught, teacher, pool, class_weights, count, rng), rng)
    work = 0.02 + 5 * min(1, len(samples) / 2500) ** 1.5

    def finish(network: Network) -> CompactFit:
        if isinstance(network.head, Ballot):
            made = emit.ballot_design(
                pool, network.netlist, network.head, present, samples, weights
            )
        else:
            answers = present[network.head.counts(search.score(network)).argmax(axis=0)]
            made = emit.codebook_design(pool, network.netlist, answers, samples, weights)
        return CompactFit(*made, search.luts(network))

    network = search.anneal(search.start(head, max_luts), max_luts, work)
    fit = finish(network)
    while measure and (excess := measure(fit.design) - max_luts) > 0:
        budget = max(head.price, fit.estimated_luts - excess)
        network = search.anneal(network, budget, work / 10, 0.94)
        fit = finish(network)
    return fit
