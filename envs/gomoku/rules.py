"""The rules of `connect` or more in a row. An action is a cell."""

from typing import Any

import numpy as np

from plygym.envs.bits import ZERO, Array, Bits, list_bits, span, wide
from plygym.envs.chance import Stream, below, branch
from plygym.envs.jit import rule
from plygym.envs.planes import LANES, equal, fill, mark_equal
from plygym.envs.state import NOBODY, Rules, SearchRules, capacity, declare, forfeit, state_dtype

Board = Any  # One record of `board_dtype`, in compiled code.

LONGEST_SIDE = 32
EMPTY = 2  # Any other cell holds the player whose stone it is.
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def board_dtype(cells: int) -> np.dtype[np.void]:
    return state_dtype(
        ("rows", "i2"),
        ("columns", "i2"),
        ("connect", "i2"),
        ("stones", "i2"),
        ("key", "u8"),
        ("cells", "u1", (capacity(cells),)),
    )


@rule
def start(board: Board) -> None:
    fill(board.cells[: board.rows * board.columns], EMPTY)
    board.stones = 0
    board.key = ZERO


@rule
def is_legal(board: Board, cell: int) -> bool:
    return bool(board.cells[cell] == EMPTY)


@rule
def on_board(board: Board, row: int, column: int) -> bool:
    return bool(0 <= row < board.rows and 0 <= column < board.columns)


@rule
def _run(board: Board, row: int, column: int, down: int, right: int) -> int:
    """How many stones like the one on a cell follow it in one direction."""
    player, stones = board.cells[row * board.columns + column], 0
    row, column = row + down, column + right
    while on_board(board, row, column) and board.cells[row * board.columns + column] == player:
        row, column, stones = row + down, column + right, stones + 1
    return stones


@rule
def in_a_line(board: Board, cell: int) -> bool:
    """Whether the stone on `cell` is part of a winning line."""
    row, column = divmod(cell, board.columns)
    for down, right in DIRECTIONS:
        others = _run(board, row, column, down, right) + _run(board, row, column, -down, -right)
        if others + 1 >= board.connect:
            return True
    return False


@rule
def _put(board: Board, cell: int, player: int) -> None:
    board.cells[cell] = player
    board.stones += 1
    board.key ^= branch(ZERO, 2 * cell + player)


@rule
def apply(board: Board, cell: int) -> None:
    mover = board.player
    _put(board, cell, mover)
    board.player = 1 - mover
    if in_a_line(board, cell):
        declare(board, mover)
    elif board.stones == board.rows * board.columns:
        declare(board, NOBODY)


@rule
def mask(board: Board, legal: Array) -> None:
    mark_equal(legal, board.cells, EMPTY)


@rule
def observe(board: Board, player: int, planes: Array) -> None:
    """The player's stones, the other side's, and the empty cells."""
    mark_equal(planes[0], board.cells, player)
    mark_equal(planes[1], board.cells, 1 - player)
    mark_equal(planes[2], board.cells, EMPTY)


@rule
def actions(board: Board, out: Array) -> int:
    cells, listed = board.rows * board.columns, 0
    for first in range(0, cells, LANES):
        empty = equal(board.cells, first, EMPTY) & span(0, min(LANES, cells - first))
        listed = list_bits(empty, first, out, listed)
    return listed


@rule
def any_action(board: Board, stream: Stream) -> int:
    while True:
        cell = below(stream, board.rows * board.columns)
        if is_legal(board, cell):
            return cell


@rule
def opening(board: Board) -> int:
    """An empty cell of the central 5x5, or of the whole board once that might be full."""
    rows, columns = min(5, board.rows), min(5, board.columns)
    while board.stones < rows * columns:
        row = (board.rows - rows) // 2 + below(board, rows)
        cell = row * board.columns + (board.columns - columns) // 2 + below(board, columns)
        if is_legal(board, cell):
            return wide(cell)
    return any_action(board, board)


@rule
def restore(board: Board, planes: Array) -> None:
    start(board)
    for cell in range(planes.shape[1]):
        if planes[0, cell] or planes[1, cell]:
            _put(board, cell, 0 if planes[0, cell] else 1)


@rule
def key(board: Board) -> Bits:
    return board.key


RULES = Rules(start, is_legal, apply, forfeit, mask, observe, opening)
SEARCH_RULES = SearchRules(actions, any_action, restore, key)
