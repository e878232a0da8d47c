"""The groups of cells that TD's tables look at."""

from plygym.envs.core.ntuples import Design, Shape, box


def design(planes: int, rows: int, columns: int) -> Design:
    groups = [
        *(box(row, 0, 1, 8) for row in (1, 2, 3)),
        *([(step, step + shift) for step in range(8 - shift)] for shift in range(5)),
        [*box(0, 0, 1, 8), (1, 1), (1, 6)],
        box(0, 0, 3, 3),
        box(0, 0, 2, 5),
        box(1, 1, 3, 3),
        box(1, 2, 2, 4),
    ]
    return Design([Shape(cells, turns=True) for cells in groups], stages=6, most_pieces=64)
