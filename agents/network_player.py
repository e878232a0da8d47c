"""A network as an agent."""

from collections.abc import Sequence

import numpy as np
import torch

from plygym.agents.network import Network
from plygym.agents.settings import Settings
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.game import Game
from plygym.envs.core.symmetry import Symmetry, board_symmetries
from plygym.envs.sampling import Sampler

_CELLS_AT_ONCE = 25_600  # So that the features stay in the processor's cache.


class NetworkPlayer:
    """Plays the legal action with the highest logit, or what its `sampler` draws.

    The logits are summed over the position and its images under `symmetries`.
    """

    def __init__(
        self, network: Network, symmetries: Sequence[Symmetry] = (), sampler: Sampler | None = None
    ) -> None:
        self.network, self.symmetries, self.sampler = network, symmetries, sampler

    def start(self, slots: Array, seeds: Array) -> None:
        if self.sampler:
            self.sampler.start(slots, seeds)

    def _logits(self, observations: Array) -> Array:
        boards, logits = torch.tensor(observations, device=self.network.scale.device), []
        with torch.inference_mode():
            for part in torch.split(boards, max(1, _CELLS_AT_ONCE // boards[0, 0].numel())):
                check_stop()
                logits.append(self.network.logits(part))
            return torch.cat(logits).cpu().numpy()

    def logits(self, observations: Array) -> Array:
        logits = self._logits(observations)
        for symmetry in self.symmetries:
            logits += self._logits(symmetry.observations(observations))[:, symmetry.actions]
        return logits

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        logits = np.where(masks, self.logits(observations), -np.inf)
        actions = np.asarray(logits.argmax(axis=1))
        if self.sampler and self.sampler.plane is not None:
            self.sampler.redraw(actions, logits, slots, observations)
        return actions


def player_for(network: Network, game: Game, settings: Settings) -> NetworkPlayer:
    """A run's network as it plays `game`."""
    symmetries = game.all_symmetries()[1:] if settings.symmetric else []
    if symmetries and game.turns_freely and settings.network != "dense":
        # Convolutions take a board of any shape, so an oblong one can be transposed too.
        symmetries = board_symmetries(*game.shape[1:], game.actions, reshapes=True)[1:]
    # DQN's outputs are values and no policy, so it has nothing to draw from.
    sampler = None if settings.algo == "dqn" else Sampler(game.briefing())
    return NetworkPlayer(network, symmetries, sampler)
