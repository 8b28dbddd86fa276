"""The words of a summary about a score or a value."""

from collections.abc import Mapping
from typing import Any

from din_hw.base.messages import counted
from din_hw.cli.console import Lines

Facts = Mapping[str, Any]


def ports(facts: Facts) -> Lines:
    if value := facts.get("value"):
        formula = f"{value['bias']:.15g} + {value['scale']:.15g} × code"
        ends = "from {:.15g} to {:.15g}".format(*value["range"])
        return [("Value", f"{formula}, in {counted(value['width'], 'bit')}: {ends}")]
    if not (score := facts.get("score")):
        return []
    rule = f"{score['positive']} from {score['threshold']} up"
    lines = [("Score", f"{counted(score['width'], 'bit')}; by default the class is {rule}")]
    if score["held_out"]:
        rows = f"the {score['rows']:,} rows that --fpr set aside"
        lines.append(("", f"{_rates(score)}, on {rows}"))
    return lines


def figures(found: Facts, rows: str) -> Lines:
    if "rmse" in found:
        return [("Error", f"{headline(found)} on {rows}")]
    if "auc" in found:
        return [("Ranking", f"{headline(found)} on {rows}"), ("", _rates(found))]
    return []


def headline(found: Facts) -> str:
    if "rmse" not in found:
        return f"AUC {_shown(found['auc'], '.3f')}"
    errors = f"RMSE {found['rmse']:.4g}, largest error {found['max_error']:.4g}"
    return f"R² {_shown(found['r2'], 'z.3f')}, {errors}"


def _rates(point: Facts) -> str:
    detected, false = (_shown(point[f"{key}_rate"], ".1%") for key in ("detection", "false_alarm"))
    return f"threshold {point['threshold']}: {detected} detected, {false} false alarms"


def _shown(number: float | None, form: str) -> str:
    return "-" if number is None else format(number, form)
