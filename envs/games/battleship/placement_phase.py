"""Placing a fleet ship by ship, longest first, so that no legal berth leads to a dead end.

A berth is `vertical * cells + bow`. It is legal once a search has found room for all later ships.
One such layout proves most berths at once, so a few searches settle them all. The layout that
proved the last berth is kept as the `plan`, so even a search cut short leaves a way on.
"""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import ALL, ZERO, bit, has, lowest, quotient, span, wide
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill
from plygym.envs.core.state import state_dtype
from plygym.envs.games.battleship.placement import berths_in, clear_sea, moor
from plygym.envs.games.battleship.rules import launch
from plygym.envs.games.battleship.sea import hull_of, sea_fields, with_halo

Harbour = Any  # One record of `harbour_dtype`, in compiled code: a sea, and more.

NO_BERTH = -1
_STEPS_A_BERTH, _STEPS_A_SURVEY = 3000, 100_000


def harbour_dtype(rows: int, columns: int, ships: int) -> np.dtype[np.void]:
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
        ("legal", "u8", (2, *shapes["room"])),  # the next ship's berths, by direction and row
        ("first_legal", "u8", (2, *shapes["room"])),
        ("doubtful", "u8", (2, *shapes["room"])),
    )


@rule
def berth_of(sea: Harbour, ship: int) -> int:
    return wide(
        (wide(sea.vertical[ship]) * sea.rows + sea.row[ship]) * sea.columns + sea.column[ship]
    )


@rule
def _put(harbour: Harbour, ship: int, berth: int) -> None:
    line, harbour.column[ship] = quotient(berth, harbour.columns)
    harbour.vertical[ship], harbour.row[ship] = quotient(line, harbour.rows)


@rule
def is_legal_berth(harbour: Harbour, berth: int) -> bool:
    line, column = quotient(berth, harbour.columns)
    vertical, row = quotient(line, harbour.rows)
    return has(harbour.legal[vertical, row], column)


@rule
def _find_room(harbour: Harbour) -> None:
    for row in range(harbour.rows):
        harbour.room[row] = span(0, harbour.columns) & ~harbour.blocked[row]


@rule
def _moor_all(harbour: Harbour, ships: int, but: int) -> None:
    """Leave in `room` what the first `ships` ships, all `but` one, do not block."""
    clear_sea(harbour)
    for ship in range(ships):
        if ship != but:
            moor(harbour, ship)
    _find_room(harbour)


@rule
def _starts(harbour: Harbour, ship: int, row: int, vertical: int) -> Any:
    length = wide(harbour.length[ship])
    return ZERO if vertical and length == 1 else berths_in(harbour, length, row, vertical == 1)


@rule
def _advance(harbour: Harbour, ship: int, upward: bool) -> bool:
    """Move a ship to its next free berth, row after row, if there is one."""
    first = harbour.tried[ship] + 1
    for line in range(first >> 6, 2 * harbour.rows):
        row = harbour.rows - 1 - (line >> 1) if upward else line >> 1
        starts = _starts(harbour, ship, row, line & 1)
        starts &= ALL << np.uint64(first & 63) if line == first >> 6 else ALL
        if starts:
            harbour.tried[ship] = 64 * line + lowest(starts)
            harbour.row[ship], harbour.column[ship] = row, lowest(starts)
            harbour.vertical[ship] = line & 1
            return True
    return False


@rule
def complete(harbour: Harbour, first: int, upward: bool, steps: int) -> tuple[bool, int]:
    """Search for berths for the ships from `first` on. Return success, and the steps taken."""
    ship, taken, is_new = first, 0, True
    _moor_all(harbour, first, -1)
    while first <= ship < harbour.ships and taken < steps:
        if is_new:  # Ships of one length are alike, so each takes up where the last one stopped.
            alike = ship > first and harbour.kind[ship] == harbour.kind[ship - 1]
            harbour.tried[ship] = harbour.tried[ship - 1] if alike else -1
        taken, is_new = taken + 1, _advance(harbour, ship, upward)
        if is_new:
            moor(harbour, ship)
            _find_room(harbour)
            ship += 1
        else:
            ship -= 1
            _moor_all(harbour, ship, -1)
    return ship == harbour.ships, taken


