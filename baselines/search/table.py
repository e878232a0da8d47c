"""A transposition table in buckets of two: the deepest entry, and the latest."""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array, Bits, i64
from plygym.envs.compiled.jit import rule

ENTRY = np.dtype(
    [("key", "u8"), ("value", "i4"), ("action", "i2"), ("depth", "i1"), ("flags", "i1")], align=True
)
AT_LEAST, AT_MOST, _OLD = 1, 2, 4  # An exact value has both of the first two.


@rule
def _bucket(table: Array, key: Bits) -> Bits:
    return key & np.uint64(len(table) - 2)


@rule
def find(table: Any, key: Bits) -> Any:
    """The entry that has `key`, if either does."""
    first = _bucket(table, key)
    return table[first + np.uint64(table[first].key != key)]


@rule
def settles(entry: Any, value: int, alpha: int, beta: int) -> bool:
    """Whether an entry's bound on `value` lies outside the window."""
    return bool(entry.flags & (AT_LEAST * (value >= beta) | AT_MOST * (value <= alpha)))


@rule
def remember(table: Any, key: Bits, depth: int, value: int, flags: int, action: int) -> None:
    first = _bucket(table, key)
    deep = table[first]
    if deep.key == key and depth < deep.depth:
        deep.flags &= ~_OLD
        return
    entry = table[first + np.uint64(depth < deep.depth and not deep.flags & _OLD)]
    entry.key, entry.depth, entry.action = key, depth, action
    entry.value, entry.flags = value, flags


@rule
def keep_deepest(table: Array, kept: Array) -> None:
    """Copy the deepest new entry of each stretch of `table` to `kept`."""
    stretch = len(table) // max(1, len(kept))
    for index in range(len(kept)):
        best = -1  # The depth and then the place, so that the choice takes no branch.
        for place in range(index * stretch, (index + 1) * stretch, 2):
            depth = i64(table[place].depth) * (table[place].flags < _OLD)
            best = max(best, depth << 32 | place)
        kept[index] = table[best & 0xFFFFFFFF]


@rule
def begin_with(table: Any, kept: Array) -> None:
    """Empty the table but for `kept`, whose entries give way to any new one."""
    for entry in table:
        entry.key = entry.value = entry.action = entry.depth = entry.flags = 0
    for entry in kept:
        if entry.depth > 0:
            table[_bucket(table, entry.key)] = entry
            table[_bucket(table, entry.key)].flags |= _OLD
