"""Running a sweep, and what it writes and prints."""

import csv
import io
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from din_hw.api.sweep import findings, plot
from din_hw.api.sweep.grid import Point, flag, value_text
from din_hw.api.sweep.points import Row, SweepSetup
from din_hw.base.files import staged, write_file, write_files
from din_hw.base.parallel import Workers
from din_hw.cli.console import Lines
from din_hw.cli.summaries import Facts
from din_hw.report import figures

log = logging.getLogger(__name__)

_TABLE, _PLOT, _MODELS = "sweep.csv", "sweep.png", "models"
_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "accuracy": ("Accuracy", "{:.2%}".format),
    "expected_accuracy": ("Expected", "{:.2%}".format),
    "mean_distance": ("Distance", "{:.5f}".format),
    "max_distance": ("Worst", "{:.5f}".format),
    "luts": ("LUTs", "{:,}".format),
    "flip_flops": ("FFs", "{:,}".format),
    "logic_cells": ("Cells", "{:,}".format),
    "fmax_mhz": ("MHz", "{:.0f}".format),
}


def run(
    setup: SweepSetup, points: Sequence[Point], workers: Workers, folder: Path
) -> dict[str, Any]:
    """Each point is saved as it ends, so an interruption loses only those still running."""
    with staged(folder):
        pass  # refuses a folder that cannot be written, before any work
    varied = list(points[0].varied)
    done: dict[int, Row] = {}
    rows: list[Row] = []
    try:
        for index, (row, model_text) in workers.each(setup.measure, points, "Sweeping"):
            files = {}
            if model_text is not None:
                row["model"] = f"{_MODELS}/{row['point']}.json"
                files[row["model"]] = model_text
            done[index] = row
            ordered = [done[number] for number in sorted(done)]
            findings.mark_front(ordered)
            write_files(folder, {**files, _TABLE: _csv(ordered)})
            rows = ordered
    finally:
        if rows:
            write_file(folder / _PLOT, figures.png(plot.draw, rows, varied))
        if 0 < len(rows) < len(points):
            log.warning("Stopped early; %d of %d points are in %s.", len(rows), len(points), folder)
    return {
        "varied": varied,
        "device": setup.device,
        "interface": setup.core_options.interface,
        "test": {"rows": len(setup.split.test_labels), "kind": setup.split.scored_on},
        "points": rows,
        "fewest_threshold_bits": findings.fewest_bits(rows, varied),
    }


def summary(facts: Facts, folder: Path) -> Lines:
    rows, varied = facts["points"], facts["varied"]
    keys = [key for key in _COLUMNS if any(row[key] is not None for row in rows)]
    table = [[*map(flag, varied), *(_COLUMNS[key][0] for key in keys)]]
    for row in rows:
        figures_ = ("-" if row[key] is None else _COLUMNS[key][1](row[key]) for key in keys)
        table.append([*(value_text(row[name]) for name in varied), *figures_])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    texts = ["  ".join(map(str.rjust, line, widths)) for line in table]
    test = facts["test"]
    lines = [("Scored on", f"{test['rows']:,} {test['kind']} rows")]
    if facts["device"]:
        lines.append(("Area", f"the whole {facts['interface']} core, on {facts['device']}"))
    lines += [("", ""), ("", texts[0])]
    lines += [(_remark(row), text) for row, text in zip(rows, texts[1:], strict=True)]
    lines.append(("", ""))
    lines += [
        ("Bits needed", _bits_needed(answer, varied)) for answer in facts["fewest_threshold_bits"]
    ]
    return [*lines, ("Wrote", f"{folder}: {_TABLE}, {_PLOT} and {_MODELS}/")]


def _remark(row: Row) -> str:
    if row["error"]:
        return "FAILED"
    return "Does not fit" if row["fits"] is False else "Pareto front" if row["pareto"] else ""


def _bits_needed(answer: Row, varied: Sequence[str]) -> str:
    others = ", ".join(f"{flag(k)} {value_text(v)}" for k, v in answer.items() if k in varied)
    return (
        f"{others}: " * bool(others) + f"{answer['for_accuracy']} for the accuracy of the widest;"
        f" {answer['for_distance'] or 'more than these'} to stay within"
        f" {findings.CLOSE_ENOUGH} of the float reference"
    )


def _csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
