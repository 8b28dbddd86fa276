"""A quantity as the target, and one class against the rest."""

import numpy as np
import pandas as pd
import pytest
from support import plants

from din_hw import InputError
from din_hw.api.options import DataOptions


def split(data, test=None, **options):
    return DataOptions.take(options).split(data, test, seed=0)


def test_other_classes_become_one_in_training_and_in_a_test_file():
    frame, test = plants(), plants(50, seed=1)
    found = split(frame, test, positive="fern")
    assert found.training.classes == ("not fern", "fern")
    assert (found.training.samples.labels == (frame.plant == "fern")).all()
    assert (found.test.labels == (test.plant == "fern")).all()


def test_the_positive_class_comes_second_however_it_is_spelt():
    frame = plants().assign(plant=lambda rows: (rows.plant == "oak") * 1.0)
    training = split(frame, frame, positive=0).training
    assert training.classes == ("1", "0")
    assert (training.samples.labels == (frame.plant == 0)).all()
    with pytest.raises(InputError, match="which are '0', '1'; got 'oak'"):
        split(frame, positive="oak")


def test_a_quantity_keeps_its_values_through_gaps_and_the_split(tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        "x;y\n" + "".join(f"{x % 50};{x % 50 - 30},5\n" for x in range(200)) + "7;\n"
    )
    for found in (split(path, regression=True), split(path, path, regression=True)):
        for rows in (found.training.samples, found.test):
            known = rows.labels >= 0
            assert (
                rows.values[known]
                == rows.codes[known, 0] - 30 + np.where(rows.codes[known, 0] < 30, -0.5, 0.5)
            ).all()
    assert np.isnan(found.test.values[-1])


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ([2.5] * 3, "is constant, 2.5"),
        (["1", "2", "high"], "'high'.* is not a number"),
        ([1, 2, 1e200], "too large"),
        ([np.nan] * 3, "has no values"),
    ],
)
def test_a_target_that_is_no_quantity_is_refused(values, problem):
    with pytest.raises(InputError, match=problem):
        split(pd.DataFrame({"x": [3, 1, 7], "y": values}), regression=True)


def test_a_skewed_target_gets_a_warning(caplog):
    frame = plants()
    split(frame, target="height", regression=True)
    assert "skewed" not in caplog.text
    frame.loc[0, "height"] = 10**6
    split(frame, target="height", regression=True)
    assert "skewed" in caplog.text


def test_a_leak_of_a_quantity_is_not_called_a_class(caplog):
    split(plants().assign(copy=lambda rows: rows.noise), target="noise", regression=True)
    assert "The target's range follows from 'copy' alone" in caplog.text
    assert "class" not in caplog.text and "labels" not in caplog.text
