"""Stable-Baselines3's PPO. It gets no mask."""

from dataclasses import dataclass
from typing import Any

from plygym.agents.algorithms.a2c import ActorCriticSettings
from plygym.envs.core.options import option
from plygym.envs.errors import InputError


@dataclass(frozen=True)
class PpoSettings(ActorCriticSettings):
    model = "stable_baselines3:PPO"
    policy = "plygym.agents.algorithms.policy:UnmaskedPolicy"

    epochs: int = option(1, "passes over each rollout", low=1, high=100)
    clip_range: float = option(0.2, "PPO's clipping of the policy's change", low=0, high=10)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.envs * self.rollout % self.minibatch == 1:
            raise InputError("minibatch leaves a last batch of one step, which PPO cannot scale")

    def arguments(self) -> dict[str, Any]:
        size = min(self.minibatch, self.envs * self.rollout)
        own = {"batch_size": size, "n_epochs": self.epochs, "clip_range": self.clip_range}
        return super().arguments() | own
