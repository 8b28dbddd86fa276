"""The folder that an engineer receives, and which files in it may be replaced."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from din_hw.base.errors import InputError
from din_hw.base.files import write_files
from din_hw.base.option_names import notices
from din_hw.model import Model
from rtl_gen.core.core import Core
from rtl_gen.deliver.render import companion_files, template_paths, vector_paths

log = notices(__name__)

_MARK = b"written by din-hw"
_MARKED_WITHIN = 512  # bytes from a file's start


def generate(model: Model, folder: str | PathLike[str], **options: Any) -> dict[str, Any]:
    """Write the core and its companion files into `folder`, and return the manifest.

    The options are those of `din-hw generate`, with underscores.
    A file that din-hw did not write is never replaced: its name being needed is an `InputError`.
    """
    core = Core.of(model, **options)
    deliver(model, core, Path(folder))
    return core.manifest


def deliver(model: Model, core: Core, folder: Path) -> None:
    check_replaceable(folder, core.name, model)
    files = core.files | companion_files(model, core)
    if _model_in(folder) != model:  # or else it may be the very file that was read
        files["model.json"] = model.to_json()
    write_files(folder, files)


def check_replaceable(folder: Path, name: str, model: Model | None = None) -> None:
    """Refuse a folder in which delivering the core `name` would destroy a file of the user's."""
    earlier, present = _manifest_in(folder), _model_in(folder)
    marked = template_paths(name)
    is_ours = {path: _is_marked(folder / path) for path in (f"{name}.v", *marked.values())}
    # Vectors carry no mark, so that any script can read them. They belong to their bench.
    is_ours |= dict.fromkeys(vector_paths(name).values(), is_ours[marked["bench"]])
    is_ours["manifest.json"] = bool(earlier)
    is_ours["model.json"] = present is not None and (
        present == model or present.design.fingerprint == earlier.get("design")
    )
    for path, ours in is_ours.items():
        if not ours and (folder / path).exists():
            raise InputError(
                f"{folder / path} is in the way, and is no part of a generated core: move it, or"
                " choose another folder"
            )
    if earlier.get("top", name) != name:
        log.warning(
            "%s held the core %r. Its files stay, but manifest.json and model.json will be %s's.",
            *(folder, earlier["top"], name),
        )


def _is_marked(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK in file.read(_MARKED_WITHIN)


def _manifest_in(folder: Path) -> dict[str, Any]:
    """Empty unless din-hw wrote it."""
    try:
        manifest: dict[str, Any] = json.loads((folder / "manifest.json").read_bytes())
        return manifest if manifest["generator"].startswith("din-hw ") else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _model_in(folder: Path) -> Model | None:
    try:
        return Model.load(folder / "model.json")
    except InputError:
        return None
