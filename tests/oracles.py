"""Other libraries' games, played beside ours."""

import itertools
import re

import numpy as np
import pyspiel

SPIEL_NAMES = {
    "reversi": "othello",
    "gomoku": "gomoku",
    "tic-tac-toe": "tic_tac_toe",
    "nim": "nim",
    "checkers": "checkers",
}


def spiel_game(name, **parameters):
    return pyspiel.load_game(SPIEL_NAMES[name], parameters)


def spiel_actions(name, state, env):
    """Our action for each legal action of an OpenSpiel state."""
    return {action: _translate(name, state, action, env) for action in state.legal_actions()}


def _translate(name, state, action, env):
    if name == "nim":
        heap, taken = re.findall(r"\d+", state.action_to_string(action))
        return env.parse_move(f"{heap}:{taken}")[0]
    if name != "checkers":
        return action
    # OpenSpiel's first player sits at the bottom, as the mover always does for us.
    text = state.action_to_string(action)
    origin, landing = (
        np.array([8 - int(rank), ord(file) - ord("a")]) for file, rank in (text[:2], text[2:])
    )
    if state.current_player() == 1:
        origin, landing = 7 - origin, 7 - landing
    down, right = landing > origin
    return int((2 * down + right) * 64 + 8 * landing[0] + landing[1])


def positions(rows, columns, length):
    """The cells of each position of a ship, by the action that places it."""
    found = {}
    for vertical, row, column in itertools.product(
        range(min(length, 2)), range(rows), range(columns)
    ):
        cells = tuple(
            (row + step * vertical, column + step * (1 - vertical)) for step in range(length)
        )
        if cells[-1][0] < rows and cells[-1][1] < columns:
            found[(vertical * rows + row) * columns + column] = cells
    return found


def layouts(rows, columns, fleet, touching, blocked=frozenset()):
    """Every way to place a fleet, as each ship's cells."""
    if not fleet:
        yield ()
        return
    reach = [0] if touching else [-1, 0, 1]
    for cells in positions(rows, columns, fleet[0]).values():
        if blocked.isdisjoint(cells):
            halo = {(r + dr, c + dc) for r, c in cells for dr in reach for dc in reach}
            for rest in layouts(rows, columns, fleet[1:], touching, blocked | halo):
                yield (cells, *rest)
