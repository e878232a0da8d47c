"""Stable-Baselines3's DQN. It gets no mask, and takes the logits for the actions' values."""

from dataclasses import dataclass
from typing import Any

from plygym.agents.settings import NetworkSettings
from plygym.envs.core.options import option


@dataclass(frozen=True)
class DqnSettings(NetworkSettings):
    model = "stable_baselines3:DQN"
    policy = "plygym.agents.algorithms.policy:ValuePolicy"
    has_policy = False

    epochs: int = option(1, "how often a step is replayed, on average", low=1, high=100)
    replay_buffer: int = option(100_000, "the steps kept for replay", low=1, high=10**9)
    target_update: int = option(
        10_000, "steps between copies to the target network", low=1, high=10**12
    )

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {
            "buffer_size": max(self.replay_buffer, self.envs),
            "batch_size": self.minibatch,
            "train_freq": self.rollout,
            "gradient_steps": -(-self.epochs * self.envs * self.rollout // self.minibatch),
            "target_update_interval": self.target_update,
        }

    def steps_held(self) -> int:
        return 2 * self.replay_buffer  # Each has the observation after it too.

    def steps_a_pass(self) -> int:
        return max(self.envs, self.minibatch)
