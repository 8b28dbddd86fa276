"""What `din-hw paper` writes and prints."""

from pathlib import Path
from typing import Any

import pandas as pd

from din_hw.base.files import staged, write_files
from din_hw.base.parallel import Workers
from din_hw.cli.console import Lines
from din_hw.cli.summaries import Facts
from din_hw.data.samples import Samples
from din_hw.methods.paper.experiment import SCORES, Experiment
from din_hw.model.settings import PaperSettings, make_settings
from din_hw.report import figures, plots

_TABLE, _FIGURE = "table1.csv", "figure5.png"
_HEADINGS = ("Accuracy", "Sensitivity", "Specificity", "F1")
_PARTS = {"train": "training", "test": "testing", "fixed_point": "fixed point"}


def settings(seed: int, levels: int) -> PaperSettings:
    """The defaults are the paper's."""
    made = make_settings("paper", seed=seed, levels=levels)
    assert isinstance(made, PaperSettings)
    return made


def run(
    samples: Samples, settings: PaperSettings, runs: int, workers: Workers, folder: Path
) -> dict[str, Any]:
    experiment = Experiment(samples, settings)
    with staged(folder) as scratch:
        rows = experiment.table(runs, workers)
        flow = experiment.information_flow()
        table = pd.json_normalize(rows, sep="_").to_csv(index=False, lineterminator="\n")
        write_files(scratch, {_TABLE: table, _FIGURE: figures.png(plots.information_flow, flow)})
    return {
        "runs": runs,
        **settings.model_dump(include={"seed", "beta", "levels", "threshold_bits"}),
        "rows": rows,
    }


def summary(facts: Facts, folder: Path) -> Lines:
    lines = [
        ("Network", f"24-12-6-3-1 nodes, beta {facts['beta']:g}, up to {facts['levels']} levels"),
        ("Table 1", f"percent, mean (standard error) over {facts['runs']:,} random splits"),
        ("", ""),
        ("N_out  Split", _columns("", *_HEADINGS)),
    ]
    for row in facts["rows"]:
        case = f"{row['n_out']:<7}{row['n_train']}/{row['n_test']}"
        for part, title in _PARTS.items():
            scores = (_score(row, part, score) for score in SCORES)
            lines.append((case if part == "train" else "", _columns(title, *scores)))
    bits = facts["threshold_bits"]
    return [
        *lines,
        ("", ""),
        ("Fixed point", f"the hardware's answers on the test rows, with {bits}-bit thresholds"),
        ("Wrote", f"{folder / _TABLE}, {folder / _FIGURE}"),
    ]


def _columns(title: str, *texts: str) -> str:
    return f"{title:<11}" + "".join(f"{text:>14}" for text in texts)


def _score(row: Facts, part: str, score: str) -> str:
    errors = row["standard_error"]
    return f"{100 * row[part][score]:.2f}" + (
        f" ({100 * errors[part][score]:.2f})" if errors else ""
    )
