"""Matrices as people copy them from a paper or another program."""

import numpy as np
import pandas as pd
import pytest

from din_hw import InputError, Leaf, from_matrices
from rtl_gen import generate


def model_of(matrix):
    return from_matrices(Leaf("x", matrix), ["a", "b", "c"])


@pytest.mark.parametrize("decimals", [2, 3, 6])
def test_rounded_rows_are_renormalised(decimals):
    model = model_of(np.full((2, 3), 1 / 3).round(decimals))
    assert model.probabilities(np.array([[0]])) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("row", "message"),
    [([0.5, 0.2, 0.1], "'x': row 1 must sum to 1, and sums to 0.8"), ([1], "row 1 has length 1")],
)
def test_a_wrong_row_is_named(row, message):
    with pytest.raises(InputError, match=message):
        model_of([[1, 0, 0], row])


def test_a_symbol_past_the_last_row_is_counted(caplog, tmp_path):
    model = model_of(np.eye(3)[[0, 1, 2, 0, 1, 2]])
    assert model.encode(pd.DataFrame({"x": [5, 6, 7]})).ravel().tolist() == [5, 5, 5]
    assert "Saturated 2 " in caplog.text
    generate(model, tmp_path)
    assert "0 to 5" in "".join(path.read_text() for path in tmp_path.glob("*.md"))
