"""Measuring one point of a sweep. This runs in a worker, so it writes no lasting file."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from din_hw.api import build
from din_hw.api.sweep.grid import Point
from din_hw.base.errors import CheckError, InputError
from din_hw.cli.console import printable
from din_hw.cli.options import CoreFlags
from din_hw.model import Model
from din_hw.stats.scores import accuracy
from rtl_gen.synthesis import synthesise
from rtl_gen.tools.devices import find_device

Row = dict[str, Any]

_SCORES = ("accuracy", "expected_accuracy", "float_accuracy", "mean_distance", "max_distance")
_AREA = ("luts", "carry_cells", "flip_flops", "logic_cells", "fits", "fmax_mhz")


@dataclass(frozen=True)
class SweepSetup:
    """What all the points of a sweep share."""

    split: build.Split
    core_options: CoreFlags
    device: str | None
    route: bool

    @staticmethod
    def check(core_options: CoreFlags, device: str | None, route: bool) -> None:
        core_options.check()
        if device is not None:
            find_device(device)
        elif route:
            raise InputError("--route needs synthesis: leave out --no-synth")

    def measure(self, point: Point) -> tuple[Row, str | None]:
        """The point's row and its model file. A step that fails leaves the earlier results."""
        row: Row = {"point": point.name, **point.varied}
        row |= dict.fromkeys([*_SCORES, *_AREA, "pareto", "model", "error"])
        step, model_text = "training", None
        try:
            model = build.train(self.split.training, self.split.target, point.settings).model
            model_text = model.to_json()
            row |= self._scores(model)
            if self.device:
                step = "synthesis"
                core = self.core_options.core(model.design, model.settings)
                area = synthesise(core, self.device, route=self.route)
                row |= {key: asdict(area)[key] for key in _AREA}
        except Exception as error:  # whatever stops one point must not stop the others
            # It starts with our own words, so no spreadsheet takes it for a formula.
            foreseen = isinstance(error, InputError | CheckError)
            row["error"] = printable(f"{step} failed: {error if foreseen else repr(error)}")
        return row, model_text

    def _scores(self, model: Model) -> Row:
        codes, labels = self.split.test_codes, self.split.test_labels
        law = model.exact_law(codes)
        # Only the paper's method rounds a float network. The others train the integers themselves.
        reference = model.probabilities(codes) if model.settings.method == "paper" else law
        distances = np.abs(law - reference).sum(axis=1) / 2
        scores = {
            "accuracy": accuracy(model.simulate(codes), labels),
            "expected_accuracy": law[np.arange(len(labels)), labels][labels >= 0].mean(),
            "float_accuracy": accuracy(model.most_probable(codes), labels),
            "mean_distance": distances.mean(),
            "max_distance": distances.max(),
        }
        # Later digits vary with the order of a sum, and would only decide the front by chance.
        return {key: round(float(value), 8) for key, value in scores.items()}
