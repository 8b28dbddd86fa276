"""A network that says little: settings that do better, or else a warning that names the cause."""

from typing import Any

import numpy as np

from din_hw.base import progress
from din_hw.base.option_names import flag, notices
from din_hw.binning.edges import class_counts
from din_hw.data.samples import Samples
from din_hw.methods.paper.bottleneck import critical_beta
from din_hw.methods.paper.train import Fit, default_alphabet, fit_network, for_layer
from din_hw.model import Model
from din_hw.model.network import FloatNetwork
from din_hw.model.settings import PaperSettings
from din_hw.stats.codes import label_bits
from din_hw.stats.information import entropy, joint_counts, mutual_information

log = notices(__name__)

_BETAS = (20.0, 100.0, 1000.0)
_HELD_OUT = 4  # every fourth row judges the trials
_FEWEST_ROWS = 40  # with fewer, the judges could show nothing
_CONVINCING_BITS = 3.0
_WIDEST_REFINED = 64  # features; a wider trial would be a long wait that nobody asked for
_BLOCK = 4096


def train_paper(
    samples: Samples, settings: PaperSettings, like: Model | None = None
) -> tuple[PaperSettings, FloatNetwork]:
    """The network, and its settings. They differ from those given only to avoid a constant."""
    fit = fit_network(samples, settings, like)
    is_mendable = "beta" not in settings.model_fields_set and _is_constant(fit.network, samples)
    if is_mendable and (changes := _best_changes(samples, settings, like)):
        changed = _changed(settings, changes)
        better = fit_network(samples, changed, like)
        if not _is_constant(better.network, samples):
            log.info(
                "With the paper's β of 5, every training row got the same class, so this model has"
                " %s. Give --beta 5 to keep the paper's.",
                ", ".join(_spelt(name, value) for name, value in changes.items()),
            )
            settings, fit = changed, better
    _warn_of_a_weak_root(samples, fit, settings)
    return settings, fit.network


def _is_constant(network: FloatNetwork, samples: Samples) -> bool:
    first = network.propagate(samples.codes[:1]).argmax()
    blocks = (samples.codes[start : start + _BLOCK] for start in range(0, len(samples), _BLOCK))
    return all((network.propagate(codes).argmax(axis=1) == first).all() for codes in blocks)


def _best_changes(
    samples: Samples, settings: PaperSettings, like: Model | None
) -> dict[str, Any] | None:
    """A higher β, or refinement. Neither changes a size, so the model fits the same core."""
    if len(samples) < _FEWEST_ROWS:
        return None
    rng = np.random.default_rng(settings.seed)
    rows = samples.thinned(rng)
    order = rng.permutation(len(rows))
    order = order[np.argsort(rows.labels[order], kind="stable")]
    judged = np.arange(len(order)) % _HELD_OUT == _HELD_OUT - 1
    fitted, judges = rows.take(order[~judged]), rows.take(order[judged])

    def merit(changes: dict[str, Any]) -> float:
        """The rows got right, or 0 if the answers say nothing or are worse than a constant."""
        law = fit_network(fitted, _changed(settings, changes), like).network.propagate(judges.codes)
        counts = joint_counts(law.argmax(axis=1), judges.labels, *[len(samples.classes)] * 2)
        saved_bits = label_bits(counts.sum(axis=0, keepdims=True)) - label_bits(counts)
        right = float(law[np.arange(len(judges)), judges.labels].sum())
        # McNemar's margin. A rare class's gain in accuracy is too small for these rows to show.
        commonest = judges.class_counts.argmax()
        margin = 2 * np.sqrt((1 - law[:, commonest]).sum().clip(0))
        is_no_worse = right > judges.class_counts[commonest] - margin
        return right if is_no_worse and saved_bits >= _CONVINCING_BITS else 0

    stated = settings.model_fields_set
    bins = {} if "quantizer" in stated else {"quantizer": "quantile"}
    trials: list[dict[str, Any]] = [{"beta": beta, **bins} for beta in _BETAS]
    if len(samples.layout.fields) <= _WIDEST_REFINED and "refine" not in stated:
        n_out = settings.n_out or default_alphabet(len(samples.classes), settings)
        trials.append({"refine": True, "n_out": n_out})
    with progress.step("Looking for better settings"):
        merits = [merit(changes) for changes in trials]
    return trials[merits.index(max(merits))] if any(merits) else None


def _changed(settings: PaperSettings, changes: dict[str, Any]) -> PaperSettings:
    return PaperSettings(**settings.model_dump(exclude_unset=True) | changes)


def _spelt(name: str, value: Any) -> str:
    if value is True:
        return flag(name)
    text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return f"{flag(name)} {text.removesuffix('.0')}"


def _warn_of_a_weak_root(samples: Samples, fit: Fit, settings: PaperSettings) -> None:
    root = np.array(fit.network.nodes[-1].matrix)
    if mutual_information(root.T @ fit.root_counts) < 1e-3 * entropy(samples.class_counts):
        deaf = "The root carries no information about the class, so the answer ignores the input."
        if settings.refine:
            weights = "" if settings.class_weight else "--class-weight balanced or "
            log.warning("%s Try %s--max-luts.", deaf, weights)
        elif settings.beta == "auto":
            log.warning("%s The columns say too little one by one: try --max-luts.", deaf)
        else:
            critical = [critical_beta(class_counts(cell, samples)) for cell in fit.quantisers]
            needed = 4 * max(float(np.quantile(critical, 0.25)), for_layer(settings.beta, 0))
            log.warning(
                deaf + " Nodes pass nothing on when β is too low for the features: try --refine,"
                " --beta auto, --beta %s or --max-luts.",
                round(min(needed, 1e4)) or 1,
            )
        return
    reached = zip(samples.classes, samples.class_counts, root.max(axis=0), strict=True)
    if never := [repr(name) for name, rows, best in reached if rows and best < 1e-3]:
        log.warning(
            "No input reaches the class%s %s. Try %s--refine or --max-luts with --class-weight"
            " balanced.",
            "es" if len(never) > 1 else "",
            ", ".join(never),
            ""
            if settings.beta == "auto" or settings.refine
            else "--beta auto, a higher --n-out, or ",
        )
