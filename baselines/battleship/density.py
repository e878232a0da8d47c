"""Fire where the most positions of the ships afloat overlap."""

from collections import Counter

import numpy as np

from plygym.baselines.base import Baseline
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.planes import flat_planes, total
from plygym.envs.compiled.rng import best_legal
from plygym.envs.core.agent import Briefing
from plygym.envs.games.battleship.sea import MARKS, Mark

# Where ships touch, hits may belong to several ships. A position that explains one hit more
# outweighs any likely number of positions that do not.
_WORTH_OF_A_HIT = 64.0


@rule
def _line(board: Array, index: int) -> tuple[int, int, int]:
    """The first cell, the stride and the length of a row or, past the rows, of a column."""
    _, rows, columns = board.shape
    return (index * columns, 1, columns) if index < rows else (index - rows, columns, rows)


@rule
def _weigh_open_water(board: Array, lengths: Array, density: Array) -> None:
    """Count, run by run of unknown cells, the positions over each cell."""
    planes = flat_planes(board)
    unknown = planes[Mark.UNKNOWN.value]
    for index in range(board.shape[1] + board.shape[2]):
        first, stride, size = _line(board, index)
        run = 0
        for step in range(size + 1):
            if step < size and unknown[first + step * stride]:
                run += 1
                continue
            for kind, length in enumerate(lengths):
                afloat = planes[MARKS + kind, 0]
                # A single cell lies in a row and in a column, but has one position.
                if afloat and length <= run and (length > 1 or index < board.shape[1]):
                    most = min(length, run - length + 1)
                    for back in range(1, run + 1):
                        positions = min(most, back, run + 1 - back)
                        density[first + (step - back) * stride] += afloat * positions
            run = 0


@rule
def _weigh_wounds(board: Array, lengths: Array, touching: bool, density: Array) -> None:
    """Count the positions that pass through hits."""
    planes = flat_planes(board)
    unknown, wounded = planes[Mark.UNKNOWN.value], planes[Mark.HIT.value]
    for index in range(board.shape[1] + board.shape[2]):
        first, stride, size = _line(board, index)
        hits_in_line = 0
        for step in range(size):
            hits_in_line += wounded[first + step * stride]
        for kind in range(len(lengths) if hits_in_line else 0):
            length, afloat = lengths[kind], planes[MARKS + kind, 0]
            for step in range(size - length + 1 if afloat else 0):
                bow = first + step * stride
                past = bow + length * stride
                hits = open_cells = 0
                for cell in range(bow, past, stride):
                    hits += wounded[cell]
                    open_cells += unknown[cell]
                if hits == 0 or hits + open_cells != length:
                    continue
                cuts_a_wound = (step > 0 and wounded[bow - stride]) or (
                    step + length < size and wounded[past]
                )
                if touching or not cuts_a_wound:
                    weight = afloat * (_WORTH_OF_A_HIT**hits if touching else 1.0)
                    for cell in range(bow, past, stride):
                        density[cell] += weight


@kernel
def _densest(
    memory: Array,
    slots: Array,
    boards: Array,
    masks: Array,
    lengths: Array,
    touching: bool,
    density: Array,
    shots: Array,
) -> None:
    for row, slot in enumerate(slots):
        density[:] = 0.0
        if total(flat_planes(boards[row])[Mark.HIT.value]):
            _weigh_wounds(boards[row], lengths, touching, density)
        else:
            _weigh_open_water(boards[row], lengths, density)
        shots[row] = best_legal(memory[slot], density, masks[row])


class Density(Baseline):
    """Fires at the cell that the most positions of the ships afloat cover."""

    def prepare(self, briefing: Briefing) -> None:
        self.lengths = np.array(list(Counter(briefing.options["fleet"])), np.int64)
        self.touching = briefing.options["touching"]

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        density = np.empty(self.actions)
        _densest(
            self.memory, slots, observations, masks, self.lengths, self.touching, density, actions
        )
