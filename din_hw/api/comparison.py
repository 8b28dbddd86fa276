"""A core's score on the test rows: how sure it is, what other models get, and each group's."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from din_hw.base import progress
from din_hw.data.samples import Samples
from din_hw.data.split import Split
from din_hw.design.layout import Codes
from din_hw.model.budget import Oracle
from din_hw.stats.ranking import Ranking
from din_hw.stats.regression import value_errors
from din_hw.stats.scores import interval

Answers = NDArray[Any]
"""Class indices, or values."""

TREE_LEAVES = 16
_PERIODS = 10  # into which rows in time order are cut, as clusters that are nearly independent


def comparison(
    split: Split, answers: Answers, teacher: Oracle | None, ranks: bool
) -> dict[str, Any]:
    """What a build's summary says of the test rows, beside the core's own figures.

    With `ranks`, the other models are judged as scores too.
    """
    return {
        "held_out_by": split.held_out_by,
        "interval": scored(split, answers)["interval"],
        "baselines": baselines(split, teacher, ranks),
        "groups": group_scores(split, answers),
    }


def scored(split: Split, answers: Answers) -> dict[str, Any]:
    """The accuracy on the labelled test rows, with its 95% interval unless they were fitted."""
    labels = split.test.labels
    assert labels is not None
    if split.test.values is not None:
        return {**value_errors(answers, split.test.values), "interval": None}
    hits, clusters = (answers == labels)[labels >= 0], None
    if split.test.groups is not None:
        clusters = pd.factorize(split.test.groups[labels >= 0])[0]
    elif split.test.recordings is not None and np.ptp(split.test.recordings[labels >= 0]):
        clusters = pd.factorize(split.test.recordings[labels >= 0])[0]
    elif split.training.samples.times is not None or split.test.starts is not None:
        clusters = np.arange(len(hits)) * _PERIODS // len(hits)
    is_unseen = split.scored_on != "training"
    return {"accuracy": hits.mean(), "interval": interval(hits, clusters) if is_unseen else None}


def group_scores(split: Split, answers: Answers) -> dict[str, dict[str, Any]] | None:
    groups, labels = split.test.groups, split.test.labels
    if groups is None or labels is None:
        return None
    values = split.test.values
    by_row = pd.Series(answers == labels if values is None else (answers - values) ** 2)
    means = by_row[labels >= 0].groupby(groups[labels >= 0], sort=False).agg(["size", "mean"])
    key, power = ("accuracy", 1) if values is None else ("rmse", 0.5)
    return {str(name): {"rows": int(n), key: mean**power} for name, n, mean in means.itertuples()}


def _judged(split: Split, given: NDArray[np.float64], ranks: bool) -> dict[str, Any]:
    """`given` has a column for each class's probability, or one for the value."""
    found = scored(split, given.argmax(axis=1) if split.test.values is None else given[:, 0])
    if ranks and split.test.labels is not None:
        levels, scores = np.unique(given[:, 1], return_inverse=True)
        found["auc"] = Ranking.of(scores, split.test.labels, len(levels)).auc
    return found


def baselines(split: Split, teacher: Oracle | None, ranks: bool) -> dict[str, dict[str, Any]]:
    """Other models of the training rows. If the core had no `teacher`, a quick one is trained."""
    samples, codes = split.training.samples, split.test.codes
    answer = samples.class_counts if samples.values is None else samples.values.mean()
    constant = _judged(split, np.tile(answer, (len(codes), 1)).astype(float), ranks)
    if samples.values is None:
        found = {"constant": {"class": samples.classes[answer.argmax()], **constant}}
    else:
        found = {"constant": {"value": answer, **constant}}
    if split.scored_on in ("training", "given"):  # the others would know these rows by heart
        return found
    rng, asked = np.random.default_rng(0), codes
    if samples.are_windows:
        samples, asked = replace(samples, codes=_spreads(samples.codes)), _spreads(codes)
    samples = samples.thinned(rng)
    with threadpool_limits(1), progress.step("Training models to compare with"):
        leaves, given = _tree(samples, asked)
        found["tree"] = {"leaves": leaves, **_judged(split, given, ranks)}
        if teacher is None:
            from din_hw.methods.compact.teacher import train_teacher  # slow to import

            teacher, codes = train_teacher(samples, rng, compares=False).probabilities, asked
        found["teacher"] = _judged(split, teacher(codes), ranks)
    return found


def _tree(samples: Samples, codes: Codes) -> tuple[int, NDArray[np.float64]]:
    """A small tree's leaves, and what it gives for `codes`."""
    fitted, asked = _ranks(samples, codes)
    options = {"max_leaf_nodes": TREE_LEAVES, "random_state": 0}
    if samples.values is None:
        tree = DecisionTreeClassifier(**options).fit(fitted, samples.labels)
        given = tree.predict_proba(asked) @ np.eye(len(samples.classes))[tree.classes_]
    else:
        # In units of the spread, since a tree takes a very small variance for none.
        mean, spread = samples.values.mean(), samples.values.std() or 1
        tree = DecisionTreeRegressor(**options).fit(fitted, (samples.values - mean) / spread)
        given = mean + spread * tree.predict(asked)[:, None]
    return int(tree.get_n_leaves()), given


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
