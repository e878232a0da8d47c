"""The rules of the three draughts games.

The board is turned round after each move, so the rules know one side only. An action is one hop:
`direction * 64 + cell` names where a piece lands and the way it came, as its player sees them.
Only one piece can arrive so, since a piece cannot pass another of its own side.
"""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import (
    ZERO,
    Array,
    Bits,
    bit,
    count,
    has,
    i64,
    list_bits,
    nth,
    reverse,
)
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill, read_board, write_board
from plygym.envs.compiled.rng import Stream, hash_on, mix, randint
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import NOBODY, declare, state_dtype
from plygym.envs.games.draughts.moves import DARK, LAST_ROW, captures, plain_moves, step

Board = Any  # One record of `DTYPE`, in compiled code.

MOST_QUIET_PLIES = 80
REPETITIONS = 3

DTYPE = state_dtype(
    ("russian", "?"),
    ("giveaway", "?"),
    ("must_capture", "?"),
    ("facing", "i1"),  # the player whose pieces are `own`
    ("draw_plies", "i1"),
    ("quiet", "i1"),  # plies with no capture and no man's move
    ("repeats", "i1"),  # how often this position has stood
    ("own", "u8"),
    ("other", "u8"),
    ("kings", "u8"),
    ("capturer", "u8"),  # the piece in mid-capture
    ("taken", "u8"),  # pieces that stay until the capture ends
    ("doubled", "u8"),  # the sum of the hashes of the positions that have stood twice
    ("hops", "u8", (4,)),  # the legal landings, by direction
    ("past", "u8", (MOST_QUIET_PLIES + 1,)),  # a hash of the position at each quiet ply
)

_HOME = np.uint64(0xFFFFFF << 40) & DARK


@rule
def _find_captures(board: Board, pieces: Bits) -> bool:
    men, kings = pieces & ~board.kings, pieces & board.kings
    targets, empty, found = board.other & ~board.taken, DARK & ~(board.own | board.other), ZERO
    for direction in range(4):
        board.hops[direction] = captures(men, kings, direction, targets, empty, board.russian)
        found |= board.hops[direction]
    board.must_capture = found != ZERO
    return bool(found)


@rule
def _find_hops(board: Board) -> bool:
    """Find the legal hops, and return whether there are any. Capture is compulsory."""
    if _find_captures(board, board.capturer if board.capturer else board.own):
        return True
    men, kings = board.own & ~board.kings, board.own & board.kings
    empty, found = DARK & ~(board.own | board.other), ZERO
    for direction in range(4):
        board.hops[direction] = plain_moves(men, kings, direction, empty, board.russian)
        found |= board.hops[direction]
    return bool(found)


@rule
def _position_key(board: Board) -> Bits:
    return mix(mix(mix(board.own) ^ board.other) ^ board.kings)


@rule
def begin_turn(board: Board) -> None:
    board.facing = board.player
    now = board.past[board.quiet] = _position_key(board)
    board.repeats = 1
    for ply in range(board.quiet - 2, -1, -2):
        board.repeats += board.past[ply] == now
    board.doubled = board.doubled + (now if board.repeats > 1 else ZERO) if board.quiet else ZERO
    if not _find_hops(board):
        declare(board, board.player if board.giveaway else 1 - board.player)
    elif board.repeats >= REPETITIONS or board.quiet >= board.draw_plies:
        declare(board, NOBODY)


@rule
def start(board: Board) -> None:
    board.own, board.other = _HOME, reverse(_HOME)
    board.kings = board.capturer = board.taken = ZERO
    board.quiet = 0
    begin_turn(board)


@rule
def is_legal(board: Board, action: int) -> bool:
    return has(board.hops[action >> 6], action & 63)


@rule
def trace_back(board: Board, action: int) -> tuple[Bits, Bits]:
    """The piece that makes a legal hop, and the piece that it jumps, if any."""
    piece, victim = bit(action & 63), ZERO
    while piece and not piece & board.own:
        victim |= piece & board.other
        piece = step(piece, 3 - (action >> 6))
    return piece, victim


@rule
def apply(board: Board, action: int) -> None:
    piece, victim = trace_back(board, action)
    landing, was_king = bit(action & 63), bool(piece & board.kings)
    crowned = not was_king and bool(landing & LAST_ROW)
    board.own ^= piece | landing
    if was_king or crowned:
        board.kings = board.kings & ~piece | landing
    board.taken |= victim
    # A Russian man that is crowned in a capture goes on as a king. An English one stops.
    if victim and (board.russian or not crowned) and _find_captures(board, landing):
        board.capturer = landing
        return
    board.quiet = board.quiet + 1 if was_king and not victim else 0
    board.own, board.other = reverse(board.other & ~board.taken), reverse(board.own)
    board.kings = reverse(board.kings & ~board.taken)
    board.capturer = board.taken = ZERO
    board.player = 1 - board.player
    begin_turn(board)


@rule
def mask(board: Board, legal: Array) -> None:
    for direction in range(4):
        write_board(legal, 64 * direction, board.hops[direction])


@rule
def observe(board: Board, player: int, planes: Array) -> None:
    """Own men and kings, the other side's, the capturer, the taken, and both draw counts."""
    own, other, kings = board.own, board.other, board.kings
    capturer, taken = board.capturer, board.taken
    if player != board.facing:
        own, other, kings = reverse(other), reverse(own), reverse(kings)
        capturer, taken = reverse(capturer), reverse(taken)
    for plane, bits in enumerate((own & ~kings, own & kings, other & ~kings, other & kings)):
        write_board(planes[plane], 0, bits)
    write_board(planes[4], 0, capturer)
    write_board(planes[5], 0, taken)
    fill(planes[6], board.quiet)
    fill(planes[7], board.repeats)


@rule
def actions(board: Board, out: Array) -> int:
    listed = 0
    for direction in range(4):
        listed = list_bits(board.hops[direction], 64 * direction, out, listed)
    return listed


@rule
def mobility(board: Board) -> int:
    hops = board.hops
    return i64(count(hops[0]) + count(hops[1]) + count(hops[2]) + count(hops[3]))


@rule
def any_action(board: Board, stream: Stream) -> int:
    direction, skipped = 0, randint(stream, mobility(board))
    while skipped >= count(board.hops[direction]):
        skipped -= count(board.hops[direction])
        direction += 1
    return 64 * direction + nth(board.hops[direction], skipped)


@rule
def restore(board: Board, planes: Array) -> None:
    """An observation tells how often this position has stood, but not the others before it."""
    board.own = (read_board(planes[0]) | read_board(planes[1])) & DARK
    board.other = (read_board(planes[2]) | read_board(planes[3])) & DARK & ~board.own
    board.kings = (read_board(planes[1]) | read_board(planes[3])) & (board.own | board.other)
    board.capturer = read_board(planes[4]) & board.own
    board.taken = read_board(planes[5]) & board.other
    board.quiet = max(0, min(planes[6, 0], board.draw_plies))
    board.doubled = ZERO
    for ply in range(board.quiet):
        ago = board.quiet - ply
        stood = ago % 2 == 0 and ago < 2 * planes[7, 0]
        board.past[ply] = _position_key(board) if stood else ZERO
    begin_turn(board)


@rule
def key(board: Board) -> Bits:
    """Of the past it holds what could draw within eight plies. With more, no lines would meet."""
    past = _position_key(board) ^ board.doubled
    if board.capturer:
        past = mix(mix(past ^ board.capturer) ^ board.taken)
    return hash_on(past, board.player + 2 * board.quiet)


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
