"""Training, with a budget that synthesis holds, and the facts about the result."""

from dataclasses import asdict, dataclass
from functools import cache, cached_property, partial
from typing import Any

from din_hw.api.options import DataOptions
from din_hw.data.load import Training
from din_hw.data.samples import Samples
from din_hw.description.length import description_length
from din_hw.methods.paper.auto import choices
from din_hw.methods.train import train_model
from din_hw.model import Model
from din_hw.model.settings import Settings, make_settings
from din_hw.stats.scores import accuracy, recalls


@dataclass(frozen=True)
class Trained:
    model: Model
    samples: Samples
    lut_cost: int | None = None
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


def train(data: Any, **options: Any) -> Model:
    """Train on every row of `data`: a path, or a data frame that holds the target.

    The options are those of `din-hw train`, with underscores.
    """
    return train_on(data, **options).model


def train_on(data: Any, *, check_budget: bool = True, **options: Any) -> Trained:
    data_options = DataOptions.take(options)
    settings = make_settings(**options)
    return fit(data_options.training(data), settings, check_budget)


def fit(training: Training, settings: Settings, check_budget: bool = True) -> Trained:
    samples = training.samples
    train_with = partial(
        train_model, samples, settings, target=training.target, reading=training.reading
    )
    if not (settings.has_budget and check_budget):
        return Trained(train_with(), samples)
    from rtl_gen.synthesis import lut_cost  # Amaranth is slow to import

    measure = cache(lut_cost)
    model = train_with(measure=measure)
    return Trained(model, samples, measure(model.design))
