"""Which groups of cells each game's tables look at."""

from collections.abc import Callable, Sequence
from itertools import combinations, product
from typing import NamedTuple

from plygym.envs.core.errors import InputError
from plygym.envs.core.game import Game
from plygym.envs.registry import GAMES

Cell = tuple[int, int]

_MOST_ENTRIES = 60_000


class Shape(NamedTuple):
    """One table, with an entry for each way to fill its cells."""

    cells: Sequence[Cell]
    digits: tuple[int, ...] = (1, 2)
    """What a piece counts for in its cell, by plane of the observation."""
    places: Sequence[int] | None = None
    """What each cell's digit is multiplied by. By default no two fillings share an entry."""
    turns: bool = False
    """Whether the table also serves the board's rotations and reflections."""
    slides: bool = False
    """Whether it also serves wherever else it fits on the board."""


class Design(NamedTuple):
    shapes: list[Shape]
    stages: int = 1
    """The sets of tables. The number of pieces picks one, from 0 to `most_pieces`."""
    most_pieces: int = 0
    crops: bool = False
    """Whether a smaller board is a larger one with nothing on the rest."""


def _box(top: int, left: int, rows: int, columns: int) -> list[Cell]:
    return list(product(range(top, top + rows), range(left, left + columns)))


def _nim(rows: int, columns: int) -> Design:
    """Nothing less than all the heaps tells a position's value, so a table takes all that fit."""
    together = max(1, sum((columns + 1) ** n <= _MOST_ENTRIES for n in range(1, rows + 1)))
    places = [(columns + 1) ** heap for heap in range(together) for _ in range(columns)]
    firsts = range(rows - together + 1)
    return Design(
        [Shape(_box(top, 0, together, columns), (1,), places) for top in firsts], crops=True
    )


def _in_a_row(rows: int, columns: int) -> Design:
    if 3 ** (rows * columns) <= _MOST_ENTRIES:
        return Design([Shape(_box(0, 0, rows, columns), turns=True)])
    length, diagonal = min(8, max(rows, columns)), min(8, rows, columns)
    groups = _box(0, 0, 1, length), [(step, step) for step in range(diagonal)], _box(0, 0, 3, 3)
    return Design([Shape(cells, turns=True, slides=True) for cells in groups])


def _reversi(rows: int, columns: int) -> Design:
    groups = [
        *(_box(row, 0, 1, 8) for row in (1, 2, 3)),
        *([(step, step + shift) for step in range(8 - shift)] for shift in range(5)),
        [*_box(0, 0, 1, 8), (1, 1), (1, 6)],
        _box(0, 0, 3, 3),
        _box(0, 0, 2, 5),
        _box(1, 1, 3, 3),
        _box(1, 2, 2, 4),
    ]
    return Design([Shape(cells, turns=True) for cells in groups], stages=6, most_pieces=64)


def _draughts(rows: int, columns: int) -> Design:
    """The men go one way on the dark cells, so the board has no symmetry."""

    def blocks(side: int, step: int, digits: tuple[int, ...]) -> list[Shape]:
        corners = product(range(0, 9 - side, step), repeat=2)
        groups = (
            [cell for cell in _box(at[0], at[1], side, side) if sum(cell) % 2] for at in corners
        )
        return [Shape(cells, digits) for cells in groups if cells]

    board = blocks(8, 1, ())[0].cells
    counts = [
        Shape(
            board,
            tuple(13 ** planes.index(each) if each in planes else 0 for each in range(4)),
            [1] * 32,
        )
        for size in (1, 2, 4)
        for planes in combinations(range(4), size)
    ]
    men, own_kings, other_kings = (1, 0, 2, 0), (0, 1, 2, 2), (2, 2, 0, 1)
    shapes = [*counts, *blocks(3, 1, (1, 2, 3, 4)), *blocks(4, 1, men)]
    return Design([*shapes, *blocks(4, 2, own_kings), *blocks(4, 2, other_kings)], 2, 24)


_DESIGNS: dict[str, Callable[[int, int], Design]] = {
    "nim": _nim,
    "tic-tac-toe": _in_a_row,
    "gomoku": _in_a_row,
    "reversi": _reversi,
    "draughts": _draughts,
    "giveaway": _draughts,
    "checkers": _draughts,
}


def design_for(game: Game) -> Design:
    if game.spec.name not in _DESIGNS:
        games = ", ".join(name for name in GAMES if name in _DESIGNS)
        raise InputError(f"algo td is for the board games, not {game.spec.name}: {games}")
    return _DESIGNS[game.spec.name](*game.shape[1:])
