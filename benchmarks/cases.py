"""Every game at its default size, and at a size that nothing was tuned for."""

from collections.abc import Iterator
from typing import Any

from plygym.envs.core.spec import GameSpec
from plygym.envs.registry import GAMES

ODD_SIZES: dict[str, tuple[str, dict[str, Any]]] = {
    "battleship": ("27x37", {"rows": 27, "columns": 37}),
    "battleship-duel": ("27x37", {"rows": 27, "columns": 37}),
    "minesweeper": ("23x35", {"rows": 23, "columns": 35, "mines": 100}),
    "nim": ("7 heaps of 21", {"heaps": [21] * 7}),
    "gomoku": ("23x31", {"rows": 23, "columns": 31}),
    "prisoners-dilemma": ("memory 40", {"memory": 40}),
    "colobok": ("59x75", {"rows": 59, "columns": 75}),
}


def cases() -> Iterator[tuple[str, GameSpec, dict[str, Any]]]:
    for name, game_spec in GAMES.items():
        yield name, game_spec, {}
        if name in ODD_SIZES:
            yield f"{name}, {ODD_SIZES[name][0]}", game_spec, ODD_SIZES[name][1]


def alone(game_spec: GameSpec, options: dict[str, Any]) -> dict[str, Any]:
    """The options with which the caller makes every move that it can."""
    return options | ({"opponent": None} if game_spec.players == 2 else {})
