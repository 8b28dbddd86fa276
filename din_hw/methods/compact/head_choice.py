"""Choosing a head: short trials of several, then a long search from the best."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np

from din_hw.base import progress
from din_hw.design.layout import bits_for
from din_hw.methods.compact.anneal import Candidate, Run, first_network
from din_hw.methods.compact.heads import Head, TableHead, VoteHead
from din_hw.methods.compact.teacher_rows import TeacherRows
from din_hw.methods.compact.wiring import FAN_IN

_TRIAL_WORK = 0.15  # as a share of the long search's
_REHEAT = 0.1
_CLOSE = 1.15  # a runner-up's objective, over the winner's
_MOST_LUTS_FOR_TWO_RUNS = 1024  # larger networks differ too little from run to run
_PROGRESS_STEPS = 50


def candidate_heads(classes: int, budget: int) -> Sequence[Head]:
    """The heads worth a trial. Empty if the budget pays for none."""
    spelled = bits_for(classes)
    sizes = range(FAN_IN, max(FAN_IN, spelled) + 2)
    table_heads = [TableHead(classes, bits) for bits in sizes if bits >= spelled]
    heads: list[Head] = [head for head in table_heads if 3 * head.price <= budget]
    if classes <= 2 ** (FAN_IN - 1):
        heads = heads[:1]
    vote_heads = [VoteHead(classes, bits) for bits in range(3 if classes == 2 else 1, 8)]
    fitting = [head for head in vote_heads if head.price + 2 * len(head.groups) <= budget]
    if budget > _MOST_LUTS_FOR_TWO_RUNS and len(fitting) > 2:
        return fitting[-2:]
    if heads or fitting:
        return [*heads, *fitting[-3:]][-4:]
    smaller = [TableHead(classes, bits) for bits in reversed(range(1, sizes[-1]))]
    return [head for head in smaller if head.price <= budget][:3]


def choose_head(
    teacher_rows: TeacherRows,
    heads: Sequence[Head],
    budget: int,
    work: float,
    rng: np.random.Generator,
) -> Candidate:
    tried = [*heads, heads[0]] if len(heads) == 1 else heads
    trials = [
        Run(
            teacher_rows,
            first_network(teacher_rows, head, budget, own),
            budget,
            _TRIAL_WORK * work,
            own,
        )
        for head, own in zip(tried, rng.spawn(len(tried)), strict=True)
    ]
    winner, second, *_ = finish(trials, "Trying shapes")
    finalists = [winner, second if second.objective < _CLOSE * winner.objective else winner]
    finals = [
        Run(teacher_rows, trial.best, budget, work, own, _REHEAT)
        for trial, own in zip(finalists, rng.spawn(2), strict=True)
    ]
    best = finish(finals[: 1 if budget > _MOST_LUTS_FOR_TWO_RUNS else 2], "Searching")[0]
    return min(best, winner, key=lambda run: run.objective).best


def finish(runs: Sequence[Run], description: str) -> list[Run]:
    """The runs, ended and best first. They share nothing, so the threads change no result."""

    def advance(passes: Iterator[float], step: int) -> None:
        for done in passes:
            if step <= done * _PROGRESS_STEPS < _PROGRESS_STEPS:
                break

    searches = [run.passes() for run in runs]
    with ThreadPoolExecutor(min(len(runs), joblib.cpu_count())) as threads:
        # Short steps, so that progress shows and an interrupt is heard.
        for step in progress.track(range(1, _PROGRESS_STEPS + 1), description, _PROGRESS_STEPS):
            list(threads.map(advance, searches, [step] * len(runs)))
    return sorted(runs, key=lambda run: run.objective)
