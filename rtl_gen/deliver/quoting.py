"""Column names, categories and labels as text that means nothing to C or Markdown."""

import re
from collections import Counter
from collections.abc import Sequence

from din_hw.base.messages import printable

_LONGEST_WORD = 40


def c_string(text: str) -> str:
    """UTF-8, in octal for every byte that could end the string or start a trigraph."""
    escaped = re.sub(
        rb"[^A-Za-z0-9 _.,:;=+<>()-]", lambda byte: b"\\%03o" % ord(byte[0]), text.encode()
    )
    return f'"{escaped.decode()}"'


def c_words(names: Sequence[str]) -> list[str]:
    """A distinct end of an identifier for each name.

    A name that has no word of its own gets its index first, where other words have a letter.
    """
    words = [re.sub(r"[^A-Za-z0-9]+", "_", name)[:_LONGEST_WORD].strip("_") for name in names]
    words = [word.upper() for word in words]
    uses = Counter(words)
    return [
        word if uses[word] == 1 and word[:1].isalpha() else f"{index}_{word}".rstrip("_")
        for index, word in enumerate(words)
    ]


def markdown(text: str) -> str:
    """For a table's cell: a code span if that can hold the text, or else character references."""
    shown = printable(text)
    if shown and shown == shown.strip() and not re.search(r"[`|\\<]", shown):
        return f"`{shown}`"
    return "".join(c if c.isalnum() else f"&#{ord(c)};" for c in shown)
