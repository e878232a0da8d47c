"""The groups of cells that TD's tables look at."""

from plygym.envs.core.ntuples import MOST_ENTRIES, Design, Shape, box


def design(planes: int, rows: int, columns: int) -> Design:
    if 3 ** (rows * columns) <= MOST_ENTRIES:
        return Design([Shape(box(0, 0, rows, columns), turns=True)])
    length, diagonal = min(8, max(rows, columns)), min(8, rows, columns)
    groups = box(0, 0, 1, length), [(step, step) for step in range(diagonal)], box(0, 0, 3, 3)
    return Design([Shape(cells, turns=True, slides=True) for cells in groups])
