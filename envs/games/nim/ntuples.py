"""The groups of cells that TD's tables look at."""

from plygym.envs.core.ntuples import MOST_ENTRIES, Design, Shape, box


def design(planes: int, rows: int, columns: int) -> Design:
    """Nothing less than all the heaps tells a position's value, so a table takes all that fit."""
    together = max(1, sum((columns + 1) ** n <= MOST_ENTRIES for n in range(1, rows + 1)))
    places = [(columns + 1) ** heap for heap in range(together) for _ in range(columns)]
    firsts = range(rows - together + 1)
    return Design(
        [Shape(box(top, 0, together, columns), (1,), places) for top in firsts],
        cropping_options=("heaps",),
    )
