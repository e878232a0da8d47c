"""A search for forced wins by fours and threes, for the mover and against it."""

from dataclasses import dataclass

import numpy as np

from plygym.baselines.base import BaselineOptions
from plygym.baselines.gomoku.heuristics import HEURISTICS, candidates, cells_with, forced, keep_best
from plygym.baselines.gomoku.priority import look_at
from plygym.baselines.gomoku.shapes import THREATS, Threat, apply
from plygym.baselines.search.base import SearchAgent
from plygym.baselines.search.negamax import (
    INFINITY,
    WIN,
    Workspace,
    keep_allowed,
    searcher,
    workspace,
)
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.planes import fill, mark_equal, total
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.games.gomoku.rules import Board, is_legal, key

_LONGEST_ATTACK = 21


@dataclass(frozen=True)
class ThreatsOptions(BaselineOptions):
    nodes: int = option(1000, "positions to visit in each search", low=1, high=1_000_000)
    depth: int = option(4, "whole moves to look ahead when no win is forced", low=1, high=64)


@rule
def _threats_and_defences(board: Board, out: Array, hints: Array) -> int:
    """The attacker may only threaten. A defender who is not threatened has held."""
    own, other = forced(board)
    if own == 0:
        if board.player != board.attacker:
            return 0
        own, other = Threat.THREE.value, THREATS
    return cells_with(board, own, other, out, hints)


@rule
def _unproven(board: Board) -> int:
    return 0


_prove = searcher(
    HEURISTICS._replace(candidates=_threats_and_defences, evaluate=_unproven), key, is_legal
)
_look_ahead = searcher(HEURISTICS, key, is_legal)


@kernel
def _best_cells(
    root: Array,
    work: Workspace,
    memory: Array,
    slots: Array,
    observations: Array,
    masks: Array,
    limits: tuple[int, int],
    lists: tuple[Array, Array],
    out: Array,
) -> None:
    states, (depth, nodes), (cells, hints) = work.states, limits, lists
    for row, slot in enumerate(slots):
        out[row] = 0
        if not total(masks[row]):
            continue
        look_at(root[0], observations[row])
        states[0] = root[0]
        mark_equal(work.allowed, masks[row], 1)
        choice, worth, _ = _look_ahead(
            work, memory[slot], depth, 4 * nodes, True, -INFINITY, INFINITY
        )
        out[row] = max(0, choice)
        listed = keep_allowed(masks[row], cells, hints, candidates(root[0], cells, hints))
        for index in range(listed):
            hints[index] += INFINITY * (cells[index] == choice)
        listed = keep_best(cells, hints, listed, listed)
        # First the mover attacks. Then the other side does, after each cell, until one holds.
        for index in range(-1, listed if listed > 1 and worth < WIN else -1):
            states[0] = root[0]
            if index >= 0:
                apply(states[0], cells[index])
                states[0].attacker = 1
                fill(work.allowed, 1)
            attack, result, _ = _prove(work, memory[slot], _LONGEST_ATTACK, nodes, True, 0, 1)
            if (result == WIN) == (index < 0):
                out[row] = attack if index < 0 else cells[index]
                break


class Threats(SearchAgent):
    """Looks for forced wins by fours and threes, and avoids moves that allow one."""

    options_type = ThreatsOptions

    def prepare(self, briefing: Briefing) -> None:
        super().prepare(briefing)
        self.work = workspace(self.game, HEURISTICS)
        self.lists = np.zeros(self.actions, np.int16), np.zeros(self.actions, np.int64)

    def think(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        root, limits = self.work.states[:1].copy(), (self.options.depth, self.options.nodes)
        views = self.memory, slots, observations, masks
        _best_cells(root, self.work, *views, limits, self.lists, actions)
