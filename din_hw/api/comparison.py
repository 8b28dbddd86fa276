"""A core's score on the test rows: how sure it is, what other models get, and each group's."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from din_hw.base import progress
from din_hw.data.samples import Samples
from din_hw.data.split import Split
from din_hw.design.layout import Codes
from din_hw.model.budget import Oracle
from din_hw.stats.scores import interval

Answers = NDArray[np.integer]

TREE_LEAVES = 16
_PERIODS = 10  # into which rows in time order are cut, as clusters that are nearly independent


def comparison(split: Split, answers: Answers, teacher: Oracle | None) -> dict[str, Any]:
    """What a build's summary says of the test rows, beside the accuracy."""
    return {
        "held_out_by": split.held_out_by,
        "interval": scored(split, answers)["interval"],
        "baselines": baselines(split, teacher),
        "groups": group_scores(split, answers),
    }


def scored(split: Split, answers: Answers) -> dict[str, Any]:
    """The accuracy on the labelled test rows, with its 95% interval unless they were fitted."""
    labels = split.test.labels
    assert labels is not None
    hits, clusters = (answers == labels)[labels >= 0], None
    if split.test.groups is not None:
        clusters = pd.factorize(split.test.groups[labels >= 0])[0]
    elif split.training.samples.times is not None:
        clusters = np.arange(len(hits)) * _PERIODS // len(hits)
    is_unseen = split.scored_on != "training"
    return {"accuracy": hits.mean(), "interval": interval(hits, clusters) if is_unseen else None}


def group_scores(split: Split, answers: Answers) -> dict[str, dict[str, Any]] | None:
    groups, labels = split.test.groups, split.test.labels
    if groups is None or labels is None:
        return None
    hits = pd.Series(answers == labels)[labels >= 0].groupby(groups[labels >= 0], sort=False)
    return {
        str(name): {"rows": int(rows), "accuracy": share}
        for name, rows, share in hits.agg(["size", "mean"]).itertuples()
    }


def baselines(split: Split, teacher: Oracle | None = None) -> dict[str, dict[str, Any]]:
    """Other models of the training rows. If the core had no `teacher`, a quick one is trained."""
    samples, codes = split.training.samples, split.test.codes
    commonest = int(samples.class_counts.argmax())
    constant = scored(split, np.full(len(codes), commonest))
    found = {"constant": {"class": samples.classes[commonest], **constant}}
    if split.scored_on in ("training", "given"):  # the others would know these rows by heart
        return found
    rng, asked = np.random.default_rng(0), codes
    if samples.are_windows:
        samples, asked = replace(samples, codes=_spreads(samples.codes)), _spreads(codes)
    samples = samples.thinned(rng)
    with threadpool_limits(1), progress.step("Training models to compare with"):
        tree = DecisionTreeClassifier(max_leaf_nodes=TREE_LEAVES, random_state=0)
        fitted, ranks = _ranks(samples, asked)
        answers = tree.fit(fitted, samples.labels).predict(ranks)
        found["tree"] = {"leaves": int(tree.get_n_leaves()), **scored(split, answers)}
        if teacher is None:
            from din_hw.methods.compact.teacher import train_teacher  # slow to import

            teacher, codes = train_teacher(samples, rng, compares=False).probabilities, asked
        found["teacher"] = scored(split, teacher(codes).argmax(axis=1))
    return found


def _spreads(windows: Codes) -> Codes:
    """For each channel its sum, least, greatest, and the sum of its steps' sizes."""
    steps = np.abs(np.diff(windows, axis=1))
    return np.hstack(
        [windows.sum(axis=1), windows.min(axis=1), windows.max(axis=1), steps.sum(axis=1)]
    )


def _ranks(samples: Samples, codes: Codes) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Both sets of rows as places among the samples' values, since a tree holds only 24 bits."""
    fitted, asked = (np.empty(rows.shape, np.float32, "F") for rows in (samples.codes, codes))
    for index, column in enumerate(samples.codes.T):
        values, fitted[:, index] = np.unique(column, return_inverse=True)
        asked[:, index] = np.interp(codes[:, index], values, np.arange(len(values)))
    return fitted, asked
