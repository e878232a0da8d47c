"""Other libraries' games, played beside ours."""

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
