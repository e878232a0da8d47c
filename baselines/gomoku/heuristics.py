"""Which cells a search of five in a row tries, and what a position is worth."""

from plygym.baselines.gomoku.shapes import Threat, apply, notes, prepare
from plygym.baselines.search.negamax import Heuristics
from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.jit import rule
from plygym.envs.games.gomoku.rules import EMPTY, Board

WIDEST = 16
"""With nothing forced, a search tries this many of the most promising cells."""

_NEVER = len(Threat)


@rule
def can_make(board: Board, player: int, threat: Threat) -> bool:
    return bool(board.threats[player, threat.value])


@rule
def cells_with(board: Board, own: int, other: int, out: Array, hints: Array) -> int:
    """List the empty cells that make at least the threat `own`, or spoil at least `other`."""
    mover, listed = board.player, 0
    for cell in range(board.rows * board.columns):
        wanted = board.threat[mover, cell] >= own or board.threat[1 - mover, cell] >= other
        if wanted and board.cells[cell] == EMPTY:
            out[listed] = cell
            hints[listed] = 3 * board.worth[mover, cell] + 2 * board.worth[1 - mover, cell]
            listed += 1
    return listed


@rule
def forced(board: Board) -> tuple[int, int]:
    """The least threats to make or to spoil, where any other move would be worse for certain."""
    mover, other = board.player, 1 - board.player
    if can_make(board, mover, Threat.FIVE):
        return Threat.FIVE.value, _NEVER
    if can_make(board, other, Threat.FIVE):
        return _NEVER, Threat.FIVE.value
    if can_make(board, mover, Threat.TWO_WAYS_TO_WIN):
        return Threat.TWO_WAYS_TO_WIN.value, _NEVER
    if can_make(board, other, Threat.TWO_WAYS_TO_WIN):
        return Threat.FOUR.value, Threat.FOUR.value
    return 0, 0


@rule
def centrality(board: Board, cell: int) -> int:
    """Highest at the centre, and always from 0 to 63."""
    row, column = divmod(cell, board.columns)
    return i64(63 - abs(2 * row + 1 - board.rows) - abs(2 * column + 1 - board.columns))


@rule
def keep_best(out: Array, hints: Array, listed: int, most: int) -> int:
    """Sort the `most` cells with the highest hints to the front, and return how many there are."""
    kept = 0
    for index in range(listed):
        cell, hint = out[index], hints[index]
        if kept < most or hint > hints[kept - 1]:
            kept = min(kept + 1, most)
            place = kept - 1
            while place > 0 and hints[place - 1] < hint:
                out[place], hints[place] = out[place - 1], hints[place - 1]
                place -= 1
            out[place], hints[place] = cell, hint
    return kept


@rule
def candidates(board: Board, out: Array, hints: Array) -> int:
    own, other = forced(board)
    listed = cells_with(board, own, other, out, hints)
    if own:
        return listed
    for index in range(listed if board.stones < 3 else 0):
        hints[index] += centrality(board, out[index])
    return keep_best(out, hints, listed, WIDEST)


@rule
def _evaluate(board: Board) -> int:
    # The player to move gets to use a promising cell first.
    return i64(3 * board.promise[board.player] - 2 * board.promise[1 - board.player]) // 8


@rule
def is_quiet(board: Board) -> bool:
    mover = board.player
    fives = can_make(board, mover, Threat.FIVE) or can_make(board, 1 - mover, Threat.FIVE)
    return not (fives or can_make(board, mover, Threat.TWO_WAYS_TO_WIN))


HEURISTICS = Heuristics(apply, candidates, _evaluate, is_quiet, prepare=prepare, notes=notes)
