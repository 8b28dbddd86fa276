"""Writes that leave earlier outputs whole when they are interrupted."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from din_hw.base.errors import InputError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` if the block succeeds.

    Other files in `folder` stay. The moves are renames, so a full disk cannot stop them halfway.
    """
    home = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not home.is_dir():
        raise InputError(f"cannot write into {folder}: {home} is not a folder")
    with tempfile.TemporaryDirectory(prefix=".din-hw-", dir=home) as scratch:
        yield Path(scratch)
        sources = sorted(path for path in Path(scratch).rglob("*") if path.is_file())
        targets = [folder / source.relative_to(scratch) for source in sources]
        for target in targets:
            if target.is_dir():
                raise InputError(f"cannot write {target}: it is a folder")
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
        for source, target in zip(sources, targets, strict=True):
            source.replace(target)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write all of `files`, keyed by relative path, or none. Text is UTF-8 with LF endings."""
    with staged(folder) as scratch:
        for name, content in files.items():
            path = scratch / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def write_file(path: Path, content: str | bytes) -> None:
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    write_files(path.parent, {path.name: content})
