"""Stable-Baselines3's A2C. It gets no mask."""

from dataclasses import dataclass
from typing import Any

from plygym.agents.settings import NetworkSettings
from plygym.envs.core.options import option


@dataclass(frozen=True)
class ActorCriticSettings(NetworkSettings):
    gae_lambda: float = option(0.95, "lambda of the advantage estimate", low=0, high=1)
    entropy: float = option(0.0, "the weight of the entropy bonus", low=0, high=10)

    def arguments(self) -> dict[str, Any]:
        own = {"n_steps": self.rollout, "gae_lambda": self.gae_lambda, "ent_coef": self.entropy}
        return super().arguments() | own


@dataclass(frozen=True)
class A2cSettings(ActorCriticSettings):
    model = "stable_baselines3:A2C"
    policy = "plygym.agents.algorithms.policy:UnmaskedPolicy"

    def steps_a_pass(self) -> int:
        return self.steps_held()

    def uses(self, name: str) -> bool:
        return super().uses(name) and (name != "minibatch" or self.imitate is not None)
