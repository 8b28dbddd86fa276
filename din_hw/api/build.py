"""The steps of the main job, and the order they run in."""

import json
import logging
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from din_hw.base.errors import CheckError, InputError
from din_hw.base.files import staged, write_file
from din_hw.cli.options import ColumnFlags, CoreFlags, ReadFlags
from din_hw.data.dataframes import encode_frame, infer_layout
from din_hw.data.load import load_rows
from din_hw.data.samples import Samples
from din_hw.description.length import description_length
from din_hw.design.layout import Codes
from din_hw.methods.paper.auto import choices
from din_hw.methods.train import train_model
from din_hw.model import Model
from din_hw.model.settings import CompactSettings, Settings
from din_hw.stats.scores import accuracy, recalls
from rtl_gen.core.core import Core
from rtl_gen.core.folder import CoreFolder
from rtl_gen.deliver.folder import check_replaceable, deliver
from rtl_gen.plan.capacity import check_settings
from rtl_gen.synthesis import Synthesis, lut_cost, synthesise
from rtl_gen.tools.devices import find_device
from sim.runner import waveform_name
from sim.simulators import find_simulator
from sim.verification import Verification, verify_core

log = logging.getLogger(__name__)

_HELD_OUT = 0.2
_RESULT_MARKS = {"summary.json": b'"law_distance"', "report.html": b"din-hw report</title>"}


@dataclass(frozen=True)
class Split:
    """Rows to train on, and rows to score on."""

    source: str
    target: str
    training: Samples
    test_codes: Codes
    test_labels: NDArray[np.intp]
    scored_on: str
    """`test file`, `held-out` or `training`."""


@dataclass(frozen=True)
class BuildOptions:
    """How a build makes and checks its hardware. Bad choices are refused before any training."""

    core_options: CoreFlags
    simulator: str
    device: str | None
    waves: bool = False

    def __post_init__(self) -> None:
        self.core_options.check()
        if self.device is not None:
            find_device(self.device)


@dataclass(frozen=True)
class Trained:
    model: Model
    samples: Samples
    lut_cost: int | None
    """What Yosys made of a compact model's plain core."""

    @cached_property
    def facts(self) -> dict[str, Any]:
        model, samples = self.model, self.samples
        answers = model.simulate(samples.codes)
        return {
            "method": model.settings.method,
            "settings": model.settings.model_dump(mode="json"),
            "target": model.target,
            "classes": list(model.classes),
            "features": len(samples.layout.fields),
            "unused_features": model.design.unused_features,
            "nodes": len(model.design.nodes),
            "prototypes": sum(cell.kind == "distance" for cell in model.design.cells),
            "chosen": choices(model),
            "lut_cost": self.lut_cost,
            "description_length": asdict(description_length(model, samples)),
            "training": {
                "rows": len(samples),
                "accuracy": accuracy(answers, samples.labels),
                "recall": recalls(answers, samples.labels, model.classes),
            },
        }


@dataclass(frozen=True)
class Build:
    split: Split
    trained: Trained
    core: Core
    verification: Verification
    synthesis: Synthesis | None
    folder: Path
    waves: Path | None

    @cached_property
    def facts(self) -> dict[str, Any]:
        split, model = self.split, self.trained.model
        return self.trained.facts | {
            "test": {
                "rows": len(split.test_labels),
                "kind": split.scored_on,
                "accuracy": self.verification.accuracy,
                "recall": recalls(
                    model.simulate(split.test_codes), split.test_labels, model.classes
                ),
            },
            "verification": asdict(self.verification),
            "synthesis": asdict(self.synthesis) if self.synthesis else None,
        }

    def report(self) -> str:
        from din_hw.report.page import render  # Matplotlib is slow to import

        return render(self)


def load_split(
    data: Path, test: Path | None, columns: ColumnFlags, reading: ReadFlags, seed: int
) -> Split:
    loaded = columns.training(data, reading)
    samples, target = loaded.samples, loaded.target
    if test is None:
        return hold_out(data.name, target, samples, seed)
    rows = load_rows(
        test, reading.options, samples.layout, samples.classes, target, labels="required"
    )
    assert rows.labels is not None
    return Split(data.name, target, samples, rows.codes, rows.labels, "test file")


def demo_split() -> Split:
    """Wisconsin diagnostic breast cancer (Wolberg, Street, Mangasarian), from scikit-learn."""
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    layout = infer_layout(data.data)
    classes = tuple(map(str, data.target_names))
    samples = Samples(layout, classes, encode_frame(layout, data.data), data.target.to_numpy())
    return hold_out("scikit-learn's breast-cancer data", "diagnosis", samples, seed=0)


def hold_out(source: str, target: str, samples: Samples, seed: int) -> Split:
    """A fifth of each class's rows, at random."""
    order = np.random.default_rng(seed).permutation(len(samples))
    held = np.zeros(len(samples), bool)
    for label, count in enumerate(samples.class_counts):
        held[order[samples.labels[order] == label][: round(_HELD_OUT * count)]] = True
    if not held.any():
        log.warning("Too few rows to hold any out, so the scores are those of the training rows.")
        return Split(source, target, samples, samples.codes, samples.labels, "training")
    training = samples.take(np.flatnonzero(~held))
    return Split(source, target, training, samples.codes[held], samples.labels[held], "held-out")


def train(samples: Samples, target: str, settings: Settings) -> Trained:
    """As from Python, except that a LUT budget is checked by synthesis."""
    measure = cache(lut_cost)
    model = train_model(samples, settings, target=target, measure=measure)
    cost = measure(model.design) if isinstance(settings, CompactSettings) else None
    return Trained(model, samples, cost)


def build(split: Split, settings: Settings, tools: BuildOptions, folder: Path) -> Build:
    """Nothing in `folder` changes until every step has ended. A core that fails is kept."""
    if tools.core_options.reloadable:
        check_settings(settings)
    check_replaceable(folder, tools.core_options.name)
    _check_results_are_ours(folder)
    find_simulator(tools.simulator)
    with staged(folder) as scratch:
        trained = train(split.training, split.target, settings)
        core = tools.core_options.core(trained.model.design, trained.model.settings)
        deliver(trained.model, core, scratch)
        dump = waveform_name(core.name, tools.simulator)
        verification = verify_core(
            trained.model,
            CoreFolder.open(scratch),
            split.test_codes,
            split.test_labels,
            tools.simulator,
            scratch / dump if tools.waves else None,
        )
        synthesis = synthesise(core, tools.device) if tools.device and verification else None
        waves = folder / dump if tools.waves else None
        result = Build(split, trained, core, verification, synthesis, folder, waves)
        write_file(scratch / "summary.json", json.dumps(result.facts, indent=2) + "\n")
        write_file(scratch / "report.html", result.report())
    return result


def _check_results_are_ours(folder: Path) -> None:
    for name, mark in _RESULT_MARKS.items():
        path = folder / name
        if path.is_file() and mark not in path.read_bytes():
            raise InputError(
                f"{path} is in the way, and no build wrote it: move it, or choose another folder"
            )


def require_pass(result: Verification, waves: Path | None) -> None:
    for check in result.checks:
        if not check.passed:
            hint = f"The waveform is in {waves}" if waves else "Add --waves to get the waveform"
            raise CheckError(f"verification failed: {check.detail}. {hint} (a cycle is 10 ns).")
