"""Convolutions that know how many mines there are, which no observation shows."""

import torch
from torch import Tensor, nn

from plygym.agents.networks.built_in import SHARPNESS, BoardNetwork
from plygym.agents.settings import NetworkSettings
from plygym.envs.core.game import Game
from plygym.envs.errors import InputError

_STEPS, _LONGEST_STEP = 4, 2.0


class MineCountingNetwork(BoardNetwork):
    """Shifts the hidden cells' odds until their risks add up to the game's mines.

    The convolutions give each cell's odds, and how far those follow the shift: a cell away from
    all numbers follows it fully, and one of a 50/50 not at all. Newton's method finds the shift.
    So one network serves fields of any size and density, and sees when no mine is left.
    """

    def __init__(self, game: Game, settings: NetworkSettings) -> None:
        if game.flags is None:
            raise InputError(f"network mine-counting needs mines, and {game.spec.name} has none")
        super().__init__(game.observation_space(), game.actions, settings)
        self.mines, self.plane = game.flags, game.flaggable_plane
        self.response = nn.Linear(settings.channels, 1)
        nn.init.zeros_(self.response.weight)
        nn.init.ones_(self.response.bias)

    def by_cell(self, cells: Tensor, observations: Tensor) -> Tensor:
        hidden = observations[:, self.plane].flatten(1)[..., None].to(cells.dtype)
        log_odds, response = self.policy(cells), self.response(cells)
        for _ in range(_STEPS):
            risks = torch.sigmoid(-log_odds) * hidden
            excess = risks.sum(1, keepdim=True) - self.mines
            slope = (risks * (1 - risks) * response).sum(1, keepdim=True).clamp(min=0) + 0.25
            log_odds = log_odds + response * (excess / slope).clamp(-_LONGEST_STEP, _LONGEST_STEP)
        logits: Tensor = SHARPNESS * log_odds
        return logits
