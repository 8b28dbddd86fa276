"""`--like`: retraining with an earlier model's inputs, classes and settings."""

from dataclasses import replace
from typing import Any

import numpy as np

from din_hw.base.errors import InputError
from din_hw.base.messages import listed
from din_hw.base.option_names import flag, notices
from din_hw.data import spelling
from din_hw.data.load import Training
from din_hw.design.bins import used_levels
from din_hw.design.graph import Design
from din_hw.methods.paper.train import default_alphabet
from din_hw.model import Model
from din_hw.model.settings import PaperSettings, make_settings

log = notices(__name__)

_FIXED_BY_A_CORE = ("n_out", "levels", "threshold_bits", "equal_cells", "hard")


def inherit(options: dict[str, Any]) -> Model | None:
    """Remove `like` from `options`, and fill those not given from its model."""
    if (like := options.pop("like", None)) is None:
        return None
    model = like if isinstance(like, Model) else Model.load(like)
    given = {name: value for name, value in options.items() if value is not None}
    method = model.settings.method
    if "inputs_like" in given or given.get("method", method) != method:
        raise InputError(
            f"--like keeps the inputs and the {method} method. For the inputs alone, give"
            " --inputs-like in its place"
        )
    kept = model.settings.model_dump(exclude_defaults=True)
    if isinstance(model.settings, PaperSettings):
        kept = _paper_options(model, model.settings, given)
    if model.design.value:
        kept["output_bits"] = model.design.value.width
    if model.reading and model.reading.window:
        kept |= {"window": model.reading.window, "recording": model.reading.recording}
    options |= kept | {"method": method, "inputs_like": model, "target": model.target} | given
    return model


def _paper_options(model: Model, settings: PaperSettings, given: dict[str, Any]) -> dict[str, Any]:
    # A default counts as not given, so that new rows which β = 5 cannot serve get a better one.
    kept = settings.model_dump(exclude_defaults=not settings.refine)
    kept["levels"] = _room_for_bins(model, settings)
    if settings.n_out is None and given.get("refine", settings.refine) != settings.refine:
        kept["n_out"] = default_alphabet(len(model.classes), settings)
    for name in _FIXED_BY_A_CORE:
        if name not in given:
            continue
        stated = getattr(make_settings(**{name: given.pop(name)}), name)
        if stated != getattr(settings, name):
            raise InputError(
                f"--like keeps {flag(name)} as it was, so that the new model fits the old core."
                " For the inputs alone, give --inputs-like in its place"
            )
    return {name: kept.get(name) for name in _FIXED_BY_A_CORE} | kept


def _room_for_bins(model: Model, settings: PaperSettings) -> int:
    """What a reloadable core of this model has for each numeric column."""
    stated = 2 if settings.levels == "auto" else settings.levels
    return max([stated, *used_levels(model.design).values()])


def with_classes_of(model: Model, training: Training) -> Training:
    """The labels as indices of the earlier model's classes, which these rows need not all have."""
    samples, classes = training.samples, model.classes
    if not training.classes or getattr(model.settings, "positive", None) is not None:
        return training
    places = np.array(spelling.positions(samples.classes, classes))
    if new := [name for name, place in zip(samples.classes, places, strict=True) if place < 0]:
        raise InputError(
            f"the --like model has no class {listed(new)}, only {listed(classes)}: leave those rows"
            " out, or give --inputs-like and generate a new core"
        )
    if absent := [name for index, name in enumerate(classes) if index not in places]:
        log.warning("No row has the class %s: it keeps its index, unlearnt.", listed(absent))
    return replace(
        training, samples=replace(samples, classes=classes, labels=places[samples.labels])
    )


def warn_of_changes(old: Design, new: Design) -> None:
    """What logic around the earlier core may rely on, and a new search cannot keep."""
    if old.value and new.value and old.value != new.value:
        log.warning(
            "The value is now %.12g + %.12g * code, where the --like model had"
            " %.12g + %.12g * code: change whatever reads out_value.",
            *(new.value.bias, new.value.scale, old.value.bias, old.value.scale),
        )
    for was, now in zip(old.controls, new.controls, strict=False):
        log.warning(
            "The score has a scale of its own: %d bits and a default threshold of %d, where the"
            " --like model had %d bits and %d. Choose the threshold anew.",
            *(now.width, now.default, was.width, was.default),
        )
    if read := [name for name in old.unused_features if name not in new.unused_features]:
        log.warning("This model reads %s, which the --like model did not.", listed(read))
