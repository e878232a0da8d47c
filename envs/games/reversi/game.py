"""Reversi's notation and drawing."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from plygym.envs.compiled.bits import Array, bits_of, grid_of
from plygym.envs.compiled.jit import kernel
from plygym.envs.core.game import Game, Layout, Record
from plygym.envs.core.notation import cell_names, parse_cell, read_stones
from plygym.envs.errors import InputError
from plygym.envs.games.reversi.rules import DTYPE, PASS, RULES, begin_turn
from plygym.envs.rendering.text import labelled_grid, status

if TYPE_CHECKING:
    from plygym.envs.rendering.canvas import Canvas


@kernel
def _begin_turn(states: Array) -> None:
    begin_turn(states[0])


def _symbols(record: Record, empty: str) -> Array:
    return np.select([grid_of(discs) for discs in record["discs"]], ["X", "O"], empty)


def _moves(record: Record) -> list[str]:
    return cell_names(grid_of(record["moves"]), 8) or ["pass"]


def _status(record: Record, names: tuple[str, str]) -> str:
    black, white = (int(discs).bit_count() for discs in record["discs"])
    return f"{names[0]} {black}, {names[1]} {white}: {status(record, names)}"


class Reversi(Game):
    rules = RULES
    turns_freely = True
    move_keys: ClassVar = {"pass": "p"}
    dwindling_planes = (2,)  # The empty cells.

    def layout(self) -> Layout:
        return Layout(DTYPE, 8, 8, (1, 1, 1), PASS + 1)

    def position(self, record: Record) -> str:
        return f"{''.join(_symbols(record, '-').flat)} {'XO'[record['player']]}"

    def read_position(self, text: str, states: Array) -> None:
        black, white, player = read_stones(text, 8, 8)
        if player is None:
            raise InputError("the position must be 64 cells and then X or O to move")
        states["discs"][0], states["player"] = (bits_of(black), bits_of(white)), player
        _begin_turn(states)

    def legal_moves(self, states: Array, mask: Array) -> list[str]:
        return _moves(states[0])

    def parse_move(self, states: Array, text: str) -> list[int]:
        action = PASS if text.lower() == "pass" else parse_cell(text, 8, 8)
        moves = int(states["moves"][0])
        if not (moves == 0 if action == PASS else moves >> action & 1):
            raise InputError(f"{text} is not legal; choose from: {', '.join(_moves(states[0]))}")
        return [action]

    def text(self, record: Record) -> str:
        return f"{labelled_grid(_symbols(record, '.'))}\n{_status(record, ('X', 'O'))}"

    def draw(self, record: Record, canvas: "Canvas") -> None:
        canvas.board(8, 8, (34, 126, 84), (20, 88, 58))
        for player, discs in enumerate(record["discs"]):
            for row, column in np.argwhere(grid_of(discs)).tolist():
                canvas.piece(row, column, light=player == 1)
        for row, column in np.argwhere(grid_of(0 if record["end"] else record["moves"])).tolist():
            canvas.disc(row, column, (20, 88, 58), 0.2)
        canvas.caption(_status(record, ("Black", "White")))
