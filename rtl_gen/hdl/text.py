"""The layout of lines, and comments in which a user's text means nothing to any tool."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from rtl_gen.hdl.netlist import Wire

INDENT = "  "

_COLUMNS = 100
# What could end a comment, open another, or be taken for a macro or a directive.
_UNSAFE = re.compile(r"[^ -~]|[`*]|\\$|(?<=translate)[_ ]|(?<=synthesis)_", re.IGNORECASE)


def wrapped(line: str, depth: int = 1, continuation: str = 2 * INDENT) -> list[str]:
    margin = INDENT * depth
    if len(margin + line) <= _COLUMNS:
        return [margin + line]
    return textwrap.wrap(
        line,
        _COLUMNS,
        initial_indent=margin,
        subsequent_indent=margin + continuation,
        break_long_words=False,
        break_on_hyphens=False,
    )


def comment_text(text: str) -> str:
    """One line of ASCII."""
    plain = text.replace("≤", "<=").replace("≥", ">=")
    return _UNSAFE.sub(lambda found: f"<U+{ord(found[0]):04X}>", plain)


def comment(mark: str, text: str) -> list[str]:
    """`text` starts with our own words. So does each further line, or it could be a directive."""
    lines = wrapped(f"{mark} {comment_text(text)}", continuation=f"{mark} ... ") if text else []
    return [re.sub(r"\\$", "<U+005C>", line) for line in lines]


def port_lines(
    declarations: Sequence[str], ports: Sequence[Wire], separator: str, mark: str, depth: int
) -> Iterator[str]:
    """Each port with its comment, and the comments in one column."""
    column = max(map(len, declarations)) + len(separator)
    for text, port in zip(declarations, ports, strict=True):
        line = text + separator * (port is not ports[-1])
        yield INDENT * depth + (f"{line:{column}}  {mark} {port.comment}" if port.comment else line)


def alike(wires: Iterable[Wire], kind: Callable[[Wire], str]) -> Iterator[tuple[str, list[Wire]]]:
    """Neighbours that can share a declaration."""
    return ((text, list(group)) for text, group in groupby(wires, kind))


def paragraphs(*parts: Iterable[str]) -> str:
    texts = ("".join(f"{line}\n" for line in part) for part in parts)
    return "\n".join(filter(None, texts))
