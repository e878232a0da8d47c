"""The network: convolutions over the board, and a logit for each cell."""

import torch
from gymnasium import spaces
from torch import Tensor, nn

from plygym.agents.settings import Settings


class BoardNetwork(nn.Module):
    """Maps int8 (batch, planes, rows, columns) observations to action logits and values.

    Every cell shares the same weights, so a shot anywhere teaches the whole board.
    """

    scale: Tensor

    def __init__(self, observation_space: spaces.Box, actions: int, settings: Settings) -> None:
        super().__init__()
        highs = torch.tensor(observation_space.high.max(axis=(1, 2), keepdims=True))
        self.register_buffer("scale", 1 / highs.clamp(min=1))
        layers: list[nn.Module] = []
        for inputs in [len(highs)] + [settings.channels] * (settings.layers - 1):
            convolution = nn.Conv2d(inputs, settings.channels, 3, padding=1)
            nn.init.orthogonal_(convolution.weight, 2**0.5)
            layers += [convolution, nn.ReLU(inplace=True)]
        self.trunk = nn.Sequential(*layers)
        # Actions come plane by plane of cells. Any that are left over belong to no cell.
        per_cell, others = divmod(actions, observation_space.shape[1] * observation_space.shape[2])
        self.policy = nn.Linear(settings.channels, per_cell)
        self.others = nn.Linear(settings.channels, others) if others else None
        self.value = nn.Sequential(
            nn.Linear(2 * settings.channels, 32), nn.ReLU(), nn.Linear(32, 1)
        )
        nn.init.orthogonal_(self.policy.weight, 0.01)

    def _cells(self, observations: Tensor) -> Tensor:
        """The (batch, cells, channels) features."""
        # With channels last, a CPU convolves small boards about twice as fast.
        planes = observations.contiguous(memory_format=torch.channels_last) * self.scale
        features: Tensor = self.trunk(planes)
        return features.permute(0, 2, 3, 1).flatten(1, 2)

    def _logits(self, by_cell: Tensor, cells: Tensor) -> Tensor:
        logits = by_cell.mT.flatten(1)
        return logits if self.others is None else torch.cat([logits, self.others(cells.mean(1))], 1)

    def logits(self, observations: Tensor) -> Tensor:
        cells = self._cells(observations)
        return self._logits(self.policy(cells), cells)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        cells = self._cells(observations)
        by_cell = self.policy(cells)
        # The value rests on the whole board, and on the cells that the policy favours.
        favour = by_cell.detach().amax(2)
        weights = torch.stack([torch.ones_like(favour), favour], 1).softmax(2)
        return self._logits(by_cell, cells), self.value(torch.bmm(weights, cells).flatten(1))
