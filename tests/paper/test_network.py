"""The float network and its rounding, against the paper's formulas."""

from functools import reduce
from itertools import product

import numpy as np
import pytest
from support import plants, random_codes, random_matrix, random_tree_model, samples_of

from din_hw import Branch, InputError, Leaf, from_matrices
from din_hw.design.probabilities import node_matrix
from din_hw.methods.paper.fixed_point import cumulative_thresholds
from din_hw.methods.train import train_model
from din_hw.model.settings import PaperSettings
from din_hw.stats.information import entropy, joint_counts, mutual_information


def test_propagation_gives_the_rows_of_the_kronecker_formula():
    rng = np.random.default_rng(0)
    a, b, c, d = (random_matrix(rng, *shape) for shape in [(3, 2), (4, 3), (2, 2), (5, 5)])
    inner, root = random_matrix(rng, 6, 4), random_matrix(rng, 4 * 2 * 5, 3)
    tree = Branch([Branch([Leaf("a", a), Leaf("b", b)], inner), Leaf("c", c), Leaf("d", d)], root)
    # (12) and (13). The first input is the low digit of (7), so it is the last factor.
    whole = reduce(np.kron, [d, c, np.kron(b, a) @ inner]) @ root
    codes = np.array(list(product(range(5), range(2), range(4), range(3))))[:, ::-1]
    assert from_matrices(tree, "xyz").probabilities(codes) == pytest.approx(whole)


@pytest.mark.parametrize("seed", range(8))
def test_sampled_runs_follow_their_laws(seed):
    model = random_tree_model(seed)
    row, draws = random_codes(model.design.layout, 1, seed), 40_000
    rows = np.repeat(row, draws, axis=0)
    for answers, law in [
        (model.sample(rows), model.probabilities(row)[0]),
        (model.simulate(rows), model.exact_law(row)[0]),
    ]:
        shares = np.bincount(answers, minlength=len(law)) / draws
        assert shares == pytest.approx(law, abs=4.5 * 0.5 / np.sqrt(draws))


def test_information_obeys_the_bounds_14_and_24():
    samples = samples_of(plants(20_000))
    model = train_model(samples, PaperSettings(n_out=2))
    symbols = model.reference.sample(samples.codes, np.random.default_rng(0))

    def about_class(name):
        size = model.design.alphabets[name]
        return mutual_information(joint_counts(symbols[name], samples.labels, size, 3))

    pairs = 0
    for node in model.reference.nodes:
        # Sampling noise can add a little to a count-based figure.
        assert about_class(node.name) <= about_class(node.mixer_name or node.inputs[0]) + 1e-3
        if len(node.inputs) == 2:
            (i_a, h_a), (i_b, h_b) = (
                (about_class(name), entropy(np.bincount(symbols[name]))) for name in node.inputs
            )
            assert max(i_a, i_b) <= about_class(node.mixer_name) <= min(i_a + h_b, i_b + h_a)
            pairs += 1
    assert pairs == 2


def test_thresholds_worked_by_hand():
    matrix = np.array([[0.3, 0.3, 0.4], [1, 0, 0], [0, 0, 1], [0, 1, 0]])
    assert cumulative_thresholds(matrix, 3).tolist() == [[2, 5], [8, 8], [0, 0], [0, 8]]


@pytest.mark.parametrize("bits", [1, 2, 8, 16])
def test_rounding_moves_no_entry_by_more_than_a_step_and_keeps_certainty(bits):
    matrix = random_matrix(np.random.default_rng(bits), 200, 7)
    model = from_matrices(Leaf("x", matrix), "abcdefg", threshold_bits=bits)
    rounded = node_matrix(model.design.root)
    assert np.abs(rounded - matrix).max() <= 2.0**-bits
    certain = np.isin(matrix, (0, 1))
    assert certain.any() and (rounded[certain] == matrix[certain]).all()


def test_padding_to_equal_cells_keeps_the_law():
    rng = np.random.default_rng(1)
    leaves = [Leaf("a", random_matrix(rng, 30, 2)), Leaf("b", random_matrix(rng, 3, 5))]
    tree = Branch(leaves, random_matrix(rng, 10, 3))
    plain, padded = (from_matrices(tree, "xyz", equal_cells=equal) for equal in (False, True))
    codes = random_codes(plain.design.layout, 100)
    assert padded.exact_law(codes) == pytest.approx(plain.exact_law(codes))
    assert {(node.n_in, node.n_out) for node in padded.design.nodes} == {(30, 5)}


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (Leaf("x", [[0.5, 0.4]]), "sum to 1"),
        (Leaf("x", [[1.5, -0.5]]), "less than or equal to 1"),
        (Leaf("x", [[np.nan, 1]]), "finite"),
        (Leaf("x", [0.5, 0.5]), "rows and columns"),
        (Leaf("x", np.eye(3)), "class"),
        (Branch([Leaf("x", np.eye(2)), Leaf("y", np.eye(3))], np.eye(2)), "needs 6 rows"),
    ],
)
def test_bad_matrices_are_named(tree, message):
    with pytest.raises(InputError, match=message):
        from_matrices(tree, "ab")
