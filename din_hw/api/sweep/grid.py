"""From `--vary` to the points of a sweep. Every point's settings are checked before any runs."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from din_hw.base.errors import InputError
from din_hw.cli.options import TrainFlags
from din_hw.model.settings import PaperSettings, Settings

MAX_POINTS = 1000

_DEFAULT = "threshold-bits=1..8"
_WHOLE_NUMBERS = ("threshold_bits", "max_luts", "prototypes")
_NAMES = ("threshold_bits", "n_out", "beta", "levels", "max_luts", "prototypes")


@dataclass(frozen=True)
class Point:
    varied: dict[str, Any]
    settings: Settings

    @property
    def name(self) -> str:
        """Such as `n-out-3_beta-2.5`."""
        parts = (f"{flag(name)}-{value_text(value)}" for name, value in self.varied.items())
        return "_".join(parts)


def flag(name: str) -> str:
    return name.replace("_", "-")


def value_text(value: float | str) -> str:
    return str(value).removesuffix(".0")


def make_grid(fixed: TrainFlags, vary: Sequence[str]) -> list[Point]:
    if not vary:
        base = fixed.settings()
        if not isinstance(base, PaperSettings) or base.hard or fixed.threshold_bits:
            raise InputError("say what to vary, as in --vary max-luts=32,64,128 or beta=2,5,20")
    axes: dict[str, list[Any]] = {}
    for text in vary or [_DEFAULT]:
        name, values = _axis(text)
        if name in axes or getattr(fixed, name) is not None:
            raise InputError(f"{flag(name)} is given twice; put all its values in one --vary")
        axes[name] = values
    if fixed.hard and "threshold_bits" in axes:
        raise InputError("--hard leaves no thresholds, so threshold-bits would change nothing")
    _check_size(math.prod(map(len, axes.values())))
    points = {}
    for chosen in itertools.product(*axes.values()):
        settings = replace(fixed, **dict(zip(axes, chosen, strict=True))).settings()
        points[settings] = Point({name: getattr(settings, name) for name in axes}, settings)
    return list(points.values())


def _axis(text: str) -> tuple[str, list[Any]]:
    """A setting's name, and its values as `TrainFlags` holds them."""
    spelled, _, listed = text.partition("=")
    name = spelled.strip().lstrip("-").replace("-", "_").lower()
    if name not in _NAMES:
        raise InputError(f"--vary cannot vary {spelled!r}: choose {', '.join(map(flag, _NAMES))}")
    values: list[str] = []
    for item in map(str.strip, listed.split(",")):
        if span := re.fullmatch(r"([0-9]{1,9})\.\.([0-9]{1,9})", item):
            numbers = range(int(span[1]), int(span[2]) + 1)
            _check_size(len(values) + len(numbers))
            if not numbers:
                raise InputError(f"--vary {flag(name)}: the range {item} is empty")
            values += map(str, numbers)
        elif item and (name not in _WHOLE_NUMBERS or re.fullmatch("[0-9]{1,9}", item)):
            values.append(item)
        else:
            raise InputError(f"--vary {flag(name)} takes values like =2,4,8 or =2..8, not {item!r}")
    return name, [int(value) if name in _WHOLE_NUMBERS else value for value in values]


def _check_size(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(f"--vary asks for {points:,} points, and the limit is {MAX_POINTS:,}")
