"""A network as an agent."""

import numpy as np
import torch

from plygym.agents.network import Network
from plygym.agents.settings import Settings
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.agent import Briefing
from plygym.envs.sampling import Sampler

_CELLS_AT_ONCE = 25_600  # So that the features stay in the processor's cache.


class NetworkPlayer:
    """Plays the legal action with the highest logit, or what its `sampler` draws.

    A `symmetric` one sums the logits over the board's rotations and reflections.
    """

    def __init__(
        self, network: Network, symmetric: bool = False, sampler: Sampler | None = None
    ) -> None:
        self.network, self.symmetric, self.sampler = network, symmetric, sampler

    def start(self, slots: Array, seeds: Array) -> None:
        if self.sampler:
            self.sampler.start(slots, seeds)

    def _logits(self, boards: torch.Tensor) -> torch.Tensor:
        parts = torch.split(boards, max(1, _CELLS_AT_ONCE // boards[0, 0].numel()))
        logits = []
        for part in parts:
            check_stop()
            logits.append(self.network.logits(part))
        return torch.cat(logits)

    def logits(self, observations: Array) -> Array:
        boards = torch.tensor(observations, device=self.network.scale.device)
        with torch.inference_mode():
            logits = self._logits(boards)
            for turn in range(1, 8 if self.symmetric else 1):
                axes = [axis for axis in (-1, -2) if turn & -axis]
                image = boards.flip(axes).mT if turn & 4 else boards.flip(axes)
                by_cell = self._logits(image).view(-1, *image.shape[2:])
                logits += (by_cell.mT if turn & 4 else by_cell).flip(axes).flatten(1)
        return logits.cpu().numpy()

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        logits = np.where(masks, self.logits(observations), -np.inf)
        actions = np.asarray(logits.argmax(axis=1))
        if self.sampler and self.sampler.plane is not None:
            self.sampler.redraw(actions, logits, slots, observations)
        return actions


def sampler_for(briefing: Briefing, settings: Settings) -> Sampler | None:
    """DQN's outputs are values and no policy, so it has nothing to draw from."""
    return None if settings.algo == "dqn" else Sampler(briefing)
