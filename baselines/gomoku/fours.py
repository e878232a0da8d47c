"""Threat-space search: a win by fours alone, each of which leaves the other side one reply.

It plays on the lines' bits and takes its stones back, so a step costs a tenth of a move. It may
miss a win, but never claims a false one.
"""

from typing import Any, NamedTuple

import numpy as np

from plygym.baselines.gomoku.lines import FIRST_CODES, REACH, WINDOW, Level, Pattern, pattern_at
from plygym.envs.compiled.bits import ZERO, Array, Bits, bit, i64, lowest, u64, without_lowest
from plygym.envs.compiled.jit import rule
from plygym.envs.core.game import Game
from plygym.envs.games.gomoku.rules import DIRECTIONS, Board, line_through

_MOST_FOURS, _MOST_STEPS = 12, 60
_PLACE = np.dtype([("walls", "u8"), ("line", "u2"), ("place", "i2"), ("step", "i4")], align=True)


class Lines(NamedTuple):
    places: Array
    """By cell and direction: its line, its place there, the bits off the board, and the step."""
    untried: Array
    played: Array


def lines_of(game: Game) -> Lines:
    (rows, columns), board = game.shape[1:], game.blank.view(np.recarray)[0]
    places = np.zeros((rows * columns, 4), _PLACE)
    for direction, (down, right) in enumerate(DIRECTIONS):
        cells: Any = np.divmod(np.arange(rows * columns), columns)
        line, place = line_through(board, cells[0], cells[1], direction)
        inside = np.bincount(line, 2.0 ** (place + REACH)).astype(np.uint64)
        for name, value in zip(
            _PLACE.names or (), (~inside[line], line, place, down * columns + right), strict=True
        ):
            places[name][:, direction] = value
    untried = np.zeros(rows * columns + 8 * REACH * _MOST_FOURS, np.int64)
    return Lines(places, untried, np.zeros(2 * _MOST_FOURS, np.int64))


@rule
def sides(board: Board, at: Board, player: int) -> tuple[Bits, Bits]:
    """On the line of a place: a player's stones, and the cells that are barred to that player."""
    own, other = board.lines[at.line, u64(player)], board.lines[at.line, u64(1 - player)]
    return np.uint64(own) << u64(REACH), np.uint64(other) << u64(REACH) | at.walls


@rule
def gaps_near(own: Bits, blocked: Bits, place: int) -> Bits:
    """The empty cells of the window round a place. The place itself is bit `REACH`."""
    return ~(own | blocked) >> u64(place) & WINDOW


@rule
def _toggle(board: Board, lines: Lines, cell: int, player: int) -> None:
    for direction in range(4):
        at = lines.places[u64(cell), direction]
        board.lines[at.line, u64(player)] ^= bit(at.place)


@rule
def _fives_made(board: Board, lines: Lines, cell: int, player: int) -> tuple[int, int]:
    """After a stone on `cell`: how many cells would make five, and the direction of one."""
    ways = found = 0
    for direction in range(4):
        at = lines.places[u64(cell), direction]
        made = max(0, pattern_at(*sides(board, at, player), at.place) - Pattern.FOUR.value + 1)
        ways, found = ways + made, direction if made else found
    return ways, found


@rule
def win_by_fours(board: Board, lines: Lines, waiting: int) -> int:
    """The plies to the mover's five, or 0. `untried` begins with `waiting` fours."""
    attacker, untried, played, made, plies = i64(board.player), lines.untried, lines.played, 0, 0
    for _ in range(_MOST_STEPS):
        if not waiting:
            break
        waiting -= 1
        fours, cell = untried[u64(waiting)] >> 16, untried[u64(waiting)] & 0xFFFF
        while made > 2 * fours:
            made -= 1
            _toggle(board, lines, played[u64(made)], attacker ^ made & 1)
        ways, direction = _fives_made(board, lines, cell, attacker)
        if ways > 1:
            plies = made + 3
            break
        if not ways or fours == _MOST_FOURS:
            continue
        _toggle(board, lines, cell, attacker)
        at = lines.places[u64(cell), u64(direction)]
        own, blocked = sides(board, at, attacker)
        gaps = gaps_near(own, blocked, at.place)
        while pattern_at(own, blocked, at.place + lowest(gaps) - REACH) != Pattern.FIVE.value:
            gaps = without_lowest(gaps)
        reply = cell + (lowest(gaps) - REACH) * at.step
        strikes_back = _fives_made(board, lines, reply, 1 - attacker)[0] > 0
        _toggle(board, lines, reply, 1 - attacker)
        played[u64(made)], played[u64(made + 1)], made = cell, reply, made + 2
        for direction in range(0 if strikes_back else 4):
            at = lines.places[u64(cell), direction]
            own, blocked = sides(board, at, attacker)
            friends = own >> u64(at.place) & WINDOW
            gaps = gaps_near(own, blocked, at.place) if without_lowest(friends) else ZERO
            while gaps:
                shift, gaps = lowest(gaps) - REACH, without_lowest(gaps)
                near, pattern = cell + shift * at.step, pattern_at(own, blocked, at.place + shift)
                was_four = board.codes[u64(attacker), u64(near)] >= FIRST_CODES[Level.FOUR.value]
                untried[u64(waiting)] = (fours + 1) << 16 | near
                waiting += pattern >= (Pattern.THREE.value if was_four else Pattern.FOUR.value)
    while made:
        made -= 1
        _toggle(board, lines, played[u64(made)], attacker ^ made & 1)
    return plies
