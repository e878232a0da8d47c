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

    def __init__(self, observation_space: spaces.Box, settings: Settings) -> None:
        super().__init__()
        highs = torch.tensor(observation_space.high.max(axis=(1, 2), keepdims=True))
        self.register_buffer("scale", 1 / highs.clamp(min=1))
        layers: list[nn.Module] = []
        for inputs in [len(highs)] + [settings.channels] * (settings.layers - 1):
            convolution = nn.Conv2d(inputs, settings.channels, 3, padding=1)
            nn.init.orthogonal_(convolution.weight, 2**0.5)
            layers += [convolution, nn.ReLU(inplace=True)]
        self.trunk = nn.Sequential(*layers)
        self.policy = nn.Linear(settings.channels, 1)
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

    def logits(self, observations: Tensor) -> Tensor:
        logits: Tensor = self.policy(self._cells(observations))
        return logits.flatten(1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        cells = self._cells(observations)
        logits = self.policy(cells).flatten(1)
        # The value rests on the whole board, and on the cells that the policy favours.
        weights = torch.stack([torch.ones_like(logits), logits.detach()], 1).softmax(2)
        return logits, self.value(torch.bmm(weights, cells).flatten(1))
