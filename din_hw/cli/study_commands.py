"""The commands that train many models: the paper's experiment, and sweeps of a setting."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from din_hw.base.errors import CheckError, InputError
from din_hw.cli import console
from din_hw.cli.core_flags import CoreFlags
from din_hw.cli.data_flags import ColumnFlags, ReadFlags
from din_hw.cli.options import DataFile, Device, Folder, Force, Json, given, option
from din_hw.cli.training_flags import TrainFlags
from din_hw.cli.whole_job_commands import TestFile

_MOST_RUNS = 1_000_000
_WHERE_TO_GET_IT = (
    "give the Chronic Kidney Disease file: chronic_kidney_disease_full.arff from"
    " https://archive.ics.uci.edu/dataset/336, or kidney_disease.csv from"
    " https://www.kaggle.com/datasets/mansoordaku/ckdisease"
)


@dataclass(frozen=True)
class WorkerFlags:
    jobs: Annotated[
        int | None, option("--jobs", "N", "Processes (default: one per core).", "Workers")
    ] = None
    scheduler: Annotated[
        str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.", "Workers")
    ] = None


def paper(
    parallel: WorkerFlags,
    reading: ReadFlags,
    data: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The kidney data, from UCI or Kaggle.")
    ] = None,
    output: Folder = Path("din-hw-paper"),
    runs: Annotated[int, option("--runs", "N", "Random splits for each row of the table.")] = 1000,
    seed: Annotated[int, option("--seed", "N", "One seed gives one table.")] = 0,
    levels: Annotated[
        int, option("--levels", "N", "The most bins of a numeric column; missing is one more.")
    ] = 469,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run the kidney experiment of Franzese and Visintin: their Table 1 and Figure 5."""
    if data is None:
        raise InputError(_WHERE_TO_GET_IT)
    if not 1 <= runs <= _MOST_RUNS:
        raise InputError(f"--runs takes 1 to {_MOST_RUNS:,}; got {runs}")
    from din_hw.api import paper_study
    from din_hw.api.options import DataOptions
    from din_hw.base.parallel import Workers
    from din_hw.cli import study_summaries

    settings = paper_study.settings(seed, levels)
    workers = Workers(**given(parallel))
    samples = DataOptions.take(given(reading)).training(data).samples
    facts = paper_study.run(samples, settings, runs, workers, output, force)
    console.show(facts, study_summaries.paper(facts, output), as_json)


def sweep(
    data: DataFile,
    training: TrainFlags,
    parallel: WorkerFlags,
    core_options: CoreFlags,
    columns: ColumnFlags,
    reading: ReadFlags,
    vary: Annotated[
        list[str] | None,
        option(
            "--vary",
            "NAME=VALUES",
            "Any training option that takes a number, as in max-luts=32,64 or"
            " n-out=2..6. Repeat it for a grid. Default: threshold-bits=1..8.",
        ),
    ] = None,
    seeds: Annotated[
        int, option("--seeds", "K", "Repeat each point with K seeds, for a mean and a spread.")
    ] = 1,
    output: Folder = Path("din-hw-sweep"),
    test: TestFile = None,
    device: Device = None,
    synth: Annotated[bool, option("--synth/--no-synth", None, "Measure each point's area.")] = True,
    route: Annotated[bool, option("--route", None, "Also place and route, to find Fmax.")] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Vary a setting, and give each point's accuracy, rounding error and area."""
    from din_hw.api.sweep.run import sweep
    from din_hw.cli import study_summaries

    options = given(training, parallel, core_options, columns, reading)
    options |= {"test": test, "device": device, "synth": synth, "route": route}
    facts = sweep(data, output, vary=vary, seeds=seeds, force=force, **options)
    console.show(facts, study_summaries.sweep(facts, output), as_json)
    if failed := [row for row in facts["points"] if row["error"]]:
        first = f"{failed[0]['point']}: {failed[0]['error']}"
        raise CheckError(f"{len(failed)} of {len(facts['points'])} points failed; {first}")
