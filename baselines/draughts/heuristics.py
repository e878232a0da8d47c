"""Evaluations of the draughts games."""

import numpy as np

from plygym.baselines.search.negamax import Heuristics
from plygym.envs.compiled.bits import Array, Bits, count, i64, lowest, reverse, without_lowest
from plygym.envs.compiled.jit import rule
from plygym.envs.games.draughts.moves import DARK, plain_moves
from plygym.envs.games.draughts.rules import Board, actions, apply

_HUNT = 6
_BACK_ROW = np.uint64(0x54 << 56)  # Without the corner, which guards nothing.
_CENTRE = np.uint64(0x00003C3C3C3C0000)
_SIDES = np.uint64(0x8181818181818181)
_FAR_HALF, _FAR_ROWS = np.uint64(0xFFFFFFFF), np.uint64(0xFFFFFF)


@rule
def _advance(men: Bits) -> int:
    """The rows that men have gone, in all."""
    odd, pairs = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0000FFFF0000FFFF)
    return i64(count(men & odd) + 2 * count(men & pairs) + 4 * count(men & _FAR_HALF))


@rule
def _material(pieces: Bits, kings: Bits, russian: bool) -> int:
    return i64(100 * count(pieces) + (180 if russian else 40) * count(pieces & kings))


@rule
def _placing(pieces: Bits, kings: Bits, crowd: int) -> int:
    """For a side that goes up. The back row matters in a crowd, and a run for the crown after."""
    men = pieces & ~kings
    guard = count(men & _BACK_ROW) * crowd // 2
    run = _advance(men) * (28 - crowd) // 8 + 6 * count(men & _FAR_ROWS)
    return i64(guard + run + 5 * count(pieces & _CENTRE) - 2 * count(pieces & _SIDES))


@rule
def distance(hunters: Bits, prey: Bits) -> int:
    """The steps from each hunter to its nearest prey, in all."""
    steps = 0
    while hunters:
        cell, others, nearest = lowest(hunters), prey, 7
        while others:
            other = lowest(others)
            nearest = min(nearest, max(abs(cell // 8 - other // 8), abs(cell % 8 - other % 8)))
            others = without_lowest(others)
        steps += nearest
        hunters = without_lowest(hunters)
    return steps


@rule
def _evaluate(board: Board) -> int:
    own, other, kings = board.own, board.other, board.kings
    crowd = count(own | other)
    ours, theirs = _material(own, kings, board.russian), _material(other, kings, board.russian)
    lead = ours - theirs
    value = lead + int(500 * lead / (ours + theirs))  # The side ahead gains by exchanges.
    value += _placing(own, kings, crowd) - _placing(reverse(other), reverse(kings), crowd)
    if not board.russian and lead != 0:  # Short kings must walk up to what they would catch.
        value += (
            -_HUNT * distance(own & kings, other)
            if lead > 0
            else _HUNT * distance(other & kings, own)
        )
    return i64(value - int(value * board.quiet / (2 * board.draw_plies)))


@rule
def _ease(pieces: Bits, kings: Bits, empty: Bits) -> int:
    """How well a side that goes up stands in giveaway. The weights were tuned by self-play.

    It wants few men, and spare moves for them: who has those chooses when to be captured.
    """
    men, moves = pieces & ~kings, 0
    for direction in range(4):
        moves += count(plain_moves(men, pieces & kings, direction, empty, False))
    return i64(
        31 * moves
        + 44 * min(moves, 4)
        - 106 * count(men)
        + 52 * count(pieces & kings)
        - 13 * _advance(men)
        - 21 * count(men & _BACK_ROW)
        - 27 * count(pieces & _SIDES)
        + 21 * count(pieces & _CENTRE)
    )


@rule
def _evaluate_giveaway(board: Board) -> int:
    empty = DARK & ~(board.own | board.other)
    theirs = _ease(reverse(board.other), reverse(board.kings), reverse(empty))
    return _ease(board.own, board.kings, empty) - theirs


@rule
def _candidates(board: Board, out: Array, hints: Array) -> int:
    listed = actions(board, out)
    hints[:listed] = 0
    return listed


@rule
def _is_quiet(board: Board) -> bool:
    return not board.must_capture


@rule
def _recall(board: Board, last: Board) -> None:
    """The positions that have stood, so that the side ahead steers clear of a repetition."""
    if board.quiet == last.quiet + 1:
        for ply in range(board.quiet):
            board.past[ply] = last.past[ply]
        board.doubled += last.doubled


HEURISTICS = Heuristics(apply, _candidates, _evaluate, _is_quiet, recall=_recall)
GIVEAWAY_HEURISTICS = Heuristics(apply, _candidates, _evaluate_giveaway, _is_quiet, recall=_recall)
