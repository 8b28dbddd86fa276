"""The main job: train, generate, verify, synthesise and report, in that order."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from din_hw.api.assessment import Build, BuildOptions, assess
from din_hw.api.options import DataOptions, take
from din_hw.api.training import fit
from din_hw.base.errors import InputError
from din_hw.base.files import staged, write_file
from din_hw.data.split import Split
from din_hw.model.settings import Settings, make_settings
from rtl_gen.core.core import Core
from rtl_gen.core.options import CoreOptions
from rtl_gen.deliver.folder import check_replaceable, deliver

_RESULT_MARKS = {"summary.json": b'"law_distance"', "report.html": b"din-hw report</title>"}


def build(data: Any, output: str | PathLike[str], *, test: Any = None, **options: Any) -> Build:
    """From `data`, a path or a data frame, to a verified core and its report in `output`.

    The options are those of `din-hw build`, with underscores. A core that fails its checks is
    kept, and the result's `passed` is then false.
    """
    data_options, core_options = DataOptions.take(options), take(CoreOptions, options)
    build_options = take(BuildOptions, options)
    settings = make_settings(**options)
    core_options.check_settings(settings)
    split = data_options.split(data, test, settings.seed)
    return build_split(split, settings, core_options, build_options, Path(output))


def build_split(
    split: Split, settings: Settings, core_options: CoreOptions, options: BuildOptions, folder: Path
) -> Build:
    """Nothing in `folder` changes until every step has ended."""
    check_replaceable(folder, core_options.name)
    _check_results_are_ours(folder)
    options.check_tools()
    with staged(folder) as scratch:
        trained = fit(split.training, settings)
        core = Core.of(trained.model, **core_options.options)
        deliver(trained.model, core, scratch)
        result = assess(split, trained, core, options, scratch, folder)
        write_file(scratch / "summary.json", json.dumps(result.summary, indent=2) + "\n")
        write_file(scratch / "report.html", result.report())
    return result


def _check_results_are_ours(folder: Path) -> None:
    for name, mark in _RESULT_MARKS.items():
        path = folder / name
        if path.is_file() and mark not in path.read_bytes():
            raise InputError(
                f"{path} is in the way, and no build wrote it: move it, or choose another folder"
            )
