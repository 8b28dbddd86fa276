"""Long columns are worked on in blocks, whose scratch arrays stay in the cache and are reused."""

from collections.abc import Iterator


def blocks(rows: int, size: int = 16_384) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))
