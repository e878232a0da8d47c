"""A transformer of your own, trained up the ladder: `python own_network.py [STEPS]`."""

import sys

import torch
from torch import nn

import plygym


class Transformer(nn.Module):
    """A token for each cell. It suits any game whose actions are its cells."""

    def __init__(self, briefing, width=32, depth=2):
        super().__init__()
        planes, rows, columns = briefing.observation_space.shape
        self.embed = nn.Linear(planes, width)
        self.places = nn.Parameter(torch.randn(rows * columns, width))
        layer = nn.TransformerEncoderLayer(width, 2, 2 * width, dropout=0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, depth)
        self.policy, self.value = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, observations):  # int8, (batch, planes, rows, columns)
        tokens = self.encoder(self.embed(observations.flatten(2).mT.float()) + self.places)
        return self.policy(tokens).squeeze(2), self.value(tokens.mean(1)).squeeze(1)


plygym.register_network("transformer", Transformer)

if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    run = plygym.train("tic-tac-toe", network="transformer:depth=1", steps=steps, verbose=True)
    for name, agent in (("random", "random"), ("trained", run)):
        print(name, plygym.evaluate("tic-tac-toe", agent).scores.mean())
