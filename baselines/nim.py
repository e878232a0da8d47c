"""Nim by the Sprague-Grundy theory, as in Akhmerova's report (2015)."""

import numpy as np

from plygym.baselines.search.base import SearchAgent
from plygym.baselines.search.negamax import Heuristics
from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.planes import flat_planes
from plygym.envs.compiled.rng import best_legal
from plygym.envs.games.nim.rules import Nim, actions, apply, restore, stones_left


@rule
def _winning_moves(nim: Nim) -> int:
    """How many moves leave the other side lost. A heap offers one at most."""
    xor = large = 0
    for heap in range(i64(nim.heaps)):
        xor ^= nim.stones[heap]
        large += nim.stones[heap] > 1
    if nim.misere and large == 1:
        return 1  # Cut the large heap so as to leave an odd number of single stones.
    moves = 0
    for heap in range(i64(nim.heaps)):
        stones = i64(nim.stones[heap])
        moves += (stones > 0 and xor == 0) if nim.misere and large == 0 else stones ^ xor < stones
    return moves


@rule
def _evaluate(nim: Nim) -> int:
    return 1 if _winning_moves(nim) else -1


@rule
def _candidates(nim: Nim, out: Array, hints: Array) -> int:
    listed = actions(nim, out)
    hints[:listed] = 0
    return listed


HEURISTICS = Heuristics(apply, _candidates, _evaluate)


@kernel
def _best_takes(
    states: Array,
    memory: Array,
    slots: Array,
    boards: Array,
    masks: Array,
    worth: Array,
    out: Array,
) -> None:
    nim = states[0]
    for row, slot in enumerate(slots):
        restore(nim, flat_planes(boards[row]))
        left = stones_left(nim)
        for heap in range(i64(nim.heaps)):
            stones = i64(nim.stones[heap])
            for taken in range(1, stones + 1):
                nim.stones[heap] = stones - taken
                suicide = nim.misere and taken == left
                worth[heap * nim.largest + taken - 1] = (
                    -len(worth) if suicide else -_winning_moves(nim)
                )
            nim.stones[heap] = stones
        out[row] = best_legal(memory[slot], worth, masks[row])


class Grundy(SearchAgent):
    """Perfect play. From a lost position it leaves the fewest winning replies."""

    def think(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        states, worth = self.game.blank.copy(), np.zeros(self.actions, np.int64)
        _best_takes(states, self.memory, slots, observations, masks, worth, actions)
