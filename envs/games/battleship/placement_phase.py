"""Placing a fleet ship by ship, longest first, so that no legal position leads to a dead end.

A ship's position is `vertical * cells + bow`. It is legal once there is room for all later ships.
One such layout proves most positions at once, so a few searches settle them all. The layout that
proved the last position is kept as the `plan`, so even a search cut short leaves a way on.
"""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import ALL, ZERO, bit, has, i64, lowest, quotient, span
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill
from plygym.envs.core.state import state_dtype
from plygym.envs.games.battleship.placement import block_around, clear_sea, positions_in
from plygym.envs.games.battleship.rules import launch
from plygym.envs.games.battleship.sea import hull_of, sea_fields, with_halo

PlacingSea = Any  # One record of `placing_dtype`, in compiled code: a sea, and more.

NO_POSITION = -1
_STEPS_A_POSITION, _STEPS_A_SURVEY = 3000, 100_000


def placing_dtype(rows: int, columns: int, ships: int) -> np.dtype[np.void]:
    fields = sea_fields(rows, columns, ships)
    shapes = {field[0]: field[-1] for field in fields}
    return state_dtype(
        *fields,
        ("placed", "i2"),
        # By cell, as their owner sees them.
        ("lengths", "u1", shapes["seen"]),
        ("denied", "u1", shapes["seen"]),
        ("fired_at", "u1", shapes["seen"]),
        ("plan", "i2", shapes["length"]),
        ("first_plan", "i2", shapes["length"]),
        ("tried", "i2", shapes["length"]),  # how far the search has gone with each ship
        ("legal", "u8", (2, *shapes["room"])),  # the next ship's positions, by direction and row
        ("first_legal", "u8", (2, *shapes["room"])),
        ("doubtful", "u8", (2, *shapes["room"])),
    )


@rule
def position_of(sea: PlacingSea, ship: int) -> int:
    return i64(
        (i64(sea.vertical[ship]) * sea.rows + sea.row[ship]) * sea.columns + sea.column[ship]
    )


@rule
def _put(sea: PlacingSea, ship: int, position: int) -> None:
    line, sea.column[ship] = quotient(position, sea.columns)
    sea.vertical[ship], sea.row[ship] = quotient(line, sea.rows)


@rule
def is_legal_position(sea: PlacingSea, position: int) -> bool:
    line, column = quotient(position, sea.columns)
    vertical, row = quotient(line, sea.rows)
    return has(sea.legal[vertical, row], column)


@rule
def _find_room(sea: PlacingSea) -> None:
    for row in range(sea.rows):
        sea.room[row] = span(0, sea.columns) & ~sea.blocked[row]


@rule
def _block_all(sea: PlacingSea, ships: int, but: int) -> None:
    """Leave in `room` what the first `ships` ships, all `but` one, do not block."""
    clear_sea(sea)
    for ship in range(ships):
        if ship != but:
            block_around(sea, ship)
    _find_room(sea)


@rule
def _starts(sea: PlacingSea, ship: int, row: int, vertical: int) -> Any:
    length = i64(sea.length[ship])
    return ZERO if vertical and length == 1 else positions_in(sea, length, row, vertical == 1)


@rule
def _advance(sea: PlacingSea, ship: int, upward: bool) -> bool:
    """Move a ship to its next free position, row after row, if there is one."""
    first = sea.tried[ship] + 1
    for line in range(first >> 6, 2 * sea.rows):
        row = sea.rows - 1 - (line >> 1) if upward else line >> 1
        starts = _starts(sea, ship, row, line & 1)
        starts &= ALL << np.uint64(first & 63) if line == first >> 6 else ALL
        if starts:
            sea.tried[ship] = 64 * line + lowest(starts)
            sea.row[ship], sea.column[ship] = row, lowest(starts)
            sea.vertical[ship] = line & 1
            return True
    return False


