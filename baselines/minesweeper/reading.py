"""From an observation to a solver's notes."""

from plygym.baselines.minesweeper.notes import SAFE, UNKNOWN, settle
from plygym.envs.compiled.bits import Array, lowest, quotient, without_lowest
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import LANES, fill, flat_planes, matches
from plygym.envs.games.minesweeper.rules import HIDDEN, NO_CELL


@rule
def read_board(board: Array, notes: Array, last: Array, forget: bool, changed: Array) -> None:
    """Note the cells opened since `last`, which holds each cell's plane, and settle the notes.

    Notes are forgotten if a cell that was open shows something else, as in another game.
    """
    planes, columns, waiting = flat_planes(board), board.shape[2], 0
    for offset in range(0, planes.shape[1], LANES):
        for number in range(HIDDEN):
            forget |= bool(matches(last, offset, number) & ~matches(planes[number], offset, 1))
    if forget:
        fill(last, HIDDEN)
        for row in range(1, board.shape[1] + 1):
            fill(notes[row * (columns + 2) + 1 :][:columns], UNKNOWN)
    for offset in range(0, planes.shape[1], LANES):
        opened = matches(last, offset, HIDDEN) & ~matches(planes[HIDDEN], offset, 1)
        while opened:
            cell, opened, number = offset + lowest(opened), without_lowest(opened), 0
            while number < HIDDEN - 1 and planes[number, cell] != 1:
                number += 1
            row, column = quotient(cell, columns)
            changed[waiting] = (row + 1) * (columns + 2) + column + 1
            notes[changed[waiting]] = last[cell] = number
            waiting += 1
    settle(notes, columns + 2, changed, waiting)


@rule
def first_safe(notes: Array) -> int:
    for offset in range(0, len(notes), LANES):
        safe = matches(notes, offset, SAFE)
        if safe:
            return int(offset + lowest(safe))
    return NO_CELL
