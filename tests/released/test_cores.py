"""Core folders and reload images that a release wrote stay valid.

Each `*.core.zip` is a folder from that release's `generate`. Never write them again.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

CORES = sorted(Path(__file__).parent.glob("v*/*.core.zip"))
IMAGES = sorted(Path(__file__).parent.glob("v*/*.image.hex"))


def title(path):
    return f"{path.parent.name}-{path.name.partition('.')[0]}"


def unpacked(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "core")
    return tmp_path / "core"


@pytest.mark.parametrize("archive", CORES, ids=title)
def test_a_released_core_still_verifies(din, archive, tmp_path):
    core = unpacked(archive, tmp_path)
    outcome = din("verify", core / "model.json", archive.with_name("rows.csv"), "--core", core)
    assert outcome.status == 0 and "PASS" in outcome.out
    assert "another model" not in outcome.err


@pytest.mark.system
@pytest.mark.parametrize("archive", CORES, ids=title)
def test_a_released_core_is_still_proved(din, archive, tmp_path):
    core = unpacked(archive, tmp_path)
    assert din("prove", core / "model.json", "--core", core, "--json").json["passed"]


@pytest.mark.parametrize("archive", CORES, ids=title)
def test_generating_again_keeps_the_manifest_and_the_module_names(din, archive, tmp_path):
    def modules():
        return set(re.findall(r"^module (\w+)", (core / "din_core.v").read_text(), re.MULTILINE))

    core = unpacked(archive, tmp_path)
    manifest, names = json.loads((core / "manifest.json").read_text()), modules()
    options = ["--interface", manifest["interface"]]
    options += ["--beat-bits", manifest["input_bits"]] * (manifest["beats"] > 1)
    options += ["--reloadable"] * bool(manifest["registers"])
    again = din("generate", core / "model.json", "-o", core, *options, "--json").json
    del manifest["generator"]
    assert {key: again[key] for key in manifest} == manifest
    assert modules() == names


@pytest.mark.parametrize("image", IMAGES, ids=title)
def test_an_image_for_a_released_core_is_the_same_word_for_word(din, image, tmp_path):
    def words(text):
        return [line for line in text.splitlines() if not line.startswith("//")]

    core = unpacked(image.with_name(image.name.replace("image.hex", "core.zip")), tmp_path)
    made = din("image", core / "model.json", "--core", core).out
    assert words(made) == words(image.read_text()) != []
