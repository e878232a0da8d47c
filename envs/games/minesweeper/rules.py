"""The rules of Minesweeper. An action opens a cell."""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array, i64, quotient
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill, mark_equal
from plygym.envs.compiled.rng import randint
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import End, capacity, finish, state_dtype

Field = Any  # One record of `field_dtype`, in compiled code.

LONGEST_SIDE = 256
HIDDEN = 9  # In `shown`, where an open cell holds its number. Also its plane in an observation.
MINE = 16  # In `truth`, added to the number of mines round a cell.

NO_CELL = -1


def field_dtype(cells: int) -> np.dtype[np.void]:
    return state_dtype(
        ("rows", "i4"),
        ("columns", "i4"),
        ("mines", "i4"),
        ("safe_left", "i4"),
        ("clicks", "i4"),
        ("exploded", "i4"),
        ("spares_neighbours", "?"),
        ("laid", "?"),
        ("shown", "u1", (capacity(cells),)),
        ("truth", "u1", (capacity(cells),)),
        ("waiting", "u1" if cells <= 128 else "u2", (capacity(cells),)),  # zeros still to spread
    )


@rule
def start(field: Field) -> None:
    cells = field.rows * field.columns
    fill(field.shown[:cells], HIDDEN)
    fill(field.truth[:cells], 0)
    field.safe_left = cells - field.mines
    field.clicks, field.exploded, field.laid = 0, NO_CELL, False
    field.trace = field.rng  # The same clicks on another field are another game.


@rule
def _block(field: Field, cell: int) -> tuple[int, int, int, int]:
    """The first and last row, and the first and last column, of a cell and its neighbours."""
    row, column = quotient(cell, field.columns)
    top, left = row - (row > 0), column - (column > 0)
    return top, row + (row < field.rows - 1), left, column + (column < field.columns - 1)


@rule
def _lay_mines(field: Field, first_click: int) -> None:
    """The mines are the first unspared cells of an order that was fixed at the start."""
    top, bottom, left, right = _block(field, first_click)
    laid = 0
    while laid < field.mines:
        cell = randint(field, field.rows * field.columns)
        row, column = quotient(cell, field.columns)
        near = (top <= row) & (row <= bottom) & (left <= column) & (column <= right)
        if field.truth[cell] < MINE and cell != first_click and not near & field.spares_neighbours:
            field.truth[cell] += MINE
            laid += 1
            # With no branches, which a random cell mispredicts: off the board it adds 0 to itself.
            for down in (-1, 0, 1):
                for across in (-1, 0, 1):
                    inside = (np.uint64(row + down) < np.uint64(field.rows)) & (
                        np.uint64(column + across) < np.uint64(field.columns)
                    )
                    field.truth[np.uint64(cell + inside * (down * field.columns + across))] += (
                        inside
                    )
    field.laid = True


@rule
def _open(field: Field, cell: int) -> None:
    """Open a safe cell. A zero opens its neighbours, and so on."""
    field.shown[cell] = field.truth[cell]
    field.waiting[0] = cell
    opened, waiting = 1, i64(field.truth[cell] == 0)
    while waiting:
        waiting -= 1
        top, bottom, left, right = _block(field, field.waiting[np.uint64(waiting)])
        middle_row, middle_column = (top + bottom) >> 1, (left + right) >> 1
        for row in (top, middle_row, bottom):  # At an edge a cell comes twice, to no effect.
            for column in (left, middle_column, right):
                near = np.uint64(row * field.columns + column)
                is_new, number = field.shown[near] == HIDDEN, field.truth[near]
                field.shown[near] = number
                field.waiting[np.uint64(waiting)] = near
                waiting += is_new & (number == 0)
                opened += is_new
    field.safe_left -= opened


@rule
def is_legal(field: Field, cell: int) -> bool:
    return bool(field.shown[cell] == HIDDEN)


@rule
def _spend_click(field: Field) -> None:
    field.clicks += 1
    if field.clicks >= 2 * field.rows * field.columns and field.end == End.NOT_YET:
        field.end, field.reward[0] = End.TIMED_OUT, -1


@rule
def on_illegal(field: Field) -> None:
    """It costs as much as a mine. At any less, a learner that discounts would put off its risks."""
    field.reward[0] -= 1
    _spend_click(field)


@rule
def apply(field: Field, cell: int) -> None:
    if not field.laid:
        _lay_mines(field, cell)
    if field.truth[cell] >= MINE:
        field.exploded, field.end = cell, End.TERMINATED
        field.reward[0] -= 1
    else:
        _open(field, cell)
        if field.safe_left == 0:
            finish(field, 1)
            field.reward[0] += 1
    _spend_click(field)


@rule
def mask(field: Field, legal: Array) -> None:
    mark_equal(legal, field.shown, HIDDEN)


@rule
def observe(field: Field, player: int, planes: Array) -> None:
    """A plane for the open cells of each number from 0 to 8, then one for the hidden cells."""
    for shown in range(HIDDEN + 1):
        mark_equal(planes[shown], field.shown, shown)


RULES = Rules(start, is_legal, apply, observe, on_illegal=on_illegal, mask=mask)
