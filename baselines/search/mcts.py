"""Monte Carlo tree search with UCT and random playouts, written once for every game."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from plygym.baselines.base import BaselineOptions
from plygym.baselines.search.base import SearchAgent, clear
from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.interrupts import check_stop_after
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.planes import flat_planes
from plygym.envs.compiled.rng import Stream, randint
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import End

_NODE = np.dtype(
    [
        ("points", "f8"),  # of the player who moved here
        ("visits", "i4"),
        ("parent", "i4"),
        ("first_child", "i4"),
        ("children", "i2"),
        ("tried", "i2"),  # children that have been visited; they come first
        ("action", "i2"),
        ("mover", "i1"),
    ],
    align=True,
)
_MOST_NODES = 1 << 22  # A full tree stops growing, and the playouts go on.
_SIMULATIONS_A_CHECK = 10_000


@dataclass(frozen=True)
class MonteCarloOptions(BaselineOptions):
    simulations: int = option(200, "playouts for a move", low=1, high=1_000_000)
    exploration: float = option(1.0, "UCT's constant, for results from 0 to 1", low=0, high=100)


@rule
def _plant(node: Any, parent: int, action: int, mover: int) -> None:
    node.parent, node.action, node.mover = parent, action, mover
    node.points = node.visits = node.children = node.tried = 0


@rule
def _select(tree: Array, index: int, exploration: float, stream: Stream) -> int:
    """A random child that is still untried, or else the one with the highest upper bound."""
    node = tree[index]
    if node.tried < node.children:
        new = i64(node.first_child + node.tried)
        drawn = new + randint(stream, node.children - node.tried)
        tree[new].action, tree[drawn].action = tree[drawn].action, tree[new].action
        node.tried += 1
        return new
    reach, best, best_bound = exploration * math.sqrt(math.log(node.visits)), 0, -1.0
    for child in range(node.first_child, node.first_child + node.children):
        share = 1.0 / tree[child].visits
        bound = tree[child].points * share + reach * math.sqrt(share)
        if bound > best_bound:
            best, best_bound = child, bound
    return best


@rule
def _most_visited(tree: Array) -> int:
    best = tree[0].first_child
    for child in range(best, best + tree[0].tried):
        if (tree[child].visits, tree[child].points) > (tree[best].visits, tree[best].points):
            best = child
    return i64(tree[best].action) if tree[0].tried else 0


@cache
def _kernel(rules: Rules) -> Callable[..., None]:
    apply, restore = rules.apply, rules.restore
    list_actions, any_action = rules.actions, rules.any_action

    @rule
    def simulate(
        state: Any, tree: Array, size: int, listed: Array, exploration: float, stream: Stream
    ) -> int:
        """Play one game down the tree and on at random; return the tree's new size."""
        index, in_tree = 0, True
        while state.end == End.NOT_YET:
            node = tree[index]
            in_tree = in_tree and (index == 0 or node.visits > 0)
            if in_tree and node.children == 0 and size + len(listed) <= len(tree):
                node.first_child, node.children = size, list_actions(state, listed)
                for child in range(node.children):
                    _plant(tree[size + child], index, listed[child], state.player)
                size += node.children
            if in_tree and node.children:
                index = _select(tree, index, exploration, stream)
                action = i64(tree[index].action)
            else:
                in_tree, action = False, any_action(state, stream)
            apply(state, action)
        while index >= 0:
            tree[index].visits += 1
            tree[index].points += state.score[tree[index].mover]
            index = tree[index].parent
        return size

    def decide(
        work: Any,
        memory: Array,
        slots: Array,
        observations: Array,
        masks: Array,
        simulations: int,
        exploration: float,
        actions: Array,
    ) -> None:
        (states, tree, listed), unchecked = work, 0
        for row, slot in enumerate(slots):
            clear(states[0])
            restore(states[0], flat_planes(observations[row]))
            _plant(tree[0], -1, 0, 0)
            size = tree[0].first_child = 1
            for action in listed[: list_actions(states[0], listed)]:
                if masks[row, action]:
                    _plant(tree[size], 0, action, states[0].player)
                    size += 1
            choices = tree[0].children = size - 1
            for _ in range(simulations if choices > 1 else choices):
                states[1] = states[0]
                size = simulate(states[1], tree, size, listed, exploration, memory[slot])
                unchecked = check_stop_after(_SIMULATIONS_A_CHECK, unchecked + 1)
            actions[row] = _most_visited(tree)

    return kernel(decide)


class MonteCarlo(SearchAgent):
    """Monte Carlo tree search with random playouts and no knowledge of the game."""

    options_type = MonteCarloOptions

    def prepare(self, briefing: Briefing) -> None:
        super().prepare(briefing)
        nodes = min(_MOST_NODES, 1 + self.options.simulations * self.actions)
        states = np.repeat(self.game.blank, 2)
        self.work = states, np.zeros(nodes, _NODE), np.zeros(self.actions, np.int16)

    def think(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        decide = _kernel(self.game.full_rules)
        budget = self.options.simulations, self.options.exploration
        decide(self.work, self.memory, slots, observations, masks, *budget, actions)

    def root_statistics(self) -> tuple[Array, Array]:
        """By action, for the last row searched: the visits, and the mean result from -1 to 1."""
        tree = self.work[1]
        children = tree[tree[0]["first_child"] :][: tree[0]["tried"]]
        visits, values = np.zeros(self.actions, np.int64), np.full(self.actions, np.nan)
        visits[children["action"]] = children["visits"]
        values[children["action"]] = 2 * children["points"] / children["visits"] - 1
        return visits, values
