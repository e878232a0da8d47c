"""Colobok's three players."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plygym.baselines.base import Baseline, BaselineOptions
from plygym.baselines.colobok.survey import blank_maze, survey
from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.interrupts import check_stop_after
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.rng import best_legal, random_bits
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.games.colobok.maze import (
    WAIT,
    Maze,
    ahead,
    has_monster,
    measure_from,
    move_monsters,
)

_WARY_STEPS = 3
_CAUGHT = -1e6
_BEAM = 10
_TURNS_A_CHECK = 50_000  # Of one monster.


@kernel
def _steps(
    mazes: Array,
    memory: Array,
    slots: Array,
    views: Array,
    masks: Array,
    wary: bool,
    room: Any,
    out: Array,
) -> None:
    maze, (distance, worth) = mazes[0], room
    for row, slot in enumerate(slots):
        survey(maze, views[row])
        for action in range(WAIT + 1):
            cell = ahead(maze, maze.colobok, action)
            worth[action] = -float(maze.distance[cell])
            if wary and masks[row, action] and cell != maze.treasure and _has_near(maze, cell):
                measure_from(maze, cell, distance)
                nearest = _WARY_STEPS
                for packed in maze.monsters[: maze.count]:
                    nearest = min(nearest, i64(distance[packed >> 4]))
                worth[action] += _CAUGHT * (_WARY_STEPS - nearest)
        out[row] = best_legal(memory[slot], worth, masks[row])


@rule
def _has_near(maze: Maze, cell: int, reach: int = _WARY_STEPS) -> bool:
    """Whether a monster is within `reach` as the crow steps, walls aside."""
    row, column = divmod(cell, maze.width)
    for packed in maze.monsters[: maze.count]:
        its_row, its_column = divmod(packed >> 4, maze.width)
        if abs(its_row - row) + abs(its_column - column) <= reach:
            return True
    return False


class ShortestPath(Baseline):
    """Walks straight to the treasure, whatever the monsters do."""

    is_wary = False

    def prepare(self, briefing: Briefing) -> None:
        self.mazes = blank_maze(*self.shape[1:])
        self.room: Any = self.mazes["distance"][0].copy(), np.zeros(WAIT + 1)

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        _steps(
            self.mazes, self.memory, slots, observations, masks, self.is_wary, self.room, actions
        )


class Cautious(ShortestPath):
    """Keeps three steps from every monster if it can, and then heads for the treasure."""

    is_wary = True


@rule
def _advance(
    maze: Maze, paths: Array, listed: int, source: Array, cell: int, dice: Any, surely: bool
) -> int:
    """Add to `paths` a path's step to `cell`, if it lives through it and none is there yet.

    A path is a row: the player's cell, then the monsters.
    """
    for index in range(listed):
        if paths[index, 0] == cell:
            return listed
    monsters = paths[listed, 1 : 1 + maze.count]
    for index in range(maze.count):
        monsters[index] = source[1 + index]
    if has_monster(monsters, cell):
        return listed
    if cell != maze.treasure:
        luck = dice.rng  # Every path meets the same luck in one turn.
        move_monsters(maze, monsters, cell, dice, surely)
        dice.rng = luck
    paths[listed, 0] = cell
    return listed + (not has_monster(monsters, cell))


@rule
def _future(maze: Maze, paths: Array, action: int, depth: int, dice: Any, surely: bool) -> float:
    """The worth of the best path that begins with `action`, in one future of the monsters' luck."""
    now, then = paths[0], paths[1]
    now[0, 0], listed = maze.colobok, 1
    for index in range(maze.count):
        now[0, 1 + index] = maze.monsters[index]
    for turn in range(depth):
        grown = 0
        dice.rng = random_bits(dice)
        for index in range(min(listed, _BEAM)):
            for step in range(action, action + 1) if turn == 0 else range(WAIT + 1):
                cell = ahead(maze, now[index, 0], step)
                if not maze.walls[cell]:
                    grown = _advance(maze, then, grown, now[index], cell, dice, surely)
        if grown == 0:
            return -40.0 * (depth - turn) - float(maze.distance[maze.colobok]) - depth
        now, then, listed = then, now, grown
        for index in range(1, listed):  # The nearest to the treasure first.
            while index > 0 and maze.distance[now[index, 0]] < maze.distance[now[index - 1, 0]]:
                for place in range(1 + maze.count):
                    now[index, place], now[index - 1, place] = (
                        now[index - 1, place],
                        now[index, place],
                    )
                index -= 1
        if now[0, 0] == maze.treasure:
            return float(depth - 1 - turn)
    return -float(maze.distance[now[0, 0]])


@kernel
def _plans(
    mazes: Array,
    memory: Array,
    slots: Array,
    views: Array,
    masks: Array,
    limits: tuple[int, int],
    room: Any,
    out: Array,
) -> None:
    maze, (depth, futures), (paths, worth) = mazes[0], limits, room
    unchecked = 0
    for row, slot in enumerate(slots):
        survey(maze, views[row])
        is_alone = not _has_near(maze, maze.colobok, depth)
        luck = random_bits(memory[slot])
        for action in range(WAIT + 1):
            # Of equal plans it takes the one that gains ground now, or it could put off for ever.
            worth[action] = -0.01 * maze.distance[ahead(maze, maze.colobok, action)]
            maze.rng = luck
            for future in range(0 if is_alone or not masks[row, action] else futures):
                worth[action] += _future(maze, paths, action, depth, maze, future == 0) / futures
                unchecked = check_stop_after(_TURNS_A_CHECK, unchecked + depth * maze.count)
        out[row] = best_legal(memory[slot], worth, masks[row])


@dataclass(frozen=True)
class PlannerOptions(BaselineOptions):
    depth: int = option(14, "turns to look ahead", low=1, high=200)
    futures: int = option(
        3, "draws of the monsters' luck; in the first, every chaser moves", low=1, high=100
    )


class Planner(ShortestPath):
    """Searches ahead over its own moves and the monsters', in a few futures."""

    options_type = PlannerOptions

    def prepare(self, briefing: Briefing) -> None:
        super().prepare(briefing)
        paths = np.zeros((2, (WAIT + 1) * _BEAM + 1, 1 + self.mazes["monsters"].shape[1]), np.int32)
        self.room = paths, np.zeros(WAIT + 1)

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        limits = self.options.depth, self.options.futures
        _plans(self.mazes, self.memory, slots, observations, masks, limits, self.room, actions)
