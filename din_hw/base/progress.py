"""Progress of long steps. Silent unless the command line installs a display.

Notices and warnings go through `logging`, to loggers named after their modules.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Advance = Callable[[], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]


def silent(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda: None)


_display: ContextVar[Display] = ContextVar("display", default=silent)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A long step. Call what it yields once for each of its `total` parts."""
    return _display.get()(description, total)


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    with step(description, total) as advance:
        for item in items:
            yield item
            advance()
