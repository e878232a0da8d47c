"""A memory beside any network."""

import math

import torch
from gymnasium import spaces
from torch import Tensor, nn

from plygym.agents.networks.built_in import Scaled


class _Memory(Scaled):
    def __init__(self, observation_space: spaces.Box, actions: int, units: int) -> None:
        super().__init__(observation_space)
        self.embedding = nn.Linear(math.prod(observation_space.shape), units)
        self.cell = nn.GRUCell(units, units)
        self.head = nn.Linear(units, actions + 1)
        # It starts with no say, so that a network which was trained without it plays on as it did.
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def embed(self, observations: Tensor) -> Tensor:
        embedded: Tensor = self.embedding(self.scaled(observations).flatten(1))
        return embedded.relu()


class Recurrent(nn.Module):
    """A GRU reads each observation, and adds to the logits and the values of `network`."""

    def __init__(
        self, network: nn.Module, observation_space: spaces.Box, actions: int, units: int
    ) -> None:
        super().__init__()
        self.network, self.units = network, units
        self.memory = _Memory(observation_space, actions, units)

    def _outputs(self, observations: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        (logits, values), added = self.network(observations), self.memory.head(states)
        return logits + added[:, :-1], values.reshape(-1) + added[:, -1]

    def forward(
        self, observations: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, the values and the next (batch, units) state. A game starts with zeros."""
        state = self.memory.cell(self.memory.embed(observations), state)
        assert state is not None
        return *self._outputs(observations, state), state

    def unroll(self, observations: Tensor, state: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values for a row each of `starts`, which is (steps, games), in that order."""
        inputs, states = self.memory.embed(observations).view(*starts.shape, -1), []
        for embedded, goes_on in zip(inputs, ~starts[..., None], strict=True):
            state = self.memory.cell(embedded, state * goes_on)
            states.append(state)
        return self._outputs(observations, torch.cat(states))
