"""Tables of a sea's berths as sets of bits, so that a layout is sampled in a few word operations.

A berth is `vertical * cells + bow`. A set of berths is a row of words for each length of ship.
"""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from plygym.envs.compiled.bits import Array, bit, has, unsigned, wide
from plygym.envs.compiled.jit import rule, state_kernel
from plygym.envs.core.errors import InputError
from plygym.envs.games.battleship.placement import (
    CENTRE,
    ONE_DIRECTION,
    SIDE,
    SIDES,
    TWO_DIRECTIONS,
    UNIFORM,
    berths_in,
    constraint,
    fence,
    on_rim,
)
from plygym.envs.games.battleship.priors import Habit
from plygym.envs.games.battleship.sea import LONGEST_SIDE, Hull, Sea, hull_at, overlap, with_halo
from plygym.envs.registry import CATALOGUE

MOST_CELLS, MOST_SHIPS, MOST_KINDS = 1024, 32, 12

_MOST_BLOCKED = 3 * LONGEST_SIDE
_SIDES_THAT_DIFFER = {SIDE: SIDES, ONE_DIRECTION: 2, TWO_DIRECTIONS: 2}


class Chart(NamedTuple):
    """The last two axes of each set are (kinds, words)."""

    lengths: Array
    ships: Array
    """(kinds, 2): the first ship of each kind, and how many there are."""
    berths: Array
    rim: Array
    covers: Array
    """By cell: the berths over it."""
    brushes: Array
    """By cell: the berths that leave it empty by the no-touch rule."""
    clashes: Array
    """By kind and berth: the berths that a ship there denies to the others."""
    halos: Array
    """(kinds, berths, half as many words): the cells that a ship there blocks."""


class Prior(NamedTuple):
    """A row for each habit and side. The last is the uniform prior, to fall back on."""

    styles: Array
    leanings: Array
    """(rows, kinds, 2, cells): a berth's weight, by being on the rim and the cells it blocks."""
    leans: Array
    """(rows, kinds): whether those weights differ."""
    weights: Array
    order: Array
    """(rows, ships, 2): the ships in the order of placing, and their kinds."""
    allowed: Array
    """(rows, ships, growths, words): the berths of each in turn, as its fence grows."""


@rule
def include(berths: Array, berth: int, condition: bool) -> None:
    if condition:
        berths[berth >> 6] |= bit(berth & 63)


@rule
def holds(berths: Array, berth: int) -> bool:
    return has(berths[unsigned(berth >> 6)], berth & 63)


@rule
def _hull(sea: Sea, length: int, berth: int) -> Hull:
    vertical, bow = divmod(berth, wide(sea.rows) * sea.columns)
    return hull_at(length, bow // sea.columns, bow % sea.columns, vertical == 1)


@state_kernel
def _survey(states: Array, chart: Chart) -> None:
    sea, cells = states[0], len(chart.covers)
    for kind, length in enumerate(chart.lengths):
        for berth in range(cells if length == 1 else 2 * cells):
            hull = _hull(sea, length, berth)
            if hull[2] > sea.rows or hull[3] > sea.columns:
                continue
            halo = with_halo(sea, hull)
            include(chart.berths[kind], berth, True)
            include(chart.rim[kind], berth, on_rim(sea, hull))
            for cell in range(cells):
                spot = _hull(sea, 1, cell)
                over, near = overlap(hull, spot), overlap(halo, spot)
                include(chart.covers[cell, kind], berth, over > 0)
                include(chart.brushes[cell, kind], berth, near > over)
                include(chart.halos[kind, berth], cell, near > 0)
            for other_kind, other_length in enumerate(chart.lengths):
                for other in range(2 * cells):
                    theirs = _hull(sea, other_length, other)
                    include(
                        chart.clashes[kind, berth, other_kind], other, overlap(halo, theirs) > 0
                    )


@state_kernel
def _fences(states: Array, style: int, side: int, order: Array, allowed: Array) -> None:
    sea = states[0]
    for placed in range(sea.ships):
        ship, within, direction = constraint(sea, style, side, placed)
        order[placed, 0], order[placed, 1] = ship, sea.kind[ship]
        length = wide(sea.length[ship])
        for growth in range(allowed.shape[1]):
            fence(sea, within, side, growth)
            for vertical in range(1 if length == 1 else 2):
                is_across = direction == 1 - vertical and length > 1
                for row in range(0 if is_across else sea.rows):
                    starts = berths_in(sea, length, row, vertical == 1)
                    for column in range(sea.columns):
                        berth = (vertical * sea.rows + row) * sea.columns + column
                        include(allowed[placed, growth], berth, has(starts, column))


@lru_cache(maxsize=4)
def chart_of(
    rows: int, columns: int, fleet: tuple[int, ...], touching: bool
) -> tuple[Chart, Array]:
    """The chart of a sea, and its blank state."""
    cells, counts = rows * columns, Counter(fleet)
    if cells > MOST_CELLS or len(fleet) > MOST_SHIPS or len(counts) > MOST_KINDS:
        raise InputError(
            f"sampling layouts takes at most {MOST_CELLS:,} cells and {MOST_SHIPS} ships of "
            f"{MOST_KINDS} lengths; use density for more"
        )
    options = {"rows": rows, "columns": columns, "fleet": fleet, "touching": touching}
    blank = CATALOGUE["battleship"].build({**options, "placement": str}).blank
    sizes = np.array(list(counts.values()))
    words = 4 if cells <= 128 else 8 if cells <= 256 else MOST_CELLS // 32
    sets = len(counts), words
    chart = Chart(
        lengths=np.array(list(counts)),
        ships=np.column_stack([sizes.cumsum() - sizes, sizes]),
        berths=np.zeros(sets, np.uint64),
        rim=np.zeros(sets, np.uint64),
        covers=np.zeros((cells, *sets), np.uint64),
        brushes=np.zeros((cells, *sets), np.uint64),
        clashes=np.zeros((len(counts), 2 * cells, *sets), np.uint64),
        halos=np.zeros((len(counts), 2 * cells, words // 2), np.uint64),
    )
    _survey(blank, chart)
    return chart, blank


def _leanings(habit: Habit, length: int) -> Array:
    rim, snug, singles = habit.leanings
    rim, snug = (rim, snug) if length > 1 else (singles, 1.0)
    return np.outer([1.0, rim], snug ** -np.arange(_MOST_BLOCKED + 1.0))


def prior_of(chart: Chart, blank: Array, chances: dict[Habit, float]) -> Prior:
    rows = [
        (habit, side, chance / sides)
        for habit, chance in [*chances.items(), (Habit(UNIFORM), 0.0)]
        for sides in [_SIDES_THAT_DIFFER.get(habit.style, 1)]
        for side in range(sides)
    ]
    habits, sides, weights = zip(*rows, strict=True)
    grows = any(habit.style in (SIDE, CENTRE) for habit in habits)
    growths = int(max(blank["rows"][0], blank["columns"][0])) if grows else 1
    ships = int(blank["ships"][0])
    leanings = np.array(
        [[_leanings(habit, length) for length in chart.lengths] for habit in habits]
    )
    prior = Prior(
        np.array([habit.style for habit in habits]),
        leanings,
        (leanings != 1).any(axis=(2, 3)),
        np.array(weights),
        np.zeros((len(rows), ships, 2), np.int64),
        np.zeros((len(rows), ships, growths, chart.berths.shape[1]), np.uint64),
    )
    for row, side in enumerate(sides):
        _fences(blank.copy(), habits[row].style, side, prior.order[row], prior.allowed[row])
    return prior
