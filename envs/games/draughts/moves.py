"""How draughts pieces move, on bitboards seen from the mover's side: its men go up.

Bit `row * 8 + column` is a cell, with row 0 at the top.
"""

import numpy as np

from plygym.envs.compiled.bits import ZERO, Bits, without_lowest
from plygym.envs.compiled.jit import rule

UP_LEFT, UP_RIGHT, DOWN_LEFT, DOWN_RIGHT = range(4)  # The opposite of a direction is 3 minus it.

DARK = np.uint64(0x55AA55AA55AA55AA)
LAST_ROW = np.uint64(0xFF)


@rule
def step(pieces: Bits, direction: int) -> Bits:
    """The cells next to `pieces`. A step over the side lands on a light cell, and is dropped."""
    if direction < DOWN_LEFT:
        return (pieces >> np.uint64(9 - 2 * direction)) & DARK
    return (pieces << np.uint64(3 + 2 * direction)) & DARK


@rule
def slide(pieces: Bits, direction: int, empty: Bits) -> Bits:
    """The empty cells that flying kings pass in one direction."""
    passed, front = ZERO, step(pieces, direction) & empty
    while front:
        passed |= front
        front = step(front, direction) & empty
    return passed


@rule
def first_met(pieces: Bits, direction: int, empty: Bits) -> Bits:
    """The pieces that flying kings run into in one direction."""
    return step(pieces | slide(pieces, direction, empty), direction) & ~empty


@rule
def _can_fly_on(king: Bits, targets: Bits, empty: Bits) -> bool:
    for direction in range(4):
        if step(first_met(king, direction, empty) & targets, direction) & empty:
            return True
    return False


@rule
def flying_captures(kings: Bits, direction: int, targets: Bits, empty: Bits) -> Bits:
    """Where flying kings may land after a capture: where they can go on, if they can anywhere."""
    landings = ZERO
    while kings:
        king = kings ^ without_lowest(kings)
        kings ^= king
        victim = first_met(king, direction, empty) & targets
        beyond = untried = slide(victim, direction, empty)
        onward = ZERO
        while untried:
            landing = untried ^ without_lowest(untried)
            untried ^= landing
            if _can_fly_on(landing, targets & ~victim, empty | king):
                onward |= landing
        landings |= onward if onward else beyond
    return landings


@rule
def captures(
    men: Bits, kings: Bits, direction: int, targets: Bits, empty: Bits, russian: bool
) -> Bits:
    """Where the given pieces may land by capturing in one direction."""
    jumpers = men if russian or direction < DOWN_LEFT else ZERO
    jumpers |= ZERO if russian else kings
    landings = step(step(jumpers, direction) & targets, direction) & empty
    return landings | flying_captures(kings if russian else ZERO, direction, targets, empty)


@rule
def plain_moves(men: Bits, kings: Bits, direction: int, empty: Bits, russian: bool) -> Bits:
    """Where the given pieces may go in one direction without capturing."""
    near = step(kings | (men if direction < DOWN_LEFT else ZERO), direction) & empty
    return near | slide(kings, direction, empty) if russian and kings else near
