"""The folder that an engineer receives."""

from os import PathLike
from pathlib import Path
from typing import Any

from din_hw.files import write_files
from din_hw.model import Model
from rtl_gen.core import Core


def generate(
    model: Model,
    folder: str | PathLike[str],
    *,
    name: str = "din_core",
    interface: str = "axis",
    reloadable: bool = False,
) -> dict[str, Any]:
    """Write the core and its papers into `folder`, and return the manifest."""
    core = Core(model.design, name, interface, reloadable=reloadable, settings=model.settings)
    deliver(model, core, Path(folder))
    return core.manifest


def deliver(model: Model, core: Core, folder: Path) -> None:
    write_files(folder, {**core.files, "model.json": model.to_json()})
