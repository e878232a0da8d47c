"""Dense layers over learned vectors for a game's groups of cells.

A table's entry sees a whole line or corner at the price of one look-up, which on a CPU is far
cheaper than the layers that would compute the same.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from plygym.agents.networks.built_in import Added, Scaled
from plygym.agents.settings import NetworkSettings
from plygym.baselines.search.ntuples import design_for, lay_out
from plygym.envs.core.game import Game
from plygym.envs.errors import InputError

_LONGEST_VECTOR, _MOST_NUMBERS = 4, 800_000  # Every step of an optimizer goes over the whole table.
_GAIN = 10.0  # An entry is seldom met, so its steps are longer than a dense weight's.
_DIRECT = 0.1  # The first number of each vector also adds straight to the value.


class NTupleNetwork(Scaled):
    terms: Tensor
    firsts: Tensor
    row_of: Tensor

    def __init__(self, game: Game, settings: NetworkSettings) -> None:
        super().__init__(game.observation_space())
        if not game.spec.is_board_game:
            raise InputError(f"network n-tuple is for the board games, not {game.spec.name}")
        layout = lay_out(design_for(game), game.shape, game.shape)
        terms = np.zeros((len(layout.terms), len(layout.firsts)), np.float32)
        for cell, groups in enumerate(layout.terms):
            for group, amount in groups:
                terms[cell, group] += amount
        fixed = {
            "terms": terms,
            "firsts": np.array(layout.firsts, np.int64),
            "row_of": layout.weight_of.astype(np.int64),
        }
        for name, array in fixed.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)
        rows = int(layout.weight_of.max()) + 1
        length = min(max(1, _MOST_NUMBERS // rows), _LONGEST_VECTOR)
        self.table = nn.Parameter(torch.zeros(rows, length))
        width, inputs = settings.channels, math.prod(game.shape) + length * len(layout.firsts)
        layers: list[nn.Module] = [nn.Linear(inputs, width), nn.ReLU(inplace=True)]
        for _ in range(1, settings.layers):
            layers += [Added(nn.Linear(width, width)), nn.ReLU(inplace=True)]
        self.trunk, self.heads = nn.Sequential(*layers), nn.Linear(width, game.actions + 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        pieces = (observations.flatten(1)[:, : len(self.terms)] == 1).float()
        # A position that was typed in may hold more pieces than a game can.
        entries = ((pieces @ self.terms).long() + self.firsts).clamp(max=len(self.row_of) - 1)
        rows = self.row_of.index_select(0, entries.flatten())
        # Each way to look up has a repeatable gradient on its own kind of device only.
        found = self.table.index_select(0, rows) if rows.is_cpu else self.table[rows]
        vectors = _GAIN * found.view(-1, len(self.firsts), self.table.shape[1])
        inputs = torch.cat([self.scaled(observations).flatten(1), vectors.flatten(1)], 1)
        outputs = self.heads(self.trunk(inputs))
        return outputs[:, :-1], outputs[:, -1] + _DIRECT * vectors[:, :, 0].sum(1)
