"""The rules of Reversi on bitboards. Bit and action `row * 8 + column` are one cell; 64 passes."""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import ZERO, Array, Bits, bit, count, has, i64, list_bits, nth
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import read_board, write_board
from plygym.envs.compiled.rng import Stream, hash_on, mix, randint
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import NOBODY, declare, state_dtype

Board = Any  # One record of `DTYPE`, in compiled code.

PASS = 64
DTYPE = state_dtype(("discs", "u8", (2,)), ("moves", "u8"))  # `moves` are the mover's.

_INNER_COLUMNS = np.uint64(0x7E7E7E7E7E7E7E7E)  # A run to be flipped sideways lies within them.


@rule
def _runs(origins: Bits, other: Bits, step: int) -> tuple[Bits, Bits]:
    """The unbroken runs of `other` that begin next to `origins`, up the bits and down them."""
    other = other if step == 8 else other & _INNER_COLUMNS
    up, down = other & (origins << step), other & (origins >> step)
    up, down = up | other & (up << step), down | other & (down >> step)
    pairs = other & (other << step)
    for _ in range(2):
        up |= pairs & (up << 2 * step)
        down |= (pairs >> step) & (down >> 2 * step)
    return up, down


@rule
def _reach(own: Bits, other: Bits, step: int) -> Bits:
    up, down = _runs(own, other, step)
    return (up << step) | (down >> step)


@rule
def moves_of(own: Bits, other: Bits) -> Bits:
    """The cells where a disc would outflank something."""
    straight = _reach(own, other, 1) | _reach(own, other, 8)
    return (straight | _reach(own, other, 7) | _reach(own, other, 9)) & ~(own | other)


@rule
def _outflanked(own: Bits, other: Bits, disc: Bits, step: int) -> Bits:
    up, down = _runs(disc, other, step)
    return (up if (up << step) & own else ZERO) | (down if (down >> step) & own else ZERO)


@rule
def flips(own: Bits, other: Bits, cell: int) -> Bits:
    disc = bit(cell)
    straight = _outflanked(own, other, disc, 1) | _outflanked(own, other, disc, 8)
    return straight | _outflanked(own, other, disc, 7) | _outflanked(own, other, disc, 9)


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
