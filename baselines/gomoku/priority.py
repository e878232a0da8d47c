"""Cell priorities, the method of the 2006 school project led by I. S. Neretin."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from plygym.baselines.base import BaselineOptions
from plygym.baselines.gomoku.heuristics import HEURISTICS, centrality, keep_best
from plygym.baselines.gomoku.shapes import apply, prepare, shape_at
from plygym.baselines.gomoku.tables import TABLES, load_table
from plygym.baselines.search.base import SearchAgent, clear
from plygym.baselines.search.negamax import blank_state, keep_allowed
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.planes import flat_planes
from plygym.envs.compiled.rng import Stream, uniform
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.core.state import End
from plygym.envs.games.gomoku.rules import Board, actions, restore

_IMAGINED_MOVES = 6
_IMAGINED_WEIGHT = 0.5


@dataclass(frozen=True)
class PriorityOptions(BaselineOptions):
    table: Any = option("attack2", f"{', '.join(TABLES)}, or a TOML file")


@rule
def look_at(board: Board, observation: Array) -> None:
    clear(board)
    restore(board, flat_planes(observation))
    prepare(board)


@rule
def _priority(board: Board, table: Array, cell: int) -> float:
    """The sum, over the four lines through a cell, of what the mover makes and what it denies."""
    priority = 0.0
    for side in range(2):
        player = board.player ^ side
        for direction in range(4 if board.shapes[player, cell] else 0):
            priority += table[side, shape_at(board, player, cell, direction)]
    return priority


@rule
def rank(
    board: Board,
    table: Array,
    most: int,
    stream: Stream,
    cells: Array,
    priorities: Array,
    listed: int,
) -> int:
    """Keep the best `most` of the listed cells. Ties break at random, but first to the centre."""
    for index in range(listed):
        priority = _priority(board, table, cells[index]) + 1e-4 * uniform(stream)
        priorities[index] = priority + (0 if board.stones else centrality(board, cells[index]))
    return keep_best(cells, priorities, listed, most)


@rule
def _imagine(board: Board, table: Array, stream: Stream, cells: Array, priorities: Array) -> float:
    """What the mover's cells are worth after the other side's likeliest reply, less the other's."""
    if board.end == End.NOT_YET:
        rank(board, table, 1, stream, cells, priorities, actions(board, cells))
        apply(board, cells[0])
    if board.end != End.NOT_YET:
        return float(board.score[0] - 0.5) * 1e15
    return float(board.promise[0] - board.promise[1])


@kernel
def _best_cells(
    states: Array,
    memory: Array,
    slots: Array,
    observations: Array,
    masks: Array,
    table: Array,
    imagined: int,
    cells: Array,
    priorities: Array,
    out: Array,
) -> None:
    for row, slot in enumerate(slots):
        look_at(states[0], observations[row])
        listed = keep_allowed(masks[row], cells[0], priorities[0], actions(states[0], cells[0]))
        listed = rank(states[0], table, imagined, memory[slot], cells[0], priorities[0], listed)
        best = 0
        for index in range(listed if imagined > 1 else 0):
            states[1] = states[0]
            apply(states[1], cells[0, index])
            later = _imagine(states[1], table, memory[slot], cells[1], priorities[1])
            priorities[0, index] += _IMAGINED_WEIGHT * later
            best = index if priorities[0, index] > priorities[0, best] else best
        out[row] = cells[0, best]


class Priority(SearchAgent):
    """Scores each empty cell by the shapes through it, from a table, and takes the best."""

    options_type = PriorityOptions
    imagined_moves: ClassVar[int] = 1

    def prepare(self, briefing: Briefing) -> None:
        super().prepare(briefing)
        self.table = load_table(self.options.table)
        self.states = np.repeat(blank_state(self.game, HEURISTICS), 2)
        self.lists = np.zeros((2, self.actions), np.int16), np.zeros((2, self.actions))

    def think(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        views = self.memory, slots, observations, masks
        _best_cells(self.states, *views, self.table, self.imagined_moves, *self.lists, actions)


class Imaginary(Priority):
    """`priority` that also scores the position after the other side's likeliest reply."""

    imagined_moves = _IMAGINED_MOVES
