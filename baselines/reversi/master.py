"""What `master` knows of Reversi. Its values are disc margins, in 64ths of a disc."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from plygym.baselines.reversi import endgame
from plygym.baselines.reversi.endgame import (
    DISC,
    can_solve,
    final_margin,
    most_margin,
    replies,
    solve,
)
from plygym.baselines.reversi.heuristics import HEURISTICS, SQUARE_WEIGHTS
from plygym.baselines.search.base import Scale
from plygym.baselines.search.expertise import EXACT, UNSETTLED, Expertise, Hooks, Tuning
from plygym.baselines.search.network import Network, blank_network, shipped
from plygym.baselines.search.ntuples import Layout, lay_out
from plygym.baselines.search.patterns import Patterns, evaluation, patterns, terms_of, with_more
from plygym.envs.compiled.bits import Array, Bits, count, u64
from plygym.envs.compiled.jit import rule
from plygym.envs.core.game import Game
from plygym.envs.core.ntuples import Design, Shape, box
from plygym.envs.games.reversi import rules
from plygym.envs.games.reversi.rules import Board, moves_of

_STAGES, _MOBILITIES = 16, 20
_TUNING = Tuning(history=0, killer=0, margin=140, margin_a_ply=10, low_margin=100, leap=8)


class Knowledge(NamedTuple):
    network: Network
    patterns: Patterns
    frames: Array
    """The solver's."""
    child: Array


@cache
def _layout() -> Layout:
    groups = [
        *(box(row, 0, 1, 8) for row in (1, 2, 3)),
        *([(step, step + shift) for step in range(8 - shift)] for shift in range(4)),
        [*box(0, 0, 1, 8), (1, 1), (1, 6)],
        [cell for cell in box(0, 0, 4, 4) if sum(cell) < 4],
        box(0, 0, 3, 3),
        box(0, 0, 2, 5),
    ]
    return lay_out(Design([Shape(cells, turns=True) for cells in groups]), (2, 8, 8), (2, 8, 8))


@rule
def _sides(board: Board) -> tuple[Bits, Bits]:
    return board.discs[u64(board.player)], board.discs[u64(1 - board.player)]


@rule
def _empty(board: Board) -> int:
    return count(~(board.discs[0] | board.discs[1]))  # type: ignore[no-any-return]


@rule
def _describe(board: Board) -> Any:
    """The planes are all discs and the other side's, so that a flip changes just one."""
    (own, other), empty = _sides(board), _empty(board)
    ours, theirs = count(board.moves), count(moves_of(other, own))
    mobility = _MOBILITIES * min(ours, _MOBILITIES - 1) + min(theirs, _MOBILITIES - 1)
    return (own | other, other), (empty, 65 + mobility), min(empty // 4, _STAGES - 1)


_value, _features = evaluation(_describe)


@rule
def _evaluate(board: Board, known: Knowledge) -> int:
    return max(-64 * DISC, min(_value(board, known.patterns), 64 * DISC))


@rule
def _candidates(board: Board, known: Knowledge, depth: int, out: Array, hints: Array) -> int:
    """Near the leaves a cell's worth will do. Above them, each move is played and evaluated."""
    listed, child = rules.actions(board, out), known.child[0]
    for index in range(u64(listed)):
        hints[index] = SQUARE_WEIGHTS[u64(out[index])]
        if depth > 1 and listed > 1:
            known.child[0] = board
            rules.apply(child, out[index])
            hints[index] = -_evaluate(child, known)
            # A proof is smallest where the other side has few replies.
            hints[index] -= (2 * DISC if depth > EXACT else DISC // 4) * replies(*_sides(child))
    return listed


@rule
def _settle(board: Board, work: Any, depth: int, alpha: int, beta: int) -> int:
    (own, other), empty = _sides(board), _empty(board)
    if depth < empty or beta - alpha > 1:
        return UNSETTLED
    if can_solve(empty) and (depth > EXACT or empty <= 8):
        margin, nodes = solve(work.knowledge.frames, work.table, own, other, alpha // DISC)
        work.counts[0].nodes += nodes
        return DISC * margin
    most = DISC * most_margin(own, other, alpha // DISC)
    return most if most <= alpha else UNSETTLED


_HOOKS = Hooks(
    HEURISTICS._replace(is_quiet=rule(lambda board: bool(board.moves))),
    rule(lambda board, _: None),
    rule(lambda board, action, _: rules.apply(board, action)),
    _candidates,
    _evaluate,
    rule(lambda board: endgame.position_key(*_sides(board))),
    rule(lambda board: DISC * final_margin(*_sides(board))),
    _settle,
    _empty,
    rule(lambda board, known, out: _features(board, known.patterns, out)),
)


def _blank() -> Network:
    return blank_network(with_more(_layout(), 65 + _MOBILITIES**2), _STAGES, np.int8)


def expertise(game: Game, is_trained: bool = True) -> Expertise:
    network, terms = shipped("reversi", _blank) if is_trained else _blank(), terms_of(_layout())
    terms[1] -= terms[0]
    frames = np.zeros(2 * endgame.MOST_EMPTY + 2, endgame.FRAME)
    known = Knowledge(network, patterns(network, _layout(), terms), frames, game.blank.copy())
    return Expertise(_HOOKS, known, _TUNING, scale=Scale("the final margin in discs", DISC))
