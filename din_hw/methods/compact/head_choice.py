"""Choosing a head: short trials of several, then a long search from the best."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np

from din_hw.base import progress
from din_hw.design.layout import bits_for
from din_hw.methods.compact.anneal import Network, Run, first_network
from din_hw.methods.compact.heads import Ballot, Codebook, Head
from din_hw.methods.compact.teacher_rows import Lessons
from din_hw.methods.compact.wiring import FAN_IN

_TRIAL_WORK = 0.15  # as a share of the long search's
_REHEAT = 0.1
_CLOSE = 1.15  # a runner-up's objective, over the winner's
_MOST_RACED_LUTS = 1024  # larger networks differ too little from run to run
_LEGS = 50


def candidate_heads(classes: int, budget: int) -> Sequence[Head]:
    """The heads worth a trial. Empty if the budget pays for none."""
    spelled = bits_for(classes)
    sizes = range(FAN_IN, max(FAN_IN, spelled) + 2)
    codebooks = [Codebook(classes, bits) for bits in sizes if bits >= spelled]
    heads: list[Head] = [head for head in codebooks if 3 * head.price <= budget]
    if classes <= 2 ** (FAN_IN - 1):
        heads = heads[:1]
    ballots = [Ballot(classes, bits) for bits in range(3 if classes == 2 else 1, 8)]
    fitting = [head for head in ballots if head.price + 2 * len(head.groups) <= budget]
    if budget > _MOST_RACED_LUTS and len(fitting) > 2:
        return fitting[-2:]
    if heads or fitting:
        return [*heads, *fitting[-3:]][-4:]
    smaller = [Codebook(classes, bits) for bits in reversed(range(1, sizes[-1]))]
    return [head for head in smaller if head.price <= budget][:3]


def race(
    lessons: Lessons, heads: Sequence[Head], budget: int, work: float, rng: np.random.Generator
) -> Network:
    entrants = [*heads, heads[0]] if len(heads) == 1 else heads
    trials = [
        Run(lessons, first_network(lessons, head, budget, own), budget, _TRIAL_WORK * work, own)
        for head, own in zip(entrants, rng.spawn(len(entrants)), strict=True)
    ]
    winner, second, *_ = finish(trials, "Trying shapes")
    finalists = [winner, second if second.objective < _CLOSE * winner.objective else winner]
    finals = [
        Run(lessons, trial.best, budget, work, own, _REHEAT)
        for trial, own in zip(finalists, rng.spawn(2), strict=True)
    ]
    best = finish(finals[: 1 if budget > _MOST_RACED_LUTS else 2], "Searching")[0]
    return min(best, winner, key=lambda run: run.objective).best


def finish(runs: Sequence[Run], description: str) -> list[Run]:
    """The runs, ended and best first. They share nothing, so the threads change no result."""

    def advance(sweeps: Iterator[float], leg: int) -> None:
        for done in sweeps:
            if leg <= done * _LEGS < _LEGS:
                break

    searches = [run.sweeps() for run in runs]
    with ThreadPoolExecutor(min(len(runs), joblib.cpu_count())) as threads:
        # Short legs, so that progress shows and an interrupt is heard.
        for leg in progress.track(range(1, _LEGS + 1), description, _LEGS):
            list(threads.map(advance, searches, [leg] * len(runs)))
    return sorted(runs, key=lambda run: run.objective)
