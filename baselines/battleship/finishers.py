"""The paper's three ways to finish a wounded ship."""

from typing import Any

from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import flat_planes, total
from plygym.envs.games.battleship.sea import Mark

FINISHERS = ("cross", "max-exclusion", "min-exclusion")
CROSS, MAX_EXCLUSION, MIN_EXCLUSION = range(len(FINISHERS))
NO_SHOT = -1

Hunter = Any  # A record with the `FINISHER_FIELDS`.
FINISHER_FIELDS = (("first_hit", "i4"), ("last_shot", "i4"), ("ray", "u1"), ("closed", "u1", (4,)))

_RAYS = ((-1, 0), (0, 1), (0, -1), (1, 0))  # Up, right, left, down.


@rule
def _shows(board: Array, mark: Mark, row: int, column: int) -> bool:
    _, rows, columns = board.shape
    return bool(0 <= row < rows and 0 <= column < columns and board[mark.value, row, column])


@rule
def _unknown_neighbours(board: Array, row: int, column: int) -> int:
    unknown = -int(_shows(board, Mark.UNKNOWN, row, column))
    for near_row in range(row - 1, row + 2):
        for near_column in range(column - 1, column + 2):
            unknown += _shows(board, Mark.UNKNOWN, near_row, near_column)
    return unknown


@rule
def _along_a_ray(
    hunter: Hunter,
    board: Array,
    mask: Array,
    origin: int,
    finisher: int,
    blind: bool,
    keep_axis: bool,
) -> int:
    """The next cell on an open ray from `origin`, or `NO_SHOT`."""
    _, rows, columns = board.shape
    top, left = divmod(origin, columns)
    upright = _shows(board, Mark.HIT, top - 1, left) or _shows(board, Mark.HIT, top + 1, left)
    level = _shows(board, Mark.HIT, top, left - 1) or _shows(board, Mark.HIT, top, left + 1)
    best, best_worth = NO_SHOT, 0
    for ray, (down, right) in enumerate(_RAYS):
        if keep_axis and upright != level and upright != (down != 0):
            continue
        row, column = top, left
        while _shows(board, Mark.HIT, row, column):
            row, column = row + down, column + right
        untried = blind and not hunter.closed[ray] and 0 <= row < rows and 0 <= column < columns
        is_unknown = _shows(board, Mark.UNKNOWN, row, column)
        if mask[row * columns + column] != 0 if is_unknown else untried:
            worth = 0 if finisher == CROSS else _unknown_neighbours(board, row, column)
            worth = -worth if finisher == MIN_EXCLUSION else worth
            if best == NO_SHOT or worth > best_worth:
                best, best_worth, hunter.ray = row * columns + column, worth, ray
    return best


@rule
def aim(hunter: Hunter, cell: int) -> None:
    """Note a hunting shot. If it hits, four open rays leave it."""
    hunter.first_hit = hunter.last_shot = cell
    hunter.closed[:] = False


@rule
def finish(hunter: Hunter, board: Array, mask: Array, finisher: int, blind: bool) -> int:
    """The next shot at a wounded ship, or `NO_SHOT` if there is none.

    A miss closes a ray, and a second hit leaves only its axis. A `blind` finisher learns that a
    ray is closed only by firing along it, even at a cell that is known to be empty.
    """
    wounded = flat_planes(board)[Mark.HIT.value]
    if total(wounded) == 0:
        return NO_SHOT
    if not wounded[hunter.last_shot]:
        hunter.closed[hunter.ray] = True
    # Where ships touch, a line of hits may cross several ships, so the axis is given up last.
    for keep_axis in (True, False):
        for step in range(len(wounded)):
            origin = (hunter.first_hit + step) % len(wounded)
            if wounded[origin]:
                is_blind = blind and step == 0
                shot = _along_a_ray(hunter, board, mask, origin, finisher, is_blind, keep_axis)
                if shot != NO_SHOT:
                    if step > 0:
                        hunter.closed[:] = True  # Else it could go round the same misses for ever.
                    hunter.first_hit, hunter.last_shot = origin, shot
                    return shot
    return NO_SHOT
