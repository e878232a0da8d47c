"""A network as an agent."""

import numpy as np
import torch

from plygym.agents.network import Network
from plygym.envs.bits import Array

_CELLS_AT_ONCE = 25_600  # So that the features stay in the processor's cache.


class NetworkPlayer:
    """Plays the legal action with the highest logit.

    A `symmetric` one sums the logits over the board's rotations and reflections.
    """

    def __init__(self, network: Network, symmetric: bool = False) -> None:
        self.network, self.symmetric = network, symmetric

    def start(self, slots: Array, seeds: Array) -> None:
        pass

    def _logits(self, boards: torch.Tensor) -> torch.Tensor:
        parts = torch.split(boards, max(1, _CELLS_AT_ONCE // boards[0, 0].numel()))
        return torch.cat([self.network.logits(part) for part in parts])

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
        return np.asarray(np.where(masks, self.logits(observations), -np.inf).argmax(axis=1))
