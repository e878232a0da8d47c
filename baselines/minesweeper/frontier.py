"""The unknown cells next to numbers, in groups, and an order in which to count over them.

Cells that touch the same clues form a group: only the number of mines in it matters. Groups that
are linked through clues form a region. A clue is open from its first group in the order to its
last, and the count's cost grows with the clues that are open at once.
"""

from typing import Any

import numpy as np

from plygym.baselines.minesweeper.notes import UNKNOWN, Survey, around, missing
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import rule

NO_GROUP = -1

GROUP = np.dtype(
    [
        ("risk", "f8"),
        *((name, "i4") for name in ("size", "split_by", "part", "links", "placed")),
        ("clues", "i4", (8,)),
    ],
    align=True,
)
CLUE = np.dtype(
    [
        *((name, "i4") for name in ("missing", "room", "links", "left", "seat", "touched")),
        ("groups", "i4", (8,)),
    ],
    align=True,
)


@rule
def form_groups(
    notes: Array, survey: Survey, cells: Array, group_of: Array, groups: Array, clues: Array
) -> int:
    """Split the cells clue by clue; return the number of groups, or -1 if a clue is impossible.

    `cells` lists the clues. `group_of` must hold `NO_GROUP` for their unknown neighbours.
    """
    made = 0
    for index in range(survey.clues):
        clue, fresh = clues[index], NO_GROUP
        clue.missing = missing(notes, cells[index], survey.width)
        clue.room = clue.links = 0
        for near in around(cells[index], survey.width):
            if notes[near] == UNKNOWN:
                old = group_of[near]
                new = fresh if old == NO_GROUP else groups[old].part
                if new == NO_GROUP or (old != NO_GROUP and groups[old].split_by != index):
                    new, made = made, made + 1
                    group = groups[new]
                    group.size, group.links, group.split_by, group.placed = 0, 0, -1, False
                    if old == NO_GROUP:
                        fresh = new
                    else:
                        groups[old].split_by, groups[old].part = index, new
                        for link in range(groups[old].links):
                            group.clues[link] = groups[old].clues[link]
                        group.links = groups[old].links
                    group.clues[group.links] = index
                    group.links += 1
                if old != NO_GROUP:
                    groups[old].size -= 1
                groups[new].size += 1
                group_of[near] = new
                clue.room += 1
        if not 0 <= clue.missing <= clue.room:
            return -1
    for index in range(made):
        for link in range(groups[index].links if groups[index].size else 0):
            clue = clues[groups[index].clues[link]]
            clue.groups[clue.links] = index
            clue.links += 1
    for index in range(survey.clues):
        clues[index].left, clues[index].seat = clues[index].links, -1
    return made


@rule
def next_group(seats: Array, taken: int, groups: Array, clues: Array) -> int:
    """The next group of the open clue that is nearest to closing; of those, the latest touched."""
    best: Any = clues[seats[0]]
    for seat in range(1, taken):
        clue = clues[seats[seat]]
        if (clue.left, -clue.touched) < (best.left, -best.touched):
            best = clue
    return unplaced(best, groups)


@rule
def unplaced(clue: Any, groups: Array) -> int:
    for link in range(clue.links):
        if not groups[clue.groups[link]].placed:
            return int(np.int64(clue.groups[link]))
    return NO_GROUP
