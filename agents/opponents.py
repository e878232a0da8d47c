"""Opponents that grow with the agent."""

import copy

import numpy as np
from torch import nn

from plygym.agents.networks.player import NetworkPlayer
from plygym.envs.compiled.bits import Array
from plygym.envs.core.game import Game
from plygym.envs.core.pool import Pool
from plygym.envs.resolver import resolve

_CHECKPOINTS = 4


class Ladder(Pool):
    """The highest rung reached plays half of the games, and the lower ones share the rest."""

    def __init__(self, game: Game, rung: int) -> None:
        self.rungs = game.spec.ladder
        super().__init__([game.opponent(spec, resolve) for spec in self.rungs])
        self.rung = rung - 1
        self.climb()

    @property
    def top(self) -> str:
        return self.rungs[self.rung]

    def climb(self) -> int:
        self.rung = min(self.rung + 1, len(self.rungs) - 1)
        self.tickets = np.array([*range(self.rung), *[self.rung] * max(1, self.rung)])
        return self.rung


class _Sampler(NetworkPlayer):
    """Draws its moves from the policy, so that no two games need be alike."""

    def __init__(self, network: nn.Module, generator: np.random.Generator) -> None:
        super().__init__(copy.deepcopy(network).eval())
        self.generator = generator

    def logits(self, observations: Array, slots: Array) -> Array:
        logits = super().logits(observations, slots)
        return logits + self.generator.gumbel(size=logits.shape)


class SelfPlayPool(Pool):
    """The agent as it was at the last few points of its learning curve."""

    def __init__(self, network: nn.Module, seed: int) -> None:
        generator = np.random.default_rng(seed)
        self.checkpoints = [_Sampler(network, generator) for _ in range(_CHECKPOINTS)]
        super().__init__(self.checkpoints)
        self.added = 0

    def add(self, network: nn.Module) -> None:
        self.checkpoints[self.added % _CHECKPOINTS].network.load_state_dict(network.state_dict())
        self.added += 1
