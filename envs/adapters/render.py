"""Render modes, shared by all the envs."""

from types import ModuleType
from typing import Any

from plygym.envs.core.game import Game, Record
from plygym.envs.core.options import one_of
from plygym.envs.errors import import_extra

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}


def _drawing(module: str) -> ModuleType:
    return import_extra(f"plygym.envs.rendering.{module}", "viz", "drawing")


def checked_mode(mode: str | None) -> str | None:
    return mode if mode is None else one_of("render_mode", mode, METADATA["render_modes"])


def render(game: Game, record: Record, mode: str | None, rate: int = METADATA["render_fps"]) -> Any:
    """Text for `ansi`, and a uint8 (height, width, 3) array for `rgb_array`. `human` shows it."""
    if mode is None or mode == "ansi":
        return mode and game.text(record)
    canvas = _drawing("canvas").Canvas()
    game.draw(record, canvas)
    if mode == "human":
        return _drawing("screen").show_frame(canvas.surface, game.spec.id, rate)
    return canvas.pixels()


def close_window(mode: str | None) -> None:
    if mode == "human":
        _drawing("screen").close()
