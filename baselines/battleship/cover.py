"""The cells that find a ship of two in the fewest shots, should all shots but the last miss.

Its positions are the edges of a bipartite graph of the unknown cells. A cell lies in a smallest
cover of those edges exactly if every largest matching uses it (König's theorem).
"""

from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import rule

_NONE = -1


@rule
def _neighbour(unknown: Array, cell: int, way: int) -> int:
    rows, columns = unknown.shape
    row = cell // columns + (way == 0) - (way == 1)
    column = cell % columns + (way == 2) - (way == 3)
    is_open = 0 <= row < rows and 0 <= column < columns and unknown[row, column]
    return row * columns + column if is_open else _NONE


@rule
def _explore(unknown: Array, notes: Array, root: int) -> None:
    """Follow alternating paths from an unmatched cell, and match it if one leads to another."""
    mate, parent, queue, spare = notes[0], notes[1], notes[2], notes[3]
    queue[0], spare[root], head, tail = root, 1, 0, 1
    while head < tail:
        cell, head = queue[head], head + 1
        for way in range(4):
            other = _neighbour(unknown, cell, way)
            if other == _NONE or parent[other] != _NONE:
                continue
            parent[other] = cell
            if mate[other] != _NONE:
                queue[tail], spare[mate[other]], tail = mate[other], 1, tail + 1
                continue
            while other != _NONE:
                cell = parent[other]
                before = mate[cell]
                mate[cell], mate[other], other = other, cell, before
            return


@rule
def mark_spare_cells(unknown: Array, notes: Array) -> None:
    """Flag the cells in no smallest cover, in the last row of the int64 (4, cells) `notes`."""
    mate, parent, spare = notes[0], notes[1], notes[3]
    mate[:] = _NONE
    for _ in range(2):  # The second pass finds no more pairs, only the spare cells.
        spare[:] = 0
        for cell in range(len(mate)):
            if unknown.flat[cell] and mate[cell] == _NONE:
                parent[:] = _NONE
                _explore(unknown, notes, cell)
