"""A replay buffer of positions, with the policies and the values to learn for them."""

from typing import NamedTuple

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.game import Game

ILLEGAL = -1


class Examples(NamedTuple):
    observations: Array
    policies: Array
    """With `ILLEGAL` outside the mask."""
    values: Array


class ReplayBuffer:
    """The latest examples. Those of a board game come out in all its symmetries."""

    def __init__(self, game: Game, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        # Elsewhere the start may favour a side, as a prior over fleets does.
        symmetries = game.all_symmetries()[: None if game.spec.is_board_game else 1]
        self.turns = [(each, np.argsort(each.actions)) for each in symmetries]
        self.held = Examples(
            np.empty((capacity, *game.shape), np.int8),
            np.empty((capacity, game.actions), np.float16),
            np.empty(capacity, np.float32),
        )

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, examples: Examples) -> None:
        places = (self.added + np.arange(len(examples.values))) % self.capacity
        for held, new in zip(self.held, examples, strict=True):
            held[places] = new
        self.added += len(places)

    def sample(self, generator: np.random.Generator, size: int, oldest: int) -> Examples:
        """`size` draws from the latest `oldest`."""
        rows = (
            self.added - 1 - generator.integers(min(len(self), oldest), size=size)
        ) % self.capacity
        observations, policies, values = (each.take(rows, axis=0) for each in self.held)
        ends = generator.multinomial(size, [1 / len(self.turns)] * len(self.turns)).cumsum()
        for (symmetry, sources), first, end in zip(self.turns[1:], ends, ends[1:], strict=False):
            observations[first:end] = symmetry.observations(observations[first:end])
            policies[first:end] = policies[first:end].take(sources, axis=1)
        return Examples(observations, policies, values)
