"""A solver's notes on a field: a flat array with a wall all round, so no cell lacks a neighbour."""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import kernel, rule

# An open cell holds its number.
UNKNOWN, MINE, SAFE, WALL = range(9, 13)

Survey = Any  # A record of `SURVEY`, in compiled code.
SURVEY = np.dtype(
    [
        ("width", "i8"),  # of a row with its walls
        ("mines", "i8"),  # that are not noted yet
        ("unknown", "i8"),
        ("clues", "i8"),  # how many are listed
    ],
    align=True,
)


def blank_notes(rows: int, columns: int) -> Array:
    return np.pad(np.full((rows, columns), UNKNOWN, np.uint8), 1, constant_values=WALL).ravel()


@rule
def around(cell: int, width: int) -> tuple[int, int, int, int, int, int, int, int]:
    up, down = cell - width, cell + width
    return up - 1, up, up + 1, cell - 1, cell + 1, down - 1, down, down + 1


@rule
def count_around(notes: Array, cell: int, width: int, kind: int) -> int:
    found = 0
    for near in around(cell, width):
        found += notes[np.uint64(near)] == kind
    return found


@rule
def missing(notes: Array, clue: int, width: int) -> int:
    """The mines that an open cell's unknown neighbours must hold."""
    return int(np.int64(notes[clue]) - count_around(notes, clue, width, MINE))


@kernel
def settle(notes: Array, width: int, changed: Array, waiting: int) -> None:
    """Deduce all that single numbers tell, from the first `waiting` cells in `changed` on.

    A cell joins `changed` only as it leaves `UNKNOWN`, so twice the cells is room enough.
    """
    while waiting:
        waiting -= 1
        cell = changed[waiting]
        for clue in (cell, *around(cell, width)):
            unknown = count_around(notes, clue, width, UNKNOWN) if notes[clue] < UNKNOWN else 0
            mines = missing(notes, clue, width) if unknown else -1
            if mines == 0 or (unknown and mines == unknown):
                for near in around(clue, width):
                    if notes[near] == UNKNOWN:
                        notes[near] = MINE if mines else SAFE
                        changed[waiting] = near
                        waiting += 1


@kernel
def take_stock(notes: Array, width: int, mines: int, surveys: Array, clues: Array) -> None:
    """Count what is left, and list the open cells that have unknown neighbours."""
    survey = surveys[0]
    survey.width, survey.mines, survey.unknown, survey.clues = width, mines, 0, 0
    for cell in range(width, len(notes) - width):
        survey.mines -= notes[cell] == MINE
        survey.unknown += notes[cell] == UNKNOWN
        if notes[cell] < UNKNOWN and count_around(notes, cell, width, UNKNOWN):
            clues[survey.clues] = cell
            survey.clues += 1