@rule
def complete(sea: PlacingSea, first: int, upward: bool, steps: int) -> tuple[bool, int]:
    """Search for positions for the ships from `first` on. Return success, and the steps taken."""
    ship, taken, is_new = first, 0, True
    _block_all(sea, first, -1)
    while first <= ship < sea.ships and taken < steps:
        if is_new:  # Ships of one length are alike, so each takes up where the last one stopped.
            alike = ship > first and sea.kind[ship] == sea.kind[ship - 1]
            sea.tried[ship] = sea.tried[ship - 1] if alike else -1
        taken, is_new = taken + 1, _advance(sea, ship, upward)
        if is_new:
            block_around(sea, ship)
            _find_room(sea)
            ship += 1
        else:
            ship -= 1
            _block_all(sea, ship, -1)
    return ship == sea.ships, taken


@rule
def keep_plan(sea: PlacingSea) -> None:
    for ship in range(sea.ships):
        sea.plan[ship] = position_of(sea, ship)


@rule
def _prove(sea: PlacingSea) -> None:
    """Every position of the next ship that clears the others where they lie is legal."""
    _block_all(sea, sea.ships, sea.placed)
    for vertical in range(2):
        for row in range(sea.rows):
            sea.legal[vertical, row] |= _starts(sea, sea.placed, row, vertical)
            sea.doubtful[vertical, row] &= ~sea.legal[vertical, row]


@rule
def _survey(sea: PlacingSea, wanted: int) -> None:
    """Find the next ship's legal positions. Stop at the layout that proves the `wanted` one."""
    ship, steps = i64(sea.placed), _STEPS_A_SURVEY
    for each in range(sea.ships):
        _put(sea, each, sea.plan[each])
    _block_all(sea, ship, -1)
    for vertical in range(2):
        for row in range(sea.rows):
            sea.legal[vertical, row] = ZERO
            sea.doubtful[vertical, row] = _starts(sea, ship, row, vertical)
    _prove(sea)
    for line in range(2 * sea.rows):
        vertical, row = quotient(line, sea.rows)
        while sea.doubtful[vertical, row] and steps > 0:
            if wanted != NO_POSITION and is_legal_position(sea, wanted):
                return
            column = lowest(sea.doubtful[vertical, row])
            sea.doubtful[vertical, row] ^= bit(column)
            _put(sea, ship, line * sea.columns + column)
            # Packed at the far side, the others leave this position's neighbours free as well.
            found, taken = complete(sea, ship + 1, 2 * row < sea.rows, _STEPS_A_POSITION)
            steps -= taken
            if found:
                _prove(sea)


@rule
def _clear_planes(sea: PlacingSea) -> None:
    for plane in (sea.lengths, sea.denied, sea.fired_at):
        fill(plane, 0)
    launch(sea, 0)


@rule
def _show_ship(sea: PlacingSea, ship: int) -> None:
    hull = hull_of(sea, ship)
    top, left, bottom, right = with_halo(sea, hull)
    for row in range(top, bottom):
        for column in range(left, right):
            sea.denied[row * sea.columns + column] = True
            if hull[0] <= row < hull[2] and hull[1] <= column < hull[3]:
                sea.lengths[row * sea.columns + column] = sea.length[ship]
                sea.ship_at[row * sea.columns + column] = ship


@rule
def place(sea: PlacingSea, position: int) -> None:
    """Put the next ship at a legal position, unless it is `NO_POSITION`, and find the next's."""
    for wanted in (position, NO_POSITION):  # A loop, so that the survey is compiled once.
        if sea.placed < sea.ships:
            _survey(sea, wanted)
        if wanted == NO_POSITION:
            break
        _put(sea, sea.placed, position)
        keep_plan(sea)
        sea.placed += 1
    if position == NO_POSITION:
        _clear_planes(sea)
    for ship in range(0 if position == NO_POSITION else sea.placed - 1, sea.placed):
        _show_ship(sea, ship)


@rule
def begin_placing(sea: PlacingSea) -> None:
    sea.placed = 0
    for ship in range(sea.ships):
        sea.plan[ship] = sea.first_plan[ship]
    for vertical in range(2):
        for row in range(sea.rows):
            sea.legal[vertical, row] = sea.first_legal[vertical, row]
    _clear_planes(sea)
