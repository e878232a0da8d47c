"""Plain Stable-Baselines3: train MaskablePPO, and measure it beside a baseline."""

import sys

from sb3_contrib import MaskablePPO

import plygym
from plygym.agents.vec_env import GameVecEnv

GAME = "plygym/TicTacToe-v0"
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000

envs = GameVecEnv(GAME, 64, opponent="random")
model = MaskablePPO(
    "MlpPolicy",
    envs,
    n_steps=16,
    batch_size=256,
    n_epochs=4,
    learning_rate=2e-3,
    seed=0,
    device="cpu",
)
model.learn(steps)

for name, agent in {"random": "random", "trained": model}.items():
    print(name, plygym.evaluate(GAME, agent, episodes=1000).summary()["mean"])
