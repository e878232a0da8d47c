"""The best guess for certain, by searching the whole game tree once few layouts remain."""

from typing import Any, NamedTuple

import numpy as np

from plygym.baselines.minesweeper.counter import Counter
from plygym.baselines.minesweeper.frontier import NO_GROUP
from plygym.baselines.minesweeper.notes import UNKNOWN, around, missing
from plygym.envs.compiled.bits import ONE, ZERO, Array, bit, count, has, i64, lowest, without_lowest
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.rng import mix
from plygym.envs.games.minesweeper.rules import NO_CELL

MOST_CELLS = 64  # A layout is one bitboard over the unknown cells.

_MINED = 9  # What a cell shows in a layout that mines it.
_MEMO_SIZE = 1 << 16
_FRAME = np.dtype(
    [
        ("key", "u8"),
        ("untried", "u8"),  # cells that could still tell layouts apart
        ("living", "u8"),
        *((name, "i8") for name in ("first", "size", "best", "choice", "cell", "wins", "shown")),
        ("sorted", "i8"),  # where in the pool its layouts go, sorted by what `cell` shows
        ("hope", "i8"),  # the layouts of the outcomes that are not searched yet
        ("safe", "i4", (MOST_CELLS,)),  # by cell, the layouts that spare it
        ("ends", "i4", (_MINED + 2,)),  # of each outcome's layouts
    ],
    align=True,
)


class Endgame(NamedTuple):
    cells: Array
    neighbours: Array
    clues: Array
    layouts: Array
    shows: Array
    pool: Array
    frames: Array
    memo: Array


def new_endgame(most_layouts: int) -> Endgame:
    return Endgame(
        np.zeros(MOST_CELLS, np.int64),
        np.zeros(MOST_CELLS, np.uint64),
        np.zeros((8 * MOST_CELLS, 2), np.uint64),
        np.zeros(most_layouts, np.uint64),
        np.zeros((most_layouts, MOST_CELLS), np.uint8),
        np.zeros((MOST_CELLS + 2) * most_layouts, np.int32),
        np.zeros(MOST_CELLS + 1, _FRAME),
        np.zeros((_MEMO_SIZE, 2), np.uint64),
    )


@rule
def _cells_near(endgame: Endgame, listed: int, cell: int, width: int) -> Any:
    bits = ZERO
    for near in around(cell, width):
        for index in range(listed):
            bits |= np.uint64(endgame.cells[index] == near) << index
    return bits


@rule
def _list_layouts(endgame: Endgame, counter: Counter, notes: Array, budget: int) -> int:
    """List the unknown cells and all layouts over them; return how many, or 0 past a limit."""
    survey, listed = counter.surveys[0], 0
    for layer in range(counter.results[0].layers + 1):  # Along the frontier, and then the rest.
        group = counter.layers[layer].group if layer < counter.results[0].layers else NO_GROUP
        for cell in range(len(notes)):
            if notes[cell] == UNKNOWN and counter.group_of[cell] == group:
                endgame.cells[listed], listed = cell, listed + 1
    for index in range(listed):
        endgame.neighbours[index] = _cells_near(endgame, listed, endgame.cells[index], survey.width)
    for index, clue in enumerate(counter.clue_cells[: survey.clues]):
        endgame.clues[index, 0] = _cells_near(endgame, listed, clue, survey.width)
        endgame.clues[index, 1] = missing(notes, clue, survey.width)

    found, layout, last = 0, ZERO, 0  # Cells up to `last` are decided: first clear, then mined.
    while budget > 0:
        budget -= 1
        later = ~ONE << last
        fits = 0 <= survey.mines - count(layout) <= listed - 1 - last
        for index in range(survey.clues if fits else 0):
            cells, mines = endgame.clues[index, 0], i64(endgame.clues[index, 1])
            fits &= 0 <= mines - count(cells & layout) <= count(cells & later)
        if fits and last < listed - 1:
            last += 1
            continue
        if fits:
            if found == len(endgame.layouts):
                return 0
            endgame.layouts[found], found = layout, found + 1
        while has(layout, last):
            layout, last = layout ^ bit(last), last - 1
            if last < 0:
                return found
        layout |= bit(last)
    return 0


