"""Render modes, shared by all the faces."""

from typing import Any

from plygym.envs.errors import import_extra
from plygym.envs.game import Game, Record
from plygym.envs.options import one_of

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}


def checked_mode(mode: str | None) -> str | None:
    return mode if mode is None else one_of("render_mode", mode, METADATA["render_modes"])


def render(game: Game, record: Record, mode: str | None) -> Any:
    """Text for `ansi`, a uint8 (height, width, 3) array for `rgb_array`, and None for no mode."""
    if mode == "ansi":
        return game.text(record)
    if mode == "rgb_array":
        canvas = import_extra("plygym.envs.canvas", "viz", "drawing").Canvas()
        game.draw(record, canvas)
        return canvas.pixels()
    return None
