"""Telling an agent's spec that a file holds from one that the caller gave.

Only the caller's may start a program, since loading a file never runs code.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_given: ContextVar[frozenset[str]] = ContextVar("given", default=frozenset())


class FromFile(str):
    """Text that was read from a run's record, a save or a file of settings."""

    __slots__ = ()


def from_file(value: Any) -> Any:
    """`value` with all its texts marked, but for those that the caller has given too."""
    if isinstance(value, Mapping):
        return {key: from_file(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(from_file, value))
    return FromFile(value) if isinstance(value, str) and value not in _given.get() else value


def _own_texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _own_texts(each)
    elif isinstance(value, str) and not isinstance(value, FromFile):
        yield value


@contextmanager
def given_by_caller(*values: Any) -> Iterator[None]:
    """Within this, a file that repeats a text in `values` is as good as the caller."""
    token = _given.set(_given.get().union(_own_texts(values)))
    try:
        yield
    finally:
        _given.reset(token)
