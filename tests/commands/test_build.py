"""The main job, from a data file to a verified and measured core."""

import json
import re
from collections import Counter

import pytest
from support import plants, slow


def instances(verilog, kind):
    """How many instances each module of this kind of cell has."""
    return Counter(re.findall(rf"^\s*(din_core_{kind}\w*) {kind}_\w+ +\(", verilog, re.MULTILINE))


@pytest.mark.system
def test_the_kidney_core_is_accurate_small_and_fast(din, kidney_file, tmp_path):
    result = din("build", kidney_file, "--n-out", 2, "-o", tmp_path, "--json")
    assert result.status == 0
    facts = result.json
    assert facts == json.loads((tmp_path / "summary.json").read_text())
    assert facts["verification"]["passed"]
    assert facts["test"]["accuracy"]["rtl"] == facts["test"]["accuracy"]["fixed"] >= 0.95
    assert facts["synthesis"]["logic_cells"] <= 2500
    assert facts["synthesis"]["fmax_mhz"] >= 120
    small = din("synth", tmp_path / "model.json", "--device", "up5k", "--no-route", "--json")
    assert small.json["fits"]


@pytest.mark.system
def test_the_kidney_core_with_three_symbols_passes(din, kidney_file, tmp_path):
    result = din("build", kidney_file, "--n-out", 3, "--no-synth", "-o", tmp_path)
    assert result.status == 0
    assert re.search(r"^Verification +PASS", result.out, re.MULTILINE)
    assert "--max-luts" in result.out


def test_equal_cells_give_one_node_module_and_one_mixer_module(din, kidney_file, tmp_path):
    assert din("build", kidney_file, "--equal-cells", "--no-synth", "-o", tmp_path).status == 0
    verilog = (tmp_path / "din_core.v").read_text()
    assert list(instances(verilog, "node").values()) == [47]
    assert list(instances(verilog, "mixer").values()) == [23]


@pytest.mark.system
def test_six_classes_of_satellite_images(din, public, tmp_path):
    train, test = public / "data" / "sat.trn", public / "data" / "sat.tst"
    result = din("build", train, "--test", test, "--no-synth", "-o", tmp_path, "--json")
    assert result.status == 0
    assert result.json["classes"] == list("123457")
    assert result.json["test"]["rows"] == 2000
    assert result.json["test"]["accuracy"]["rtl"] >= 0.75


@pytest.mark.parametrize("features", [1, slow(3), 5])
def test_any_number_of_features_builds(din, features, tmp_path):
    frame = plants()
    frame[[*frame.columns[:features], "plant"]].to_csv(tmp_path / "my rows.csv", index=False)
    result = din("build", tmp_path / "my rows.csv", "--no-synth", "-o", tmp_path / "a b", "--json")
    assert result.status == 0
    assert result.json["features"] == features
    assert result.json["test"]["accuracy"]["rtl"] > 0.75


@pytest.mark.system
def test_the_demo_shows_both_methods_side_by_side(din, tmp_path):
    result = din("demo", "--no-synth", "-o", tmp_path)
    assert result.status == 0
    assert re.search(r"^Method +paper +compact", result.out, re.MULTILINE)
    assert re.search(r"^Verification +PASS +PASS", result.out, re.MULTILINE)
