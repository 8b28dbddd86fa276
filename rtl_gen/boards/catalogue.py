"""The boards that a bitstream can be built for. Pins and clocks come from amaranth-boards."""

from collections.abc import Callable
from dataclasses import dataclass

from amaranth.build import Platform
from amaranth_boards import icebreaker, ulx3s

from din_hw.base.errors import InputError


@dataclass(frozen=True)
class Flow:
    """A family's tools. Each reads the file `top.*` that the one before it wrote."""

    synth: str
    placer: str
    placer_files: tuple[str, ...]
    packer: str
    packer_input: tuple[str, ...]
    suffix: str


@dataclass(frozen=True)
class Board:
    name: str
    platform: Callable[[], Platform]
    flow: Flow
    part_flags: tuple[str, ...]
    programmer: tuple[str, ...]
    """The command that loads a bitstream, but for the file's name."""


_ICESTORM = Flow(
    "synth_ice40",
    "nextpnr-ice40",
    ("--pcf", "top.pcf", "--asc", "top.asc"),
    "icepack",
    ("top.asc",),
    ".bin",
)
_TRELLIS = Flow(
    "synth_ecp5 -nodsp",
    "nextpnr-ecp5",
    ("--lpf", "top.lpf", "--textcfg", "top.config"),
    "ecppack",
    ("--compress", "top.config"),
    ".bit",
)


def _ulx3s(name: str, platform: Callable[[], Platform], size: str) -> Board:
    flags = (size, "--package", "CABGA381", "--speed", "6")
    return Board(name, platform, _TRELLIS, flags, ("openFPGALoader", "-b", "ulx3s"))


BOARDS = {
    board.name: board
    for board in (
        Board(
            "icebreaker",
            icebreaker.ICEBreakerPlatform,
            _ICESTORM,
            ("--up5k", "--package", "sg48"),
            ("iceprog",),
        ),
        _ulx3s("ulx3s", ulx3s.ULX3S_12F_Platform, "--12k"),
        _ulx3s("ulx3s-25f", ulx3s.ULX3S_25F_Platform, "--25k"),
        _ulx3s("ulx3s-45f", ulx3s.ULX3S_45F_Platform, "--45k"),
        _ulx3s("ulx3s-85f", ulx3s.ULX3S_85F_Platform, "--85k"),
    )
}


def find_board(name: str) -> Board:
    if name not in BOARDS:
        raise InputError(f"unknown board {name!r}: choose {', '.join(BOARDS)}")
    return BOARDS[name]
