"""Which groups of cells a game's TD tables look at. A run's weights follow them."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

Cell = tuple[int, int]

MOST_ENTRIES = 60_000


class Shape(NamedTuple):
    """One table, with an entry for each way to fill its cells."""

    cells: Sequence[Cell]
    digits: tuple[int, ...] = (1, 2)
    """What a piece counts for in its cell, by plane of the observation."""
    places: Sequence[int] | None = None
    """What each cell's digit is multiplied by. By default no two fillings share an entry."""
    most: int | None = None
    """With `places`: the largest entry, if no game can fill all the cells."""
    turns: bool = False
    """Whether the table also serves the board's rotations and reflections."""
    slides: bool = False
    """Whether it also serves wherever else it fits on the board."""


class Design(NamedTuple):
    shapes: list[Shape]
    stages: int = 1
    """The sets of tables. The number of pieces picks one, from 0 to `most_pieces`."""
    most_pieces: int = 0
    cropping_options: tuple[str, ...] = ()
    """Options that may give a smaller board, which is the larger one with nothing on the rest."""


def box(top: int, left: int, rows: int, columns: int) -> list[Cell]:
    return list(product(range(top, top + rows), range(left, left + columns)))


def blocks_and_diagonals(planes: int, rows: int, columns: int) -> Design:
    """For any board whose first two planes are the two sides' pieces."""
    digits = (1, 2)[:planes]
    if 3 ** (rows * columns) <= MOST_ENTRIES:
        return Design([Shape(box(0, 0, rows, columns), digits)])
    length = min(4, rows, columns)
    groups = [
        box(0, 0, min(2, rows), min(4, columns)),
        box(0, 0, min(4, rows), min(2, columns)),
        [(step, step) for step in range(length)],
        [(step, length - 1 - step) for step in range(length)],
    ]
    if rows * columns > 100:  # A table for each place would be too many to learn.
        return Design([Shape(cells, digits, slides=True) for cells in groups])
    placed = (
        [(row + top, column + left) for row, column in cells]
        for cells in groups
        for top, left in box(0, 0, rows, columns)
    )
    board = set(box(0, 0, rows, columns))
    return Design([Shape(cells, digits) for cells in placed if board.issuperset(cells)])
