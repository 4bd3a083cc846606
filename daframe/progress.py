"""Progress of long work. Silent unless a listener, such as the command line, is installed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
#: Called with the work's description, the steps done and their total.
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[Item], what: str, total: int, size: Callable[[Item], int] = lambda _: 1) -> Iterator[Item]:
    """Yield the items, telling the listener of each. An item that is a batch counts for its `size`."""
    listener = _listener.get() or (lambda *_: None)
    done = 0
    listener(what, done, total)
    for item in items:
        yield item
        done += size(item)
        listener(what, done, total)
