"""The commands that run the whole chain, from data to a verified and measured core."""

from pathlib import Path
from typing import Annotated

from din_hw.cli import console
from din_hw.cli.options import (
    ColumnFlags,
    CoreFlags,
    DataFile,
    Device,
    Folder,
    Json,
    ReadFlags,
    Simulator,
    TrainFlags,
    Waves,
    option,
)

Synth = Annotated[bool, option("--synth/--no-synth", None, "Measure area and clock rate.")]
TestFile = Annotated[
    Path | None, option("--test", "FILE", "Rows to score on (default: a fifth of DATA, held out).")
]

_DEMO_BUDGET = 32


def build(
    data: DataFile,
    output: Folder,
    training: TrainFlags,
    core_options: CoreFlags,
    columns: ColumnFlags,
    reading: ReadFlags,
    test: TestFile = None,
    device: Device = "hx8k",
    synth: Synth = True,
    simulator: Simulator = "icarus",
    waves: Waves = False,
    as_json: Json = False,
) -> None:
    """The main job: train, generate, verify, synthesise and report."""
    from din_hw.api import build
    from din_hw.cli import summaries

    settings = training.settings()
    tools = build.BuildOptions(core_options, simulator, device if synth else None, waves)
    split = build.load_split(data, test, columns, reading, settings.seed)
    result = build.build(split, settings, tools, output)
    lines = [*summaries.build(result), *summaries.advice(result.trained.facts)]
    console.show(result.facts, lines, as_json)
    build.require_pass(result.verification, result.waves)


def demo(
    output: Folder = Path("din-hw-demo"),
    device: Device = "hx8k",
    synth: Synth = True,
    simulator: Simulator = "icarus",
    as_json: Json = False,
) -> None:
    """Build the paper's core and a compact one from scikit-learn's breast-cancer data."""
    from din_hw.api import build
    from din_hw.cli import summaries
    from din_hw.model.settings import CompactSettings, PaperSettings

    tools = build.BuildOptions(CoreFlags(), simulator, device if synth else None)
    split = build.demo_split()
    builds = {
        settings.method: build.build(split, settings, tools, output / settings.method)
        for settings in (PaperSettings(), CompactSettings(max_luts=_DEMO_BUDGET))
    }
    facts = {str(method): result.facts for method, result in builds.items()}
    console.show(facts, summaries.side_by_side(list(builds.values())), as_json)
    for result in builds.values():
        build.require_pass(result.verification, None)
