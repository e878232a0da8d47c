"""Battleship as the attacker sees it. The ships afloat appear once the game is over."""

from typing import TYPE_CHECKING

import numpy as np

from plygym.envs.battleship.positions import grid
from plygym.envs.battleship.sea import Mark
from plygym.envs.game import Record
from plygym.envs.notation import labelled_grid

if TYPE_CHECKING:
    from plygym.envs.canvas import Canvas

_SYMBOLS = np.array(list(".o-x#"))  # by Mark
_SEA, _LINES, _CLEARED = (36, 98, 158), (70, 130, 186), (24, 70, 118)
_SPLASH, _FIRE, _WRECK, _HULL = (214, 230, 245), (255, 122, 61), (58, 62, 72), (150, 160, 174)


def _status(sea: Record) -> str:
    return f"shots: {sea['shots']}, ships afloat: {sea['afloat'].sum()}"


def text(sea: Record) -> str:
    return f"{labelled_grid(_SYMBOLS[grid(sea, 'seen')])}\n{_status(sea)}"


def draw(sea: Record, canvas: "Canvas") -> None:
    seen = grid(sea, "seen")
    canvas.board(seen.shape[0], seen.shape[1], _SEA, _LINES)
    for row, column in np.argwhere((seen != Mark.UNKNOWN) & (seen != Mark.HIT)).tolist():
        canvas.tile(row, column, _CLEARED)
    for ship in range(sea["ships"]):
        sunk, length = sea["health"][ship] == 0, int(sea["length"][ship])
        if sunk or sea["end"]:
            rows, columns = (length, 1) if sea["vertical"][ship] else (1, length)
            row, column = int(sea["row"][ship]), int(sea["column"][ship])
            canvas.bar(row, column, rows, columns, _WRECK if sunk else _HULL)
    discs = {Mark.MISS: (_SPLASH, 0.22), Mark.HIT: (_FIRE, 0.56), Mark.SUNK: (_FIRE, 0.3)}
    for mark, (colour, size) in discs.items():
        for row, column in np.argwhere(seen == mark).tolist():
            canvas.disc(row, column, colour, size)
    canvas.caption(_status(sea))
