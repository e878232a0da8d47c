"""The built-in networks, from (batch, planes, rows, columns) observations to logits and values."""

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from plygym.agents.settings import NetworkSettings
from plygym.envs.errors import InputError

SHARPNESS = 4.0
"""Logits over log-odds, where a teacher gives odds: the policy should favour the best cell."""

_FOCUS_SIDE = 9


class Network(nn.Module):
    """One of ours, which may spare the values where only the logits are wanted."""

    def logits(self, observations: Tensor) -> Tensor:
        logits: Tensor = self(observations)[0]
        return logits


def logits_of(network: nn.Module, observations: Tensor) -> Tensor:
    return (
        network.logits(observations) if isinstance(network, Network) else network(observations)[0]
    )


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters(), torch.empty(0)).device


class Scaled(nn.Module):
    """Takes each plane of an observation to at most 1."""

    scale: Tensor

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__()
        highs = observation_space.high.max(axis=(1, 2), keepdims=True).clip(min=1)
        self.register_buffer("scale", torch.tensor(1 / highs.astype(np.float32)))
        self.needs_scaling = bool(highs.max() > 1)

    def scaled(self, observations: Tensor) -> Tensor:
        return (
            observations * self.scale if self.needs_scaling else observations.to(self.scale.dtype)
        )


class DenseNetwork(Scaled, Network):
    """For a game whose actions are not cells. With a focus it works on a maze of any size."""

    def __init__(
        self, observation_space: spaces.Box, actions: int, settings: NetworkSettings
    ) -> None:
        super().__init__(observation_space)
        planes, rows, columns = observation_space.shape
        self.focus = settings.focus
        if self.focus is not None and self.focus >= planes:
            raise InputError(f"focus must be one of the game's {planes} planes, not {self.focus}")
        seen = planes * (rows * columns if self.focus is None else _FOCUS_SIDE**2)
        self.policy, self.value = (_dense(seen, outputs, settings) for outputs in (actions, 1))

    def _window(self, observations: Tensor, focus: int) -> Tensor:
        """The cells round the marked one. Past the edge, the edge repeats."""
        _, planes, rows, columns = observations.shape
        centre = observations[:, focus].flatten(1).argmax(1, keepdim=True)
        steps = torch.arange(_FOCUS_SIDE, device=centre.device) - _FOCUS_SIDE // 2
        down = (centre // columns + steps).clamp(0, rows - 1)
        across = (centre % columns + steps).clamp(0, columns - 1)
        cells = (down[:, :, None] * columns + across[:, None]).flatten(1)
        return observations.flatten(2).gather(2, cells[:, None].expand(-1, planes, -1))[..., None]

    def _inputs(self, observations: Tensor) -> Tensor:
        seen = observations if self.focus is None else self._window(observations, self.focus)
        return self.scaled(seen).flatten(1)

    def logits(self, observations: Tensor) -> Tensor:
        logits: Tensor = self.policy(self._inputs(observations))
        return logits

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        inputs = self._inputs(observations)
        return self.policy(inputs), self.value(inputs).squeeze(1)


def _dense(inputs: int, outputs: int, settings: NetworkSettings) -> nn.Sequential:
    layers: list[nn.Module] = []
    for width in [inputs] + [settings.channels] * (settings.layers - 1):
        layers += [nn.Linear(width, settings.channels), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(settings.channels, outputs))


class Added(nn.Module):
    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.layer(features)
        return change.add_(features)


class BoardNetwork(Scaled, Network):
    """Convolutions, and logits for each cell. A move anywhere teaches the whole board."""

    def __init__(
        self, observation_space: spaces.Box, actions: int, settings: NetworkSettings
    ) -> None:
        super().__init__(observation_space)
        layers: list[nn.Module] = []
        for inputs in [len(self.scale)] + [settings.channels] * (settings.layers - 1):
            convolution = nn.Conv2d(inputs, settings.channels, 3, padding=1)
            adds = settings.network != "board" and bool(layers)
            nn.init.orthogonal_(convolution.weight, 0.5 if adds else 2**0.5)
            layers += [Added(convolution) if adds else convolution, nn.ReLU(inplace=True)]
        self.trunk = nn.Sequential(*layers)
        # Actions come plane by plane of cells. Any that are left over belong to no cell.
        per_cell, others = divmod(actions, observation_space.shape[1] * observation_space.shape[2])
        if not per_cell:
            raise InputError("this game has fewer actions than cells, so network must be dense")
        self.policy = nn.Linear(settings.channels, per_cell)
        self.others = nn.Linear(settings.channels, others) if others else None
        self.value = nn.Sequential(
            nn.Linear(2 * settings.channels, 32), nn.ReLU(), nn.Linear(32, 1)
        )
        nn.init.orthogonal_(self.policy.weight, 0.01)

    def _cells(self, observations: Tensor) -> Tensor:
        """The (batch, cells, channels) features."""
        # With channels last, a CPU convolves small boards about twice as fast.
        planes = self.scaled(observations.contiguous(memory_format=torch.channels_last))
        features: Tensor = self.trunk(planes)
        return features.permute(0, 2, 3, 1).flatten(1, 2)

    def by_cell(self, cells: Tensor, observations: Tensor) -> Tensor:
        """The (batch, cells, actions of a cell) logits."""
        logits: Tensor = self.policy(cells)
        return logits

    def _logits(self, by_cell: Tensor, cells: Tensor) -> Tensor:
        logits = by_cell.mT.flatten(1)
        return logits if self.others is None else torch.cat([logits, self.others(cells.mean(1))], 1)

    def logits(self, observations: Tensor) -> Tensor:
        cells = self._cells(observations)
        return self._logits(self.by_cell(cells, observations), cells)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        cells = self._cells(observations)
        by_cell = self.by_cell(cells, observations)
        # The value rests on the whole board, and on the cells that the policy favours.
        favour = by_cell.detach().amax(2)
        weights = torch.stack([torch.ones_like(favour), favour], 1).softmax(2)
        values = self.value(torch.bmm(weights, cells).flatten(1))
        return self._logits(by_cell, cells), values.squeeze(1)
