"""A network as an agent."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from plygym.agents.networks.built_in import device_of, logits_of
from plygym.agents.networks.recurrent import Recurrent
from plygym.agents.networks.symmetric import as_played
from plygym.agents.settings import NetworkSettings
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.agent import with_room
from plygym.envs.core.game import Game
from plygym.envs.sampling import Sampler

_CELLS_AT_ONCE = 25_600  # So that the features stay in the processor's cache.


class NetworkPlayer:
    """Plays the legal action with the highest logit, or what its `sampler` draws."""

    def __init__(self, network: nn.Module, sampler: Sampler | None = None) -> None:
        self.network, self.sampler, self.device = network, sampler, device_of(network)
        units = network.units if isinstance(network, Recurrent) else 0
        self.states = np.zeros((0, units), np.float32)
        """A recurrent network's, by slot."""

    def start(self, slots: Array, seeds: Array) -> None:
        if self.sampler:
            self.sampler.start(slots, seeds)
        self.states = with_room(self.states, int(np.max(slots, initial=0)) + 1)
        self.states[slots] = 0

    def forward(self, boards: Tensor, slots: Array) -> Tensor:
        """The logits. A recurrent network remembers that it has seen these."""
        if not isinstance(self.network, Recurrent):
            return logits_of(self.network, boards)
        logits, _, state = self.network(
            boards, torch.tensor(self.states[slots], device=self.device)
        )
        self.states[slots] = state.detach().cpu().numpy()
        return cast(Tensor, logits)

    def logits(self, observations: Array, slots: Array) -> Array:
        boards, logits = torch.tensor(observations, device=self.device), []
        size = max(1, _CELLS_AT_ONCE // boards[0, 0].numel())
        with torch.no_grad():
            for first in range(0, len(boards), size):
                check_stop()
                rows = slice(first, first + size)
                logits.append(self.forward(boards[rows], slots[rows]))
            return torch.cat(logits).float().cpu().numpy()

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        logits = np.where(masks, self.logits(observations, slots), -np.inf)
        actions = np.asarray(logits.argmax(axis=1))
        if self.sampler and self.sampler.plane is not None:
            self.sampler.redraw(actions, logits, slots, observations)
        return actions


def player_for(network: nn.Module, game: Game, settings: NetworkSettings) -> NetworkPlayer:
    sampler = Sampler(game.briefing()) if settings.has_policy else None
    return NetworkPlayer(as_played(network, game, settings), sampler)
