"""What both ends of the link agree on.

A frame is a kind, a sequence number, a payload and a CRC-32 (low byte first), with the flags
and the octet stuffing of RFC 1662, section 4. The host asks, and the board only ever replies.
"""

import zlib
from enum import IntEnum
from typing import NamedTuple

from din_hw.design.layout import Layout

BITS_PER_BYTE = 10  # with the start bit and the stop bit

FLAG = 0x7E
ESCAPE = 0x7D
ESCAPE_MASK = 0x20

HEADER_BYTES = 2
CRC_BYTES = 4
MOST_ANSWERS = 256 - HEADER_BYTES - CRC_BYTES


class Kind(IntEnum):
    """No reply has the kind of a request, so an echo is never taken for an answer."""

    START = 0x01
    """Resets the core. Replied to with `MODEL`."""
    SAMPLES = 0x02
    """Whole samples, each low byte first. Replied to with `CLASSES`."""
    MODEL = 0x81
    """The design's fingerprint."""
    CLASSES = 0x82
    """A class index for each sample."""
    REFUSED = 0xFF


class Frame(NamedTuple):
    kind: int
    number: int
    payload: bytes = b""


def sample_bytes(layout: Layout) -> int:
    return -(-layout.width // 8)


def samples_per_frame(layout: Layout) -> int:
    """Frames are kept short, because one damaged byte costs a whole frame."""
    return max(1, MOST_ANSWERS // sample_bytes(layout))


def most_wire_bytes(payload_bytes: int) -> int:
    """With every byte escaped, and both flags."""
    return 2 * (HEADER_BYTES + payload_bytes + CRC_BYTES) + 2


def to_wire(frame: Frame) -> bytes:
    """The first flag ends whatever an earlier, broken frame has left in the receiver."""
    body = bytes([frame.kind, frame.number]) + frame.payload
    body += zlib.crc32(body).to_bytes(CRC_BYTES, "little")
    for special in (ESCAPE, FLAG):
        body = body.replace(bytes([special]), bytes([ESCAPE, special ^ ESCAPE_MASK]))
    return bytes([FLAG]) + body + bytes([FLAG])


def from_wire(wire: bytes) -> Frame | None:
    """The frame in the bytes up to a flag, or None if they are not an intact one."""
    body = wire.strip(bytes([FLAG]))
    for special in (FLAG, ESCAPE):
        body = body.replace(bytes([ESCAPE, special ^ ESCAPE_MASK]), bytes([special]))
    body, crc = body[:-CRC_BYTES], body[-CRC_BYTES:]
    if len(body) < HEADER_BYTES or zlib.crc32(body) != int.from_bytes(crc, "little"):
        return None
    return Frame(body[0], body[1], body[HEADER_BYTES:])