@rule
def _enter(endgame: Endgame, frame: Any, living: Any) -> None:
    """Find the cells whose number could tell the frame's layouts apart. A safe one is enough."""
    layouts = endgame.pool[frame.first : frame.first + frame.size]
    frame.living = frame.untried = ZERO
    frame.best, frame.choice, frame.cell = 1, NO_CELL, NO_CELL
    while living:
        cell, living = lowest(living), without_lowest(living)
        numbers = mined = 0
        for layout in layouts:
            shown = endgame.shows[np.uint32(layout), cell]
            numbers, mined = numbers | 1 << shown, mined + (shown == _MINED)
        frame.safe[cell] = frame.size - mined
        if count(np.uint64(numbers & ~(1 << _MINED))) > 1:
            if not mined:
                frame.living, frame.untried = frame.living | living, bit(cell)
                return
            frame.living |= bit(cell)
    frame.untried = frame.living


@rule
def _try_next_cell(endgame: Endgame, frame: Any) -> bool:
    """Sort the layouts by what the safest untried cell shows, if it could beat the best."""
    cell, untried = NO_CELL, frame.untried
    while untried:
        if cell == NO_CELL or frame.safe[lowest(untried)] > frame.safe[cell]:
            cell = lowest(untried)
        untried = without_lowest(untried)
    if cell == NO_CELL or frame.safe[cell] <= frame.best:
        return False
    frame.untried ^= bit(cell)
    frame.cell, frame.wins, frame.shown, frame.hope = cell, 0, 0, frame.safe[cell]
    layouts = endgame.pool[frame.first : frame.first + frame.size]
    frame.ends[:] = 0
    for layout in layouts:
        frame.ends[endgame.shows[layout, cell] + 1] += 1
    frame.ends[0] = frame.sorted
    for shown in range(_MINED + 1):
        frame.ends[shown + 1] += frame.ends[shown]
    for layout in layouts:
        shown = endgame.shows[layout, cell]
        endgame.pool[frame.ends[shown]] = layout
        frame.ends[shown] += 1
    return True


@rule
def _search(endgame: Endgame, found: int, cells: int, budget: int) -> int:
    """The cell that wins in the most layouts. `NO_CELL` if none tells any, or past `budget`."""
    frames, pool, memo = endgame.frames, endgame.pool, endgame.memo
    size = 64
    while size < min(_MEMO_SIZE, 32 * found):
        size *= 2
    memo[:size] = 0
    for layout in range(found):
        pool[layout] = layout
        for cell in range(cells):
            number = count(endgame.layouts[layout] & endgame.neighbours[cell])
            endgame.shows[layout, cell] = _MINED if has(endgame.layouts[layout], cell) else number
    frames[0].first, frames[0].size, frames[0].sorted, depth = 0, found, found, 0
    _enter(endgame, frames[0], ~ZERO >> 64 - cells)
    while budget > 0:
        frame = frames[depth]
        if frame.cell != NO_CELL and frame.hope > 0 and frame.wins + frame.hope > frame.best:
            first = frame.ends[frame.shown - 1] if frame.shown else frame.sorted
            layouts = frame.ends[frame.shown] - first
            frame.shown, frame.hope = frame.shown + 1, frame.hope - layouts
            key = ZERO
            for layout in pool[first : first + layouts]:
                key += mix(np.uint64(layout + 1))
            game_spec = memo[i64(key) & size - 1]
            if layouts < 2 or game_spec[0] == key:
                frame.wins += layouts if layouts < 2 else i64(game_spec[1])
            else:
                depth += 1
                child = frames[depth]
                child.key, child.first, child.size = key, first, layouts
                child.sorted = frame.sorted + frame.size
                _enter(endgame, child, frame.living & ~bit(frame.cell))
                budget -= layouts
            continue
        if frame.cell != NO_CELL and frame.hope == 0 and frame.wins > frame.best:
            frame.best, frame.choice = frame.wins, frame.cell
        if not _try_next_cell(endgame, frame):
            if depth == 0:
                return i64(frame.choice)
            game_spec = memo[i64(frame.key) & size - 1]
            game_spec[0], game_spec[1] = frame.key, frame.best
            depth -= 1
            frames[depth].wins += frame.best
    return NO_CELL


@kernel
def best_ending(endgame: Endgame, counter: Counter, notes: Array, budget: int) -> int:
    """The best cell to open by the last count's notes, or `NO_CELL` if the search cannot say."""
    cells = counter.surveys[0].unknown
    if cells > MOST_CELLS or counter.results[0].log_layouts > np.log(len(endgame.layouts)):
        return NO_CELL
    found = _list_layouts(endgame, counter, notes, budget)
    best = _search(endgame, found, cells, budget) if found else NO_CELL
    return NO_CELL if best == NO_CELL else i64(endgame.cells[best])
