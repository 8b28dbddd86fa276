"""A core's folder as the checks read it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from din_hw.base.errors import CheckError, InputError
from din_hw.base.files import write_files
from din_hw.base.frozen import first_problem
from din_hw.base.option_names import notices
from din_hw.design.graph import Design
from rtl_gen.core.core import Core
from rtl_gen.core.names import check_core_name
from rtl_gen.plan.capacity import Capacity, check_method
from rtl_gen.plan.schedule import Schedule, schedule

log = notices(__name__)


class Manifest(BaseModel):
    """What the checks need from `manifest.json`."""

    top: str
    interface: Literal["axis", "plain"]
    latency: int = Field(ge=0, le=100_000)
    input_bits: int = Field(ge=1)
    output_bits: int = Field(default=8, ge=1, le=4096)
    beats: int = Field(default=1, ge=1, le=100_000)
    design: str | None = None
    registers: Any = None
    classes: list[str] = []
    fields: list[dict[str, Any]] = []


@dataclass(frozen=True)
class CoreFolder:
    """Verilog as it stands, perhaps edited or wrapped, and its manifest."""

    manifest: Manifest
    sources: list[Path]
    image: tuple[tuple[int, int], ...] = ()
    """The writes that a simulation first makes, to load another model than the core's own."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        if folder.is_file():
            raise InputError(f"{folder} is a file: give the core's folder, {folder.parent}")
        path = folder / "manifest.json"
        try:
            manifest = Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeError:
            raise InputError(f"{path} is damaged: it is not UTF-8 text") from None
        except ValidationError as error:
            raise InputError(f"{path} is damaged: {first_problem(error)}") from None
        check_core_name(manifest.top)
        sources = sorted([*folder.glob("*.v"), *folder.glob("*.sv")])
        if not sources:
            raise InputError(f"{folder} holds no Verilog file")
        return cls(manifest, sources)

    def copy_sources(self, folder: Path) -> dict[str, str]:
        """Copy the Verilog under plain names, since tools cannot take every character that a
        user's path can hold. Gives the original name of each copy."""
        names = {}
        for index, source in enumerate(self.sources):
            copy = shutil.copyfile(source, folder / f"source_{index}{source.suffix}")
            names[copy.name] = source.name
        return names

    def plan(self, design: Design) -> Schedule:
        """The shapes and stages that `design`'s cells have in a core like this one."""
        if self.manifest.registers is None:
            return schedule(design)
        try:
            capacity = TypeAdapter(Capacity).validate_python(self.manifest.registers)
        except ValidationError as error:
            raise InputError(f"manifest.json is damaged: {first_problem(error)}") from None
        check_method(design, None)
        return schedule(design, capacity.bind_cells(design))

    def check_fits(self, design: Design) -> None:
        """Refuse a core that cannot be this design's, and warn of one that may not be."""
        bits = self.manifest.input_bits * self.manifest.beats
        if bits < design.layout.width:
            raise CheckError(
                f"the core is not this model's: it takes {bits} input bits, and the model has"
                f" {design.layout.width}"
            )
        if self.manifest.design not in (None, design.fingerprint) and not self.image:
            log.warning("The manifest says that this core was generated from another model.")


@contextmanager
def core_folder(core: Path | Core) -> Iterator[CoreFolder]:
    """An existing folder, or a core generated into a temporary one."""
    if isinstance(core, Path):
        yield CoreFolder.open(core)
        return
    with tempfile.TemporaryDirectory(prefix="din-hw-") as scratch:
        write_files(Path(scratch), core.files)
        yield CoreFolder.open(Path(scratch))
