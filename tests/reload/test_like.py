"""A model trained `--like` another fits that one's core, whatever the new rows are."""

import numpy as np
import pandas as pd
import pytest
from support import plants, random_codes, random_tree_model

import din_hw
from din_hw import InputError, Model
from rtl_gen.core.core import Core
from rtl_gen.core.folder import core_folder
from rtl_gen.loading.fit import fit


def assert_fits(new, old):
    with core_folder(Core.of(old, reloadable=True)) as folder:
        assert fit(new, folder.manifest).image


@pytest.fixture(scope="module")
def autumn():
    """No ivy, no clay, one useless column made useful, and one useful column made constant."""
    frame = plants(150, seed=5).query("plant != 'ivy' and soil != 'clay'")
    return frame.assign(noise=frame["height"] // 40, tilt=0.5).iloc[:, ::-1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"n_out": (4, 2), "levels": 5, "threshold_bits": 4, "equal_cells": True}, {"seed": 3}),
        ({"n_out": "auto", "levels": "auto", "beta": "auto"}, {}),
        ({"n_out": "auto", "beta": 3}, {"refine": True}),
        ({"beta": "auto", "hard": True}, {"beta": 20}),
        ({}, {"refine": True, "class_weight": "balanced"}),
        ({"refine": True}, {"refine": False}),
    ],
    ids=str,
)
def test_it_fits_the_old_core_though_a_class_is_absent(autumn, first, second, caplog):
    old = din_hw.train(plants(), **first)
    new = din_hw.train(autumn, like=old, **second)
    assert_fits(new, old)
    assert new.classes == old.classes and "No row has the class 'ivy'" in caplog.text
    answers = np.array(new.classes)[new.simulate(new.encode(autumn))]
    assert np.mean(answers == autumn["plant"]) > 0.9
    assert second.items() <= dict(new.settings).items()


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_from_matrices_can_be_retrained(seed):
    old = random_tree_model(seed)
    codes = random_codes(old.design.layout, 200)
    rows = pd.DataFrame(codes, columns=old.design.layout.names)
    new = din_hw.train(rows.assign(y=np.resize(old.classes, 200)), like=old, target="y", beta=50)
    assert_fits(new, old)


def test_the_same_rows_give_the_same_file(train, plants_file):
    old = train(plants_file, "--seed", 4, "--beta", 9, "--quantizer", "quantile", "--n-out", 4)
    assert train(plants_file, "--like", old).read_text() == old.read_text()
    assert train(plants_file, "--like", old, "--n-out", 4).read_text() == old.read_text()


def test_gaps_are_spelt_as_they_were():
    rows = plants().astype({"leaves": object}).fillna({"leaves": "broken"})
    old = din_hw.train(rows, missing="broken")
    assert din_hw.train(rows, like=old).to_json() == old.to_json()


@pytest.mark.system
def test_build_takes_it_and_the_result_is_loaded_into_the_old_core(
    din, plants_model, reloadable, autumn, tmp_path
):
    data, folder = tmp_path / "autumn.csv", tmp_path / "autumn"
    autumn.to_csv(data, index=False)
    assert din("build", data, "--like", plants_model, "--no-synth", "-o", folder).status == 0
    loaded = din("verify", folder / "model.json", data, "--core", reloadable)
    assert loaded.status == 0 and "loaded over AXI4-Lite" in loaded.err


def test_another_method_keeps_its_settings_and_classes(autumn):
    old = din_hw.train(plants(120), prototypes=4)
    new = din_hw.train(autumn, like=old)
    assert (new.settings, new.classes) == (old.settings, old.classes)
    assert new.design.layout == old.design.layout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_out": 5}, "keeps n_out"),
        ({"hard": True}, "keeps `hard`"),
        ({"method": "compact"}, "paper"),
    ],
    ids=str,
)
def test_what_would_not_fit_is_refused(plants_model, options, cause):
    with pytest.raises(InputError, match=cause):
        din_hw.train(plants(), like=Model.load(plants_model), **options)


def test_a_new_class_is_refused(plants_model):
    with pytest.raises(InputError, match="has no class 'elm'"):
        din_hw.train(plants().replace("oak", "elm"), like=plants_model)


def test_a_value_keeps_its_width_and_the_new_scale_and_inputs_are_named(caplog):
    x = pd.DataFrame(np.random.default_rng(0).integers(0, 16, (120, 2)), columns=["a", "b"])
    options = {"effort": "quick", "check_budget": False}
    old = din_hw.train(
        x.assign(b=0, y=x["a"] * 1.5),
        regression=True,
        max_luts=24,
        keep="b",
        input="b=u4",
        **options,
    )
    new = din_hw.train(x.assign(y=x["a"] + 3.0 * x["b"]), like=old, check_budget=False)
    assert new.design.value.width == old.design.value.width
    assert f"now {new.design.value.bias:.12g} + {new.design.value.scale:.12g} * code" in caplog.text
    assert "reads 'b', which" in caplog.text
