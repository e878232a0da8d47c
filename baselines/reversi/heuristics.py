"""Reversi's simple players, and its evaluation."""

import numpy as np

from plygym.baselines.base import Baseline
from plygym.baselines.reversi.endgame import CORNERS, around
from plygym.baselines.search.negamax import Heuristics
from plygym.envs.compiled.bits import ZERO, Array, Bits, bit, count, i64, lowest, without_lowest
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.planes import flat_planes, read_board
from plygym.envs.compiled.rng import best_legal
from plygym.envs.games.reversi.rules import PASS, Board, actions, apply, flips, moves_of

# A corner can never be flipped, and the cells next to it give it away.
_QUARTER = np.array([[100, -20, 10, 5], [-20, -45, -3, -2], [10, -3, 2, 1], [5, -2, 1, 0]])
SQUARE_WEIGHTS = np.append(np.pad(_QUARTER, (0, 4), "symmetric"), 0)  # The last is the pass.

_X_SQUARES = np.uint64(0x0042000000004200)
_LEFT, _RIGHT = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_TOP_AND_BOTTOM = np.uint64(0xFF000000000000FF)


@rule
def _stable(discs: Bits) -> Bits:
    """Discs that can never flip: on each line they have an edge or a stable friend on one side."""
    stable, sides = ZERO, _LEFT | _RIGHT
    grown = discs & CORNERS
    while grown != stable:
        stable = grown
        grown = discs & (sides | stable << 1 | stable >> 1)
        grown &= _TOP_AND_BOTTOM | stable << 8 | stable >> 8
        grown &= sides | _TOP_AND_BOTTOM | stable << 7 | stable >> 7
        grown &= sides | _TOP_AND_BOTTOM | stable << 9 | stable >> 9
    return stable


@rule
def _standing(discs: Bits, moves: Bits, empty: Bits) -> int:
    risky = discs & around(empty & CORNERS)
    mobility = count(moves)
    return i64(
        30 * mobility
        - min(mobility, 15) ** 2  # The first few moves matter most.
        - 8 * count(discs & around(empty))
        + 150 * count(discs & CORNERS)
        + 40 * count(moves & CORNERS)
        + 25 * count(_stable(discs))
        - 35 * count(risky)
        - 65 * count(risky & _X_SQUARES)
    )


@rule
def _evaluate(board: Board) -> int:
    own, other = board.discs[board.player], board.discs[1 - board.player]
    empty = ~(own | other)
    return _standing(own, board.moves, empty) - _standing(other, moves_of(other, own), empty)


@rule
def _candidates(board: Board, out: Array, hints: Array) -> int:
    listed = actions(board, out)
    for index in range(listed):
        hints[index] = SQUARE_WEIGHTS[out[index]]
    return listed


@rule
def _horizon(board: Board, depth: int) -> int:
    """Near the end there are so few moves that all of it costs no more than `depth` did."""
    empty = 64 - count(board.discs[0] | board.discs[1])
    return max(depth, min(2 * empty, 64)) if empty <= min(2 * depth, depth + 6) else depth


HEURISTICS = Heuristics(apply, _candidates, _evaluate, horizon=_horizon)


@kernel
def _best_gains(
    memory: Array,
    slots: Array,
    boards: Array,
    masks: Array,
    weights: Array,
    gains: Array,
    out: Array,
) -> None:
    """The move that most raises the weight of the mover's discs over the other side's."""
    for row, slot in enumerate(slots):
        planes = flat_planes(boards[row])
        own, other, moves = read_board(planes[0]), read_board(planes[1]), read_board(masks[row])
        while moves:
            cell = lowest(moves)
            flipped, gains[cell] = flips(own, other, cell), weights[cell]
            while flipped:
                gains[cell] += 2 * weights[lowest(flipped)]
                flipped = without_lowest(flipped)
            moves ^= bit(cell)
        out[row] = best_legal(memory[slot], gains, masks[row])


class Greedy(Baseline):
    """Flips the most discs."""

    weights = np.ones(PASS + 1, np.int64)

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        gains = np.zeros(PASS + 1, np.int64)
        _best_gains(self.memory, slots, observations, masks, self.weights, gains, actions)


class Positional(Greedy):
    """Gains the most by a table of square weights."""

    weights = SQUARE_WEIGHTS
