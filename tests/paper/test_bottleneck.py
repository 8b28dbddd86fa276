"""One node, against a hand calculation, a plain twin and the exact two-class optimum."""

from itertools import combinations

import numpy as np
import pytest

from din_hw.methods.paper.bottleneck import (
    blahut_arimoto,
    class_posteriors,
    critical_beta,
    fit_node,
)
from din_hw.stats.information import mutual_information


def plain_step(weights, posteriors, matrix, beta):
    """Equations (1) to (5), as the paper writes them."""
    p_j = weights @ matrix
    p_i_given_j = (weights[:, None] * matrix / p_j).T
    p_y_given_j = p_i_given_j @ posteriors
    d = np.array([[np.sum(p * np.log2(p / q)) for q in p_y_given_j] for p in posteriors])
    unscaled = p_j * np.exp(-beta * d)
    return unscaled / unscaled.sum(axis=1, keepdims=True)


def objective(weights, posteriors, matrix, beta):
    """Equation (6). Since (3) is in bits and (1) uses e, β counts as β / ln 2."""
    joint = weights[:, None] * matrix
    return mutual_information(joint) - beta / np.log(2) * mutual_information(joint.T @ posteriors)


def random_problem(seed, n_in=7, n_out=3, classes=3):
    rng = np.random.default_rng(seed)
    return (
        rng.dirichlet(np.ones(n_in)),
        rng.dirichlet(np.ones(classes), n_in),
        rng.dirichlet(np.ones(n_out), n_in),
    )


def test_a_symmetric_node_worked_by_hand():
    # Two equally likely inputs with P(Y|i) = (0.9, 0.1) and its mirror. Suppose P(j=i|i) = 0.9.
    # Then (4) gives P(Y|j) = (0.82, 0.18), and (3) gives d(i, other) - d(i, own) =
    # 0.8 log2(0.82 / 0.18) = 1.75010. By (1) the odds 9 are exp(1.75010 β), so β = 1.25548.
    posteriors = np.array([[0.9, 0.1], [0.1, 0.9]])
    start = np.array([[0.6, 0.4], [0.4, 0.6]])
    matrix, _ = blahut_arimoto(np.array([0.5, 0.5]), posteriors, start, 1.25548)
    assert matrix == pytest.approx(np.array([[0.9, 0.1], [0.1, 0.9]]), abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_tuned_loop_settles_where_the_papers_equations_do(seed):
    weights, posteriors, start = random_problem(seed)
    plain, costs = start, []
    for _ in range(500):
        plain = plain_step(weights, posteriors, plain, 5.0)
        costs.append(objective(weights, posteriors, plain, 5.0))
    assert np.diff(costs).max() < 1e-9
    assert blahut_arimoto(weights, posteriors, start, 5.0)[0] == pytest.approx(plain, abs=1e-3)


def test_the_cost_that_ranks_starts_is_equation_six():
    weights, posteriors, _ = random_problem(0)
    fits = [blahut_arimoto(weights, posteriors, random_problem(1, n_out=n)[2], 5.0) for n in (1, 3)]
    sixes = [objective(weights, posteriors, matrix, 5.0) for matrix, _ in fits]
    assert sixes[1] < sixes[0] - 0.1
    assert (fits[1][1] - fits[0][1]) / np.log(2) == pytest.approx(sixes[1] - sixes[0], abs=1e-4)


def best_hard_information(counts, n_out):
    """Kurkoski and Yagi: for two classes the best table cuts the inputs sorted by P(y=1|i)."""
    ordered = counts[np.argsort(counts[:, 1] / counts.sum(axis=1))]
    return max(
        mutual_information(np.add.reduceat(ordered, [0, *cuts]))
        for cuts in combinations(range(1, len(counts)), n_out - 1)
    )


@pytest.mark.parametrize("n_out", [2, 3])
def test_no_node_beats_the_exact_optimum_and_sharp_ones_come_close(n_out):
    rng = np.random.default_rng(0)
    shares = []
    for counts in rng.integers(1, 200, (20, 9, 2)):
        fits = [fit_node(counts, n_out, beta, rng) for beta in (5, 50, 500)]
        kept = np.array([mutual_information(matrix.T @ counts) for matrix in fits])
        shares.append(kept / best_hard_information(counts, n_out))
    assert np.max(shares) <= 1 + 1e-9
    # Blahut-Arimoto finds a local minimum, so a single node may fall short.
    assert np.mean(shares, axis=0)[-1] > 0.95


def test_zero_counts_stay_finite_and_an_unseen_symbol_gets_the_prior():
    counts = np.array([[30, 0, 0], [0, 10, 0], [0, 0, 0], [0, 0, 0]])
    assert class_posteriors(counts)[2] == pytest.approx([0.75, 0.25, 0])
    assert class_posteriors(counts)[0] == pytest.approx([30.375 / 30.5, 0.125 / 30.5, 0])
    matrix = fit_node(counts, 2, 1e6, np.random.default_rng(0))
    assert matrix.sum(axis=1) == pytest.approx(1)
    assert matrix[0].argmax() == matrix[2].argmax() == matrix[3].argmax() != matrix[1].argmax()


def test_a_node_collapses_just_below_the_critical_beta():
    counts = np.array([[700, 300], [300, 700]])
    critical = critical_beta(counts)
    assert critical == pytest.approx(np.log(2) / 0.4**2, rel=1e-2)
    rng = np.random.default_rng(0)
    below, above = (fit_node(counts, 2, share * critical, rng) for share in (0.9, 1.1))
    assert mutual_information(below.T @ counts) < 1e-6 < 0.01 < mutual_information(above.T @ counts)
