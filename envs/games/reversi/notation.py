"""Reversi's moves as people write them: one after another, and mostly without the passes."""

import re

import numpy as np

from plygym.envs.compiled.bits import Array, grid_of
from plygym.envs.compiled.jit import kernel
from plygym.envs.core.notation import cell_name, cell_names
from plygym.envs.core.state import End
from plygym.envs.errors import InputError
from plygym.envs.games.reversi.rules import PASS, apply, is_legal

NAMES = [*(cell_name(cell, 8) for cell in range(64)), "pass"]
NO_MORE, NO_CELL = 65, 66

_ACTIONS = {name: action for action, name in enumerate(NAMES)} | dict.fromkeys(
    ("pa", "ps", "--"), PASS
)
_WORD = re.compile(r"(?:[0-9]+\.+|[\s,;!?])*(pass|pa|ps|--|[a-h] ?[1-8](?![0-9])|[^\s,;]+|$)")


@kernel
def play_cells(states: Array, given: Array, actions: Array, counts: Array) -> None:
    """Play each row of moves in its state, with the passes that it leaves out.

    `counts` gets the actions played, and the moves taken before `NO_MORE` or an illegal one.
    """
    for row in range(len(states)):
        board, played, taken = states[row], 0, 0
        for move in given[row]:
            if move >= NO_MORE or board.end != End.NOT_YET:
                break
            if move != PASS and not board.moves:
                apply(board, PASS)
                actions[row, played] = PASS
                played += 1
            if not is_legal(board, move):
                break
            apply(board, move)
            actions[row, played] = move
            played, taken = played + 1, taken + 1
        counts[row, 0], counts[row, 1] = played, taken


def refusal(states: Array, move: str) -> str:
    """Why a move cannot be played in `states[0]`."""
    if states["end"][0]:
        return f"{move} comes after the game's end"
    if move not in _ACTIONS:
        return f"{move[:20]!r} is not a cell: the board runs from a1 to h8"
    moves = cell_names(grid_of(states["moves"][0]), 8) or ["pass"]
    return f"{move} is not legal; choose from: {', '.join(moves)}"


def play(states: Array, text: str) -> list[int]:
    """Play moves such as `f5d6 c3` in `states[0]`, and return their actions."""
    words = [word.replace(" ", "") for word in _WORD.findall(text.lower()) if word] or [text]
    given = np.array([[_ACTIONS.get(word, NO_CELL) for word in words]], np.uint8)
    actions, counts = np.empty((1, 2 * len(words)), np.uint8), np.empty((1, 2), np.int64)
    play_cells(states, given, actions, counts)
    played, taken = counts[0].tolist()
    if taken < len(words):
        raise InputError(f"move {taken + 1}: " * (len(words) > 1) + refusal(states, words[taken]))
    return list(actions[0, :played].tolist())
