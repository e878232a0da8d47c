"""Tables of what a stone makes in five in a row: a pattern on each line, and a code for all four.

`master` looks these up where `shapes.py`, which serves any `connect`, works them out.
"""

import enum
from collections import Counter
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np

from plygym.envs.compiled.bits import Bits, i64, u64
from plygym.envs.compiled.jit import rule

REACH = 4  # A pattern rests on so many cells to each side.
WINDOW = np.uint64((1 << 2 * REACH + 1) - 1)


class Pattern(enum.IntEnum):
    """An open one can become the next open one, and a wider one can in more ways."""

    DEAD = 0
    ONE = 1
    OPEN_ONE = 2
    TWO = 3
    OPEN_TWO = 4
    WIDE_TWO = 5
    WIDEST_TWO = 6
    THREE = 7
    OPEN_THREE = 8
    WIDE_THREE = 9
    FOUR = 10
    OPEN_FOUR = 11
    FIVE = 12


class Level(enum.IntEnum):
    """Of a stone's four patterns together."""

    NONE = 0
    TWO = 1
    OPEN_THREE = 2
    TWO_THREES = 3
    FOUR = 4
    FOUR_AND_MORE = 5
    TWO_WAYS_TO_WIN = 6
    FIVE = 7


@cache
def _pattern(own: int, blocked: int) -> Pattern:
    """For the bits of a window, with the stone in the middle of `own`."""
    fives = [31 << first for first in range(REACH + 1) if not 31 << first & blocked]
    if not fives or any(not five & ~own for five in fives):
        return Pattern.FIVE if fives else Pattern.DEAD
    gaps = {five & ~own & 1 << place for five in fives for place in range(2 * REACH + 1)} - {0}
    later = Counter(_pattern(own | gap, blocked) for gap in gaps)
    if ways := later[Pattern.FIVE]:
        return Pattern.OPEN_FOUR if ways > 1 else Pattern.FOUR
    if ways := later[Pattern.OPEN_FOUR]:
        return Pattern.WIDE_THREE if ways > 1 else Pattern.OPEN_THREE
    if later[Pattern.FOUR]:
        return Pattern.THREE
    if ways := later[Pattern.OPEN_THREE] + later[Pattern.WIDE_THREE]:
        return Pattern(Pattern.OPEN_TWO + (ways > 2) + (ways > 3))
    if later[Pattern.THREE]:
        return Pattern.TWO
    return Pattern.OPEN_ONE if max(later) >= Pattern.OPEN_TWO else Pattern.ONE


def _level(patterns: tuple[int, ...]) -> Level:
    second, best = patterns[-2:]
    if best == Pattern.FIVE:
        return Level.FIVE
    if best == Pattern.OPEN_FOUR or second == Pattern.FOUR:
        return Level.TWO_WAYS_TO_WIN
    if best == Pattern.FOUR:
        return Level.FOUR_AND_MORE if second >= Pattern.OPEN_TWO else Level.FOUR
    if best >= Pattern.OPEN_THREE:
        return Level.TWO_THREES if second >= Pattern.OPEN_THREE else Level.OPEN_THREE
    return Level.TWO if best >= Pattern.TWO else Level.NONE


def _tables() -> tuple[np.ndarray, ...]:
    places = [place for place in range(2 * REACH + 1) if place != REACH]
    ternary = (np.arange(int(WINDOW) + 1)[:, None] >> places & 1) @ 3 ** np.arange(2 * REACH)
    patterns = np.zeros(3 ** (2 * REACH), np.uint8)
    for own, blocked in product(
        np.flatnonzero(np.arange(len(ternary)) >> REACH & 1 == 0), repeat=2
    ):
        if not own & blocked:
            patterns[ternary[own] + 2 * ternary[blocked]] = _pattern(
                int(own) | 1 << REACH, int(blocked)
            )
    # Codes rise with the level. All of no level share the code 0.
    fours = sorted(
        filter(_level, combinations_with_replacement(range(len(Pattern)), 4)), key=_level
    )
    nibbles, shifts = np.arange(1 << 16)[:, None], 4 * np.arange(4)
    codes = np.zeros(1 << 16, np.int16)
    codes[(np.array(fours) << shifts).sum(axis=1)] = 1 + np.arange(len(fours))
    codes = codes[(np.sort(nibbles >> shifts & 15) << shifts).sum(axis=1)]
    return ternary.astype(np.uint16), patterns, codes, np.array([0, *map(_level, fours)], np.uint8)


_TERNARY, _PATTERNS, CODES, LEVELS = _tables()
"""`CODES` is by four patterns of four bits each, and `LEVELS` by code."""
FIRST_CODES = np.searchsorted(LEVELS, np.arange(len(Level) + 1))
"""By level."""


@rule
def pattern_at(own: Bits, blocked: Bits, place: int) -> int:
    """Of a stone at `place` on a line, whose bits begin `REACH` cells before the first."""
    ours, theirs = own >> u64(place) & WINDOW, blocked >> u64(place) & WINDOW
    return i64(_PATTERNS[u64(_TERNARY[ours]) + u64(2) * u64(_TERNARY[theirs])])
