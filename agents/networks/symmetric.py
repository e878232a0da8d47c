"""A network's mean over a game's symmetries."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from plygym.agents.networks.built_in import BoardNetwork, Network, device_of, logits_of
from plygym.agents.settings import NetworkSettings
from plygym.envs.core.game import Game
from plygym.envs.core.symmetry import Symmetry, board_symmetries


class _Turn(nn.Module):
    cells: Tensor
    actions: Tensor

    def __init__(self, symmetry: Symmetry) -> None:
        super().__init__()
        self.register_buffer("cells", torch.tensor(symmetry.cells), persistent=False)
        self.register_buffer("actions", torch.tensor(symmetry.actions), persistent=False)


def _mean(logits: list[Tensor]) -> Tensor:
    """In sorted order, so that mirror moves tie exactly, and rounding never chooses among them."""
    return torch.stack(logits, -1).sort().values.mean(-1)


class Symmetric(Network):
    def __init__(self, network: nn.Module, symmetries: Sequence[Symmetry]) -> None:
        super().__init__()
        self.network = network
        self.turns = nn.ModuleList(map(_Turn, symmetries)).to(device_of(network))

    def _views(self, observations: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        for turn in self.turns:
            assert isinstance(turn, _Turn)
            yield observations.flatten(2)[:, :, turn.cells], turn.actions

    def logits(self, observations: Tensor) -> Tensor:
        views = self._views(observations)
        return _mean([logits_of(self.network, view)[:, back] for view, back in views])

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = [], []
        for view, back in self._views(observations):
            outputs = self.network(view)
            logits.append(outputs[0][:, back])
            values.append(outputs[1].reshape(-1))
        return _mean(logits), torch.stack(values).mean(0)


def as_played(network: nn.Module, game: Game, settings: NetworkSettings) -> nn.Module:
    """A run's network as it plays `game`."""
    symmetries = game.all_symmetries() if settings.symmetric else []
    if len(symmetries) < 2:
        return network
    if game.turns_freely and isinstance(network, BoardNetwork):
        # Convolutions take a board of any shape, so an oblong one can be transposed too.
        symmetries = board_symmetries(*game.shape[1:], game.actions, reshapes=True)
    return Symmetric(network, symmetries).train(network.training)
