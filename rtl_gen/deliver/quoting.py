"""Column names, categories and labels as text that means nothing to C or Markdown."""

import re

from din_hw.base.messages import printable


def c_string(text: str) -> str:
    """UTF-8, in octal for every byte that could end the string or start a trigraph."""
    escaped = re.sub(
        rb"[^A-Za-z0-9 _.,:;=+<>()-]", lambda byte: b"\\%03o" % ord(byte[0]), text.encode()
    )
    return f'"{escaped.decode()}"'


def markdown(text: str) -> str:
    """For a table's cell: a code span if that can hold the text, or else character references."""
    shown = printable(text)
    if shown and shown == shown.strip() and not re.search(r"[`|\\]|<(?! )", shown):
        return f"`{shown}`"
    return "".join(c if c.isalnum() else f"&#{ord(c)};" for c in shown)
