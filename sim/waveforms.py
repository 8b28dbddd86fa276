"""Waveform files, marked so that a later run can tell them from a user's own."""

import gzip
from pathlib import Path

from din_hw.base.files import MARK, check_replaceable, has_mark, write_file

_FST_HEADER = 0  # the type of the first block, unless the whole file is compressed
_FST_COMPRESSED = b"\xfe"  # as GHDL's is: this byte and two 64-bit lengths, then gzip
_FST_WRITER = slice(74, 202)  # the header's text that names the simulator


def waveform_name(top: str, simulator: str) -> str:
    # Verilator writes FST only where the headers of zlib and LZ4 are installed.
    return f"{top}.vcd" if simulator == "verilator" else f"{top}.fst"


def check_waveform(path: Path, force: bool) -> None:
    check_replaceable({path: has_mark(path)}, force)


def keep_waveform(dump: Path, path: Path) -> None:
    content = bytearray(dump.read_bytes())
    if content.startswith(_FST_COMPRESSED):
        content[:] = gzip.decompress(content[17:])
    if dump.suffix == ".vcd":
        content[:0] = b"$comment " + MARK + b" $end\n"
    elif len(content) > _FST_WRITER.stop and content[0] == _FST_HEADER:
        room = _FST_WRITER.stop - _FST_WRITER.start
        writer = content[_FST_WRITER].rstrip(b"\0")
        content[_FST_WRITER] = (MARK + b" with " + writer).ljust(room, b"\0")[:room]
    write_file(path, bytes(content))
