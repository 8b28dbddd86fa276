"""Opening a data file. Its first bytes tell its format, whatever its name."""

import gzip
import io
import zlib
from pathlib import Path
from typing import BinaryIO, cast
from zipfile import ZipFile

from din_hw.base import limits
from din_hw.base.errors import InputError
from din_hw.data.arff import is_arff, read_arff
from din_hw.data.binary import read_npz, read_parquet, read_workbook
from din_hw.data.delimited import read_delimited
from din_hw.data.heading import Expected
from din_hw.data.lines import Lines
from din_hw.data.options import ReadOptions
from din_hw.data.table import Table, check_bytes

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file; save it as .xlsx or CSV",
    b"\x93NUMPY": "a single NumPy array; save features and labels with numpy.savez(x=..., y=...)",
    b"\xfd7zXZ": "packed with xz; unpack it, or use gzip",
    b"\x89HDF": "an HDF5 file; save it as Parquet or CSV",
}


def read_table(path: Path, read: ReadOptions, expected: Expected) -> Table:
    if read.decimal not in (None, ".", ","):
        raise InputError(f"--decimal takes . or , and not {read.decimal!r}")
    if (read.skip_rows or 0) < 0:
        raise InputError("--skip-rows cannot be negative")
    try:
        with path.open("rb") as file:
            # A pipe can be read only once.
            stream = file if file.seekable() else io.BytesIO(file.read(limits.MAX_DATA_BYTES + 1))
            check_bytes(stream.seek(0, io.SEEK_END), limits.MAX_DATA_BYTES)
            stream.seek(0)
            table = _read_stream(stream, read, expected)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from None
    if not len(table):
        raise InputError("it holds no rows of data")
    return table


def _read_stream(stream: BinaryIO, read: ReadOptions, expected: Expected) -> Table:
    magic = stream.read(8)
    stream.seek(0)
    for start, what in _NOT_READ.items():
        if magic.startswith(start):
            raise InputError(f"it is {what}")
    if magic.startswith((b"PAR1\x15", b"PK\x03\x04")):
        try:
            return read_parquet(stream) if magic[1:2] == b"A" else _read_zip(stream, read, expected)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the libraries raise all kinds on a damaged file
            raise InputError(f"it is damaged: {' '.join(str(error).split())[:200]}") from error
    if magic.startswith(b"\x1f\x8b"):
        stream = cast(BinaryIO, gzip.GzipFile(fileobj=stream))
    lines = Lines(stream, read.encoding)
    return read_arff(lines) if is_arff(lines) else read_delimited(lines, read, expected)


def _read_zip(stream: BinaryIO, read: ReadOptions, expected: Expected) -> Table:
    with ZipFile(stream) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" in archive.namelist():
            check_bytes(size, limits.MAX_SPELT_OUT_BYTES)
            return read_workbook(stream, read, expected)
        if all(name.endswith(".npy") for name in archive.namelist()):
            check_bytes(size, limits.MAX_DATA_BYTES)
            return read_npz(archive, read, expected)
    raise InputError("it is a zip archive, but neither .xlsx nor .npz; unpack it, or save as CSV")
