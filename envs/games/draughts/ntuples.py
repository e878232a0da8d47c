"""The groups of cells that TD's tables look at."""

from itertools import combinations, product

from plygym.envs.core.ntuples import Design, Shape, box


def design(planes: int, rows: int, columns: int) -> Design:
    """The men go one way on the dark cells, so the board has no symmetry."""

    def blocks(side: int, step: int, digits: tuple[int, ...]) -> list[Shape]:
        corners = product(range(0, 9 - side, step), repeat=2)
        groups = (
            [cell for cell in box(at[0], at[1], side, side) if sum(cell) % 2] for at in corners
        )
        return [Shape(cells, digits) for cells in groups if cells]

    board = blocks(8, 1, ())[0].cells
    counts = [
        Shape(
            board,
            tuple(13 ** counted.index(each) if each in counted else 0 for each in range(4)),
            [1] * 32,
            12 * sum(13**place for place in range(size)),  # No side has more than 12 pieces.
        )
        for size in (1, 2, 4)
        for counted in combinations(range(4), size)
    ]
    men, own_kings, other_kings = (1, 0, 2, 0), (0, 1, 2, 2), (2, 2, 0, 1)
    shapes = [*counts, *blocks(3, 1, (1, 2, 3, 4)), *blocks(4, 1, men)]
    return Design([*shapes, *blocks(4, 2, own_kings), *blocks(4, 2, other_kings)], 2, 24)
