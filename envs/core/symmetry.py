"""Turns of a board that leave a game the same."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from plygym.envs.core.agent import Array
from plygym.envs.errors import InputError

BoardTurn = tuple[bool, ...]
"""Whether it flips the rows, whether it flips the columns, and whether it first transposes."""

TURNS: list[BoardTurn] = list(product((False, True), repeat=3))


class Symmetry(NamedTuple):
    cells: Array
    """For each cell of the turned board, the number of the cell that it shows."""
    actions: Array
    """For each action, the same action on the turned board."""
    transposes: bool = False
    """Whether the turned board has the rows' and the columns' numbers swapped."""

    def observations(self, observations: Any) -> Array:
        """The same positions, turned. The last two axes are the rows and the columns."""
        boards = np.asarray(observations)
        shape = self.cells.shape[:: -1 if self.transposes else 1]
        if boards.shape[-2:] != shape:
            raise InputError(f"observations must end in {shape}, not be {boards.shape}")
        return np.take(boards.reshape(*boards.shape[:-2], self.cells.size), self.cells, axis=-1)


def turned(row: Any, column: Any, turn: BoardTurn, rows: int, columns: int) -> tuple[Any, Any]:
    """Where a turn takes a cell, on a board that has these `rows` and `columns` after it."""
    flips_rows, flips_columns, transposes = turn
    row, column = (column, row) if transposes else (row, column)
    return rows - 1 - row if flips_rows else row, columns - 1 - column if flips_columns else column


def board_symmetries(rows: int, columns: int, actions: int, reshapes: bool) -> list[Symmetry]:
    """The turns and mirrors, the identity first. Actions are the cells, and any more stay put.

    Unless `reshapes`, those that would give the board another shape are left out.
    """
    found = []
    for turn in TURNS:
        shape = (columns, rows) if turn[2] else (rows, columns)
        if reshapes or shape == (rows, columns):
            row, column = np.indices((rows, columns))
            places = turned(row, column, turn, *shape)
            targets = np.ravel_multi_index(places, shape).ravel()
            moved = np.concatenate([targets, np.arange(rows * columns, actions)])
            found.append(Symmetry(np.argsort(targets).reshape(shape), moved, turn[2]))
    return found
