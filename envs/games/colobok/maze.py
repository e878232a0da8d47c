"""Colobok's state, and how its monsters move.

Cells are numbered with a wall all round the maze, so a step never leaves the array.
"""

import enum
from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array, i64, quotient
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill
from plygym.envs.compiled.rng import Stream, randint
from plygym.envs.core.state import capacity, state_dtype

Maze = Any  # One record of `maze_dtype`, in compiled code.

LONGEST_SIDE = 256
MOST_MONSTERS = 256
UP, RIGHT, DOWN, LEFT, WAIT = range(5)
FAR = 65_535  # The distance of a wall, or of a cell with no way to the treasure.


class Kind(enum.IntEnum):
    VERTICAL = 0  # '#' chases vertically first,
    HORIZONTAL = 1  # '@' horizontally first,
    WALKER = 2  # and '*' walks by the left-turn rule.


def maze_dtype(rows: int, columns: int) -> np.dtype[np.void]:
    cells = capacity((rows + 2) * (columns + 2), smallest=568)  # A little above the default maze.
    return state_dtype(
        *((name, "i4") for name in ("rows", "columns", "width", "steps", "radius")),
        *((name, "i4") for name in ("colobok", "treasure", "count")),
        ("step_reward", "f8"),
        ("generated", "?"),
        ("shows_trail", "?"),
        ("timeout_loses", "?"),
        ("frozen", "?"),  # by a code in `plygym play`
        ("chances", "u1", (2,)),  # in percent, of a chaser's moving, by its kind
        ("wanted", "u1", (3,)),  # of each kind, in a generated maze
        # Each monster is one number, so sorting puts them in reading order: see `monster`.
        ("monsters", "i4", (min(MOST_MONSTERS, cells // 16),)),
        ("walls", "u1", (cells,)),
        ("distance", "u2", (cells,)),  # to the treasure
        ("onward", "i2", (cells,)),  # what to add to a cell for the next on a shortest way there
        ("queue", "u2" if cells <= 65_536 else "i4", (cells,)),
    )


@rule
def monster(cell: int, kind: int, heading: int) -> int:
    return cell << 4 | kind << 2 | heading


@rule
def unpack(packed: int) -> tuple[int, int, int]:
    """A monster's cell, kind and heading."""
    return i64(packed) >> 4, i64(packed) >> 2 & 3, i64(packed) & 3


@rule
def ahead(maze: Maze, cell: int, heading: int) -> int:
    """The next cell in a direction; with `WAIT`, the cell itself."""
    down = i64(heading == DOWN) - i64(heading == UP)  # By sums, as a random heading mispredicts.
    return i64(cell + down * maze.width + i64(heading == RIGHT) - i64(heading == LEFT))


@rule
def has_monster(monsters: Array, cell: int) -> bool:
    for index in range(len(monsters)):  # noqa: SIM110
        if monsters[index] >> 4 == cell:
            return True
    return False


@rule
def measure_from(maze: Maze, origin: int, distance: Array) -> int:
    """Fill `distance` with the steps from `origin`, `onward` with the way back, and `queue`."""
    fill(distance[: (maze.rows + 2) * maze.width], FAR)
    distance[origin], maze.queue[0] = 0, origin
    visited, reached, width = 0, 1, i64(maze.width)
    while visited < reached:
        cell = np.uint64(maze.queue[visited])
        visited += 1
        here, onward = i64(distance[cell]), 0
        for step in (-1, width, 1, -width):  # Backwards, so that of equal ways the first stays.
            near = np.uint64(i64(cell) + step)
            there = i64(distance[near])
            is_new = (there == FAR) & (maze.walls[near] == 0)
            onward = step if there < here else onward
            distance[near] = here + 1 if is_new else there
            maze.queue[np.uint64(reached)] = near
            reached += is_new
        maze.onward[cell] = onward
    return reached


@rule
def _chasing_order(maze: Maze, cell: int, kind: int, colobok: int) -> tuple[int, int, int]:
    """Toward the player on the chaser's own axis, or else the other; then to either side."""
    (row, column), (its_row, its_column) = quotient(cell, maze.width), quotient(colobok, maze.width)
    vertically = DOWN if its_row > row else UP
    horizontally = RIGHT if its_column > column else LEFT
    if its_column == column or (kind == Kind.VERTICAL and its_row != row):
        return vertically, horizontally, horizontally ^ 2
    return horizontally, vertically, vertically ^ 2


@rule
def _is_free(maze: Maze, monsters: Array, cell: int) -> bool:
    return not (maze.walls[cell] or cell == maze.treasure or has_monster(monsters, cell))


@rule
def _next_heading(maze: Maze, monsters: Array, index: int, colobok: int) -> int:
    """A monster turns back only when it must, which is what takes a chaser round an obstacle."""
    cell, kind, heading = unpack(monsters[index])
    back = heading ^ 2
    if kind == Kind.WALKER:
        order, may_turn_back = (heading + 3 & 3, heading, heading + 1 & 3), True
    else:
        order, may_turn_back = _chasing_order(maze, cell, kind, colobok), False
    for turn in order:
        may_turn_back |= turn == back
        near = ahead(maze, cell, turn)
        seizes = near == colobok and kind != Kind.WALKER
        if seizes or (turn != back and _is_free(maze, monsters, near)):
            return turn
    return back if may_turn_back and _is_free(maze, monsters, ahead(maze, cell, back)) else WAIT


@rule
def move_monsters(maze: Maze, monsters: Array, colobok: int, stream: Stream, surely: bool) -> None:
    """Move each in reading order: a chaser by its chance, or `surely` if it has one at all."""
    for index in range(len(monsters)):
        cell, kind, _ = unpack(monsters[index])
        if kind == Kind.WALKER or (0 if surely else randint(stream, 100)) < maze.chances[kind]:
            heading = _next_heading(maze, monsters, index, colobok)
            if heading != WAIT:
                monsters[index] = monster(ahead(maze, cell, heading), kind, heading)
    put_in_order(monsters)


@rule
def put_in_order(monsters: Array) -> None:
    for index in range(1, len(monsters)):
        while index > 0 and monsters[index - 1] > monsters[index]:
            monsters[index - 1], monsters[index] = monsters[index], monsters[index - 1]
            index -= 1