@rule
def keep_plan(harbour: Harbour) -> None:
    for ship in range(harbour.ships):
        harbour.plan[ship] = berth_of(harbour, ship)


@rule
def _prove(harbour: Harbour) -> None:
    """Every berth of the next ship that clears the others where they lie is legal."""
    _moor_all(harbour, harbour.ships, harbour.placed)
    for vertical in range(2):
        for row in range(harbour.rows):
            harbour.legal[vertical, row] |= _starts(harbour, harbour.placed, row, vertical)
            harbour.doubtful[vertical, row] &= ~harbour.legal[vertical, row]


@rule
def _survey(harbour: Harbour, wanted: int) -> None:
    """Find the next ship's legal berths. Stop at the layout that proves the `wanted` one."""
    ship, steps = wide(harbour.placed), _STEPS_A_SURVEY
    for each in range(harbour.ships):
        _put(harbour, each, harbour.plan[each])
    _moor_all(harbour, ship, -1)
    for vertical in range(2):
        for row in range(harbour.rows):
            harbour.legal[vertical, row] = ZERO
            harbour.doubtful[vertical, row] = _starts(harbour, ship, row, vertical)
    _prove(harbour)
    for line in range(2 * harbour.rows):
        vertical, row = quotient(line, harbour.rows)
        while harbour.doubtful[vertical, row] and steps > 0:
            if wanted != NO_BERTH and is_legal_berth(harbour, wanted):
                return
            column = lowest(harbour.doubtful[vertical, row])
            harbour.doubtful[vertical, row] ^= bit(column)
            _put(harbour, ship, line * harbour.columns + column)
            # Packed at the far side, the others leave this berth's neighbours free as well.
            found, taken = complete(harbour, ship + 1, 2 * row < harbour.rows, _STEPS_A_BERTH)
            steps -= taken
            if found:
                _prove(harbour)


@rule
def _clear_charts(harbour: Harbour) -> None:
    for chart in (harbour.lengths, harbour.denied, harbour.fired_at):
        fill(chart, 0)
    launch(harbour, 0)


@rule
def _chart(harbour: Harbour, ship: int) -> None:
    hull = hull_of(harbour, ship)
    top, left, bottom, right = with_halo(harbour, hull)
    for row in range(top, bottom):
        for column in range(left, right):
            harbour.denied[row * harbour.columns + column] = True
            if hull[0] <= row < hull[2] and hull[1] <= column < hull[3]:
                harbour.lengths[row * harbour.columns + column] = harbour.length[ship]
                harbour.ship_at[row * harbour.columns + column] = ship


@rule
def place(harbour: Harbour, berth: int) -> None:
    """Put the next ship at a legal berth, unless it is `NO_BERTH`, and survey for the next."""
    for wanted in (berth, NO_BERTH):  # A loop, so that the survey is compiled once.
        if harbour.placed < harbour.ships:
            _survey(harbour, wanted)
        if wanted == NO_BERTH:
            break
        _put(harbour, harbour.placed, berth)
        keep_plan(harbour)
        harbour.placed += 1
    if berth == NO_BERTH:
        _clear_charts(harbour)
    for ship in range(0 if berth == NO_BERTH else harbour.placed - 1, harbour.placed):
        _chart(harbour, ship)


@rule
def open_harbour(harbour: Harbour) -> None:
    harbour.placed = 0
    for ship in range(harbour.ships):
        harbour.plan[ship] = harbour.first_plan[ship]
    for vertical in range(2):
        for row in range(harbour.rows):
            harbour.legal[vertical, row] = harbour.first_legal[vertical, row]
    _clear_charts(harbour)
