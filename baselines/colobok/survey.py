"""From an observation back to a maze."""

import numpy as np

from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill
from plygym.envs.games.colobok.maze import Maze, ahead, maze_dtype, measure_from, monster
from plygym.envs.games.colobok.rules import Plane

NOWHERE = 0  # A corner of the outer wall.


def blank_maze(rows: int, columns: int) -> Array:
    mazes = np.zeros(1, maze_dtype(rows, columns))
    mazes["rows"], mazes["columns"], mazes["width"], mazes["walls"] = rows, columns, columns + 2, 1
    return mazes


@rule
def _end_of_trail(maze: Maze, observation: Array) -> int:
    """Where the trail from the player leaves a window."""
    before, cell = NOWHERE, i64(maze.colobok)
    for _ in range(observation[0].size):
        onward = cell
        for heading in range(4):
            near = ahead(maze, cell, heading)
            if near != before and not maze.walls[near]:
                row, column = divmod(near, maze.width)
                onward = near if observation[Plane.TRAIL.value, row - 1, column - 1] else onward
        if onward == cell:
            break
        before, cell = cell, onward
    return NOWHERE if cell == maze.colobok else cell


@rule
def survey(maze: Maze, observation: Array) -> None:
    """Rebuild what is in view. The treasure's place is taken by the trail's end, if it is not."""
    maze.count, maze.treasure, maze.colobok = 0, NOWHERE, maze.width + 1
    for kind in range(2):
        maze.chances[kind] = observation[Plane.CHANCES.value + kind, 0, 0]
    for row in range(maze.rows):
        for column in range(maze.columns):
            cell, shown = (row + 1) * maze.width + column + 1, observation[:, row, column]
            maze.walls[cell] = shown[Plane.WALL.value] != 0
            maze.colobok = cell if shown[Plane.COLOBOK.value] else maze.colobok
            maze.treasure = cell if shown[Plane.TREASURE.value] else maze.treasure
            for kind in range(3):
                if shown[Plane.KINDS.value + kind] and maze.count < len(maze.monsters):
                    heading = i64(shown[Plane.HEADINGS.value : Plane.CHANCES.value].argmax())
                    maze.monsters[maze.count] = monster(cell, kind, heading)
                    maze.count += 1
    trail_end = _end_of_trail(maze, observation)
    maze.treasure = trail_end if trail_end != NOWHERE else maze.treasure
    if maze.treasure == NOWHERE:
        fill(maze.distance, 1)
    else:
        measure_from(maze, maze.treasure, maze.distance)
