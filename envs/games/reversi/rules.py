"""The rules of Reversi on bitboards. Bit and action `row * 8 + column` are one cell; 64 passes."""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import ALL, Array, Bits, bit, count, has, i64, list_bits, nth
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import read_board, write_board
from plygym.envs.compiled.rng import Stream, hash_on, mix, randint
from plygym.envs.compiled.vectors import Vector, lane_union, vector, where_positive
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import NOBODY, declare, state_dtype

Board = Any  # One record of `DTYPE`, in compiled code.

PASS = 64
DTYPE = state_dtype(("discs", "u8", (2,)), ("moves", "u8"))  # `moves` are the mover's.

# The four lines through a cell are worked on at once. A run to be flipped sideways lies within the
# inner columns.
_STEPS = np.array([1, 7, 8, 9], np.uint64)
_WITHIN = np.where(_STEPS == 8, ALL, np.uint64(0x7E7E7E7E7E7E7E7E))
_by_line, _on_each_line = vector(np.uint64, 4)


@rule
def _runs(origins: Bits, other: Bits) -> tuple[Vector, Vector, Vector]:
    """The unbroken runs of `other` that begin next to `origins`, up the bits and down them."""
    steps, starts, inner = _by_line(_STEPS, 0), _on_each_line(origins), _by_line(_WITHIN, 0) & other
    up, down = inner & (starts << steps), inner & (starts >> steps)
    up, down = up | inner & (up << steps), down | inner & (down >> steps)
    pairs = inner & (inner << steps)
    for _ in range(2):
        up |= pairs & (up << steps + steps)
        down |= (pairs >> steps) & (down >> steps + steps)
    return up, down, steps


@rule
def moves_of(own: Bits, other: Bits) -> Bits:
    """The cells where a disc would outflank something."""
    up, down, steps = _runs(own, other)
    return lane_union((up << steps) | (down >> steps)) & ~(own | other)


@rule
def flips(own: Bits, other: Bits, cell: int) -> Bits:
    up, down, steps = _runs(bit(cell), other)
    return lane_union(
        where_positive((up << steps) & own, up) | where_positive((down >> steps) & own, down)
    )


@rule
def begin_turn(board: Board) -> None:
    """Find the mover's moves, and end the game if neither side has one."""
    own, other = board.discs[board.player], board.discs[1 - board.player]
    board.moves = moves_of(own, other)
    if not board.moves and not moves_of(other, own):
        lead = count(board.discs[0]) - count(board.discs[1])
        declare(board, NOBODY if lead == 0 else i64(lead < 0))


@rule
def start(board: Board) -> None:
    board.discs[0], board.discs[1] = bit(28) | bit(35), bit(27) | bit(36)
    begin_turn(board)


@rule
def is_legal(board: Board, action: int) -> bool:
    return not board.moves if action == PASS else has(board.moves, action)


@rule
def apply(board: Board, action: int) -> None:
    mover = board.player
    if action != PASS:
        flipped = flips(board.discs[mover], board.discs[1 - mover], action)
        board.discs[mover] |= flipped | bit(action)
        board.discs[1 - mover] ^= flipped
    board.player = 1 - mover
    begin_turn(board)


@rule
def mask(board: Board, legal: Array) -> None:
    write_board(legal, 0, board.moves)
    legal[PASS] = not board.moves


@rule
def observe(board: Board, player: int, planes: Array) -> None:
    """The player's discs, the other side's, and the empty cells."""
    write_board(planes[0], 0, board.discs[player])
    write_board(planes[1], 0, board.discs[1 - player])
    write_board(planes[2], 0, ~(board.discs[0] | board.discs[1]))


@rule
def actions(board: Board, out: Array) -> int:
    out[0] = PASS
    return max(1, list_bits(board.moves, 0, out, 0))


@rule
def any_action(board: Board, stream: Stream) -> int:
    return nth(board.moves, randint(stream, count(board.moves))) if board.moves else PASS


@rule
def restore(board: Board, planes: Array) -> None:
    board.discs[0] = read_board(planes[0])
    board.discs[1] = read_board(planes[1]) & ~board.discs[0]
    begin_turn(board)


@rule
def key(board: Board) -> Bits:
    return hash_on(mix(board.discs[0]) ^ board.discs[1], board.player)


RULES = Rules(
    start,
    is_legal,
    apply,
    observe,
    restore,
    mask=mask,
    actions=actions,
    any_action=any_action,
    key=key,
)
