"""A masked actor-critic in one file, in the manner of CleanRL, on the native vector env."""

import sys

import gymnasium as gym
import torch
from torch import nn

import plygym

GAME, GAMES, ROLLOUT, GAMMA = "plygym/TicTacToe-v0", 256, 5, 0.99
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000

torch.manual_seed(0)
envs = gym.make_vec(GAME, GAMES, autoreset_mode="SameStep", opponent="random")
inputs, actions = gym.spaces.flatdim(envs.single_observation_space), envs.single_action_space.n
network = nn.Sequential(
    nn.Flatten(), nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, actions + 1)
)
optimizer = torch.optim.Adam(network.parameters(), lr=5e-3)


def look(observations, masks):
    """The policy over the legal actions, and the value."""
    outputs = network(torch.tensor(observations, dtype=torch.float32))
    logits = outputs[:, :-1].masked_fill(torch.tensor(masks) == 0, -1e9)
    return torch.distributions.Categorical(logits=logits), outputs[:, -1]


observations, info = envs.reset(seed=0)
for _ in range(steps // (GAMES * ROLLOUT)):
    rollout = []
    for _ in range(ROLLOUT):
        policy, values = look(observations, info["action_mask"])
        chosen = policy.sample()
        observations, rewards, terminated, _, info = envs.step(chosen.numpy())
        rollout.append((policy, chosen, values, torch.tensor(rewards), torch.tensor(~terminated)))
    returns, loss = look(observations, info["action_mask"])[1].detach(), 0
    for policy, chosen, values, rewards, goes_on in reversed(rollout):
        returns = rewards + GAMMA * goes_on * returns
        gain = policy.log_prob(chosen) * (returns - values.detach()) + 0.01 * policy.entropy()
        loss += (0.5 * (returns - values) ** 2 - gain).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def trained(observations, masks):
    return look(observations, masks)[0].mode.numpy()


for name, agent in {"random": "random", "trained": trained}.items():
    print(name, plygym.evaluate(GAME, agent, episodes=1000).summary()["mean"])
