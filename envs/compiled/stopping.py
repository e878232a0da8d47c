"""Giving up long work when asked. Ctrl-C reaches only the main thread, and only in Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_conditions: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("conditions", default=())


class Stopped(BaseException):
    """Ends work that is no longer wanted. Like `KeyboardInterrupt`, it is no error to handle."""


@contextmanager
def stopping_if(is_asked: Callable[[], bool]) -> Iterator[None]:
    """Within this, `check_stop` raises once `is_asked` says so."""
    token = _conditions.set((*_conditions.get(), is_asked))
    try:
        yield
    finally:
        _conditions.reset(token)


def check_stop() -> None:
    """Long work calls this often. Compiled code calls `check_stop_after`."""
    for is_asked in _conditions.get():
        if is_asked():
            raise Stopped
