"""A network as an agent."""

from collections.abc import Callable, Iterator, Sequence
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
from plygym.envs.errors import InputError
from plygym.envs.sampling import Sampler

_CELLS_AT_ONCE = 25_600  # So that the features stay in the processor's cache.
_CELLS_ON_A_GPU = 1 << 20


def _in_parts(observations: Array, device: torch.device) -> Iterator[tuple[slice, Tensor]]:
    cells = _CELLS_AT_ONCE if device.type == "cpu" else _CELLS_ON_A_GPU
    size = max(1, cells // observations[0, 0].size)
    for first in range(0, len(observations), size):
        check_stop()
        rows = slice(first, first + size)
        yield rows, torch.tensor(observations[rows], device=device)


def _joined(parts: Sequence[Tensor]) -> Array:
    return torch.cat(list(parts)).float().cpu().numpy()


def evaluator(network: nn.Module) -> Callable[[Array], tuple[Array, Array]]:
    """A network in eval mode, as a function from arrays to arrays."""
    if isinstance(network, Recurrent):
        raise InputError("a recurrent network cannot guide a search, whose leaves have no past")
    device = device_of(network)

    def evaluate(observations: Array) -> tuple[Array, Array]:
        training = [each for each in network.modules() if each.training] if network.training else []
        try:
            for each in training:
                each.training = False
            with torch.no_grad():
                outputs = [network(boards) for _, boards in _in_parts(observations, device)]
        finally:
            for each in training:
                each.training = True
        if not isinstance(outputs[0], tuple | list) or len(outputs[0]) != 2:
            raise InputError("a network must return logits and values")
        logits, values = zip(*outputs, strict=True)
        return _joined(logits), _joined(values).reshape(-1)

    return evaluate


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
        with torch.no_grad():
            parts = _in_parts(observations, self.device)
            logits = [self.forward(boards, slots[rows]) for rows, boards in parts]
            return _joined(logits)

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        logits = np.where(masks, self.logits(observations, slots), -np.inf)
        actions = np.asarray(logits.argmax(axis=1))
        if self.sampler and self.sampler.plane is not None:
            self.sampler.redraw(actions, logits, slots, observations)
        return actions


def player_for(network: nn.Module, game: Game, settings: NetworkSettings) -> NetworkPlayer:
    sampler = Sampler(game.briefing()) if settings.has_policy else None
    return NetworkPlayer(as_played(network, game, settings), sampler)
