"""Arguments and groups of options that several commands take.

Every module of commands imports its work inside the command, so that `--help` stays quick.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from din_hw.base.errors import InputError
from din_hw.cli import data_options as data
from din_hw.data.options import ColumnOptions, ReadOptions

if TYPE_CHECKING:
    from din_hw.data.load import Rows, Training
    from din_hw.design.graph import Design
    from din_hw.model import Model
    from din_hw.model.settings import Settings
    from rtl_gen.core.core import Core


def option(flag: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    """`flag` may hold a short and a long name, with a space between."""
    return typer.Option(*flag.split(), metavar=metavar, help=text, rich_help_panel=panel)


DataFile = Annotated[
    Path, typer.Argument(metavar="DATA", help="A text table, ARFF, Parquet, Excel or .npz file.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `train` wrote.")]
Folder = Annotated[Path, option("-o --output", "DIR", "The folder to write into.")]
Json = Annotated[bool, option("--json", None, "Print one JSON object instead of the summary.")]
Simulator = Annotated[str, option("--simulator", "NAME", "icarus or verilator.")]
Waves = Annotated[bool, option("--waves", None, "Keep the simulation's waveform (FST, or VCD).")]
Device = Annotated[
    str, option("--device", "PART", "hx1k, hx8k, up5k, ecp5-25k, ecp5-45k, ecp5-85k or xc7.")
]


def _frozen(flags: Any) -> dict[str, Any]:
    """The options that were given, with tuples for the repeated ones."""
    given = {name: value for name, value in asdict(flags).items() if value is not None}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in given.items()}


@dataclass(frozen=True)
class ReadFlags:
    encoding: data.Encoding = "utf-8"
    separator: data.Separator = None
    decimal: data.Decimal = None
    header: data.Header = None
    skip_rows: data.SkipRows = None
    sheet: data.Sheet = None
    missing: data.Missing = None
    not_missing: data.NotMissing = None

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**_frozen(self))

    def rows(
        self, path: Path, model: "Model", labels: Literal["ignore", "optional", "required"]
    ) -> "Rows":
        from din_hw.data.load import load_rows

        layout = model.design.layout
        rows = load_rows(path, self.options, layout, model.classes, model.target, labels=labels)
        model.warn_out_of_range(rows.codes)
        return rows


@dataclass(frozen=True)
class ColumnFlags:
    target: data.Target = None
    drop: data.Drop = None
    keep: data.Keep = None
    categorical: data.Categorical = None
    numeric: data.Numeric = None
    inputs: data.Inputs = None
    allow_missing: data.AllowMissing = None
    inputs_like: data.InputsLike = None

    def training(self, path: Path, reading: ReadFlags) -> "Training":
        from din_hw.data.load import load_training
        from din_hw.model import Model

        given = _frozen(self)
        like = Model.load(given.pop("inputs_like")).design.layout if self.inputs_like else None
        return load_training(path, reading.options, ColumnOptions(**given), like)


_TRAINING = "Training"
_PAPER = "Paper method"
_COMPACT = "Compact method"
_PROTOTYPE = "Prototype method"


@dataclass(frozen=True)
class TrainFlags:
    method: Annotated[
        str | None, option("--method", "NAME", "paper (default), compact or prototype.", _TRAINING)
    ] = None
    seed: Annotated[int, option("--seed", "N", "One seed gives one model.", _TRAINING)] = 0
    n_out: Annotated[
        str | None,
        option(
            "--n-out",
            "N",
            "Symbols per node: a number, one per layer (4,3,2), or auto."
            " Default: the number of classes, at most 16.",
            _PAPER,
        ),
    ] = None
    beta: Annotated[
        str | None, option("--beta", "B", "A number (default 5), one per layer, or auto.", _PAPER)
    ] = None
    levels: Annotated[
        str | None, option("--levels", "N", "Bins per numeric column (default 8), or auto.", _PAPER)
    ] = None
    quantizer: Annotated[
        str | None,
        option("--quantizer", "NAME", "uniform (default), quantile, lloyd-max, prototype.", _PAPER),
    ] = None
    threshold_bits: Annotated[
        int | None, option("--threshold-bits", "B", "1 to 16 (default 8).", _PAPER)
    ] = None
    equal_cells: Annotated[
        bool | None, option("--equal-cells", None, "One node module, one mixer module.", _PAPER)
    ] = None
    hard: Annotated[
        bool | None, option("--hard", None, "Each row's most probable symbol; no LFSR.", _PAPER)
    ] = None
    max_luts: Annotated[
        int | None,
        option("--max-luts", "N", "The LUT4 budget (default 256). Selects the method.", _COMPACT),
    ] = None
    class_weight: Annotated[
        str | None,
        option("--class-weight", "balanced", "Count every class equally.", _COMPACT),
    ] = None
    prototypes: Annotated[
        int | None,
        option("--prototypes", "K", "How many (default: by description length).", _PROTOTYPE),
    ] = None

    def settings(self) -> "Settings":
        from din_hw.model.settings import make_settings

        given = asdict(self)
        for name, kind in (("n_out", int), ("beta", float), ("levels", int)):
            given[name] = _numbers(name, given[name], kind)
        return make_settings(**given)


def _numbers(name: str, text: str | None, kind: type) -> Any:
    if text in (None, "auto"):
        return text
    try:
        values = tuple(kind(part) for part in str(text).split(","))
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise InputError(
            f"--{name.replace('_', '-')} takes {wanted} or auto, not {text!r}"
        ) from None
    return values if len(values) > 1 else values[0]


@dataclass(frozen=True)
class CoreFlags:
    name: Annotated[str, option("--name", "NAME", "The top module.", "Core")] = "din_core"
    interface: Annotated[str, option("--interface", "KIND", "axis or plain.", "Core")] = "axis"
    beat_bits: Annotated[
        int | None, option("--beat-bits", "N", "Take a sample in beats of N bits (axis).", "Core")
    ] = None
    reloadable: Annotated[
        bool, option("--reloadable", None, "Load tables over AXI4-Lite (paper method).", "Core")
    ] = False

    def check(self) -> None:
        """Refuse bad values now, not after training."""
        from rtl_gen.core.core import check_core_options

        check_core_options(**asdict(self))

    def core(self, design: "Design", settings: "Settings | None" = None) -> "Core":
        from rtl_gen.core.core import Core

        return Core(design, settings=settings, **asdict(self))
