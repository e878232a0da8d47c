"""Battleship's state: a hidden fleet, and what the attacker has seen of it."""

import enum
from typing import Any

import numpy as np

from plygym.envs.bits import wide
from plygym.envs.jit import rule
from plygym.envs.state import capacity, state_dtype

Sea = Any  # One record of `sea_dtype`, in compiled code.

LONGEST_SIDE = 64  # A row is one bitboard.
MOST_SHIPS = 255  # A ship's number is one byte.
WATER = 255

PLACEMENTS = ("edges", "side", "one-direction", "two-directions", "random", "centre", "uniform")


class Mark(enum.IntEnum):
    """What the attacker knows of a cell, and the observation's plane that shows it."""

    UNKNOWN = 0
    MISS = 1
    EMPTY = 2  # Not fired at, but the no-touch rule leaves no ship here.
    HIT = 3
    SUNK = 4


MARKS = len(Mark)  # After the marks' planes comes one for each length of ship, longest first.


def sea_dtype(rows: int, columns: int, ships: int) -> np.dtype[np.void]:
    cells = capacity(max(rows * columns, 8 * ships, 8 * rows))
    most = min(cells // 8, MOST_SHIPS)
    return state_dtype(
        ("rows", "i2"),
        ("columns", "i2"),
        ("ships", "i2"),
        ("kinds", "i2"),  # distinct lengths
        ("shots", "i2"),
        ("unhit", "i2"),  # ship cells not yet hit
        ("touching", "?"),
        ("hit_reward", "f8"),
        ("miss_reward", "f8"),
        ("afloat", "u1", (min(most, LONGEST_SIDE),)),  # by kind
        ("seen", "u1", (cells,)),
        ("ship_at", "u1", (cells,)),
        # By ship, longest first.
        ("length", "u1", (most,)),
        ("kind", "u1", (most,)),
        ("health", "u1", (most,)),
        ("row", "u1", (most,)),
        ("column", "u1", (most,)),
        ("vertical", "u1", (most,)),
        # For placing the fleet.
        ("turned", "u1", (most,)),  # the ships that `two-directions` lays across the others
        ("odds", "f8", (len(PLACEMENTS),)),  # cumulative; all zero if Python places the fleet
        ("blocked", "u8", (min(cells // 8, LONGEST_SIDE),)),  # by row
        ("room", "u8", (min(cells // 8, LONGEST_SIDE),)),
    )


@rule
def extent(sea: Sea, ship: int) -> tuple[int, int]:
    """The rows and the columns that a ship takes."""
    length = wide(sea.length[ship])
    return (length, 1) if sea.vertical[ship] else (1, length)
