"""AlphaZero: a network learns from its own tree search in self-play."""

from dataclasses import dataclass
from typing import Any

from plygym.agents.settings import NetworkSettings
from plygym.envs.core.options import option


@dataclass(frozen=True)
class AlphaZeroSettings(NetworkSettings):
    trainer = "plygym.agents.algorithms.alphazero.trainer:AlphaZeroTrainer"

    simulations: int = option(8, "of the search for each move of self-play", low=1, high=10_000)
    play_simulations: int = option(200, "with which the run plays by default", low=0, high=100_000)
    method: str = option("gumbel", "of the search: gumbel, puct", choices=("gumbel", "puct"))
    td_lambda: float = option(0.92, "lambda of the returns", low=0, high=1)
    play_temperature: float = option(8.0, "divides the logits when it plays", low=0.01, high=1000)
    exploration: float = option(0.0, "the share of random moves", low=0, high=1)
    random_moves: int = option(0, "the most that open a game, if opening is less", low=0, high=100)
    buffer: int = option(250_000, "the latest steps, kept to learn from", low=1, high=10**9)
    reuse: float = option(3.0, "how often a step is learned from, on average", low=0.01, high=1000)
    value_weight: float = option(2.0, "of the value's loss, beside the policy's", low=0, high=1000)
    weight_decay: float = option(0.05, "AdamW's", low=0, high=10)

    def self_play_search(self) -> dict[str, Any]:
        return {"simulations": self.simulations, "method": self.method, "skip_forced": True}

    def agents_search(self) -> dict[str, Any]:
        # A trained policy is so sharp that a search would never try a sacrifice that it dislikes.
        longer = {"simulations": self.play_simulations, "temperature": self.play_temperature}
        return self.self_play_search() | longer | {"considered": 8}

    def buffer_steps(self) -> int:
        return max(min(self.buffer, self.steps), self.envs * self.rollout)

    def steps_held(self) -> int:
        return self.buffer_steps() + super().steps_held()

    def steps_a_pass(self) -> int:
        return max(self.envs, self.minibatch)

    def uses(self, name: str) -> bool:
        return super().uses(name) and name not in ("gamma", "choice_weight", "skip_known")
