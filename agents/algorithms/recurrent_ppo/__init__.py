"""Masked PPO for a network with a memory, by backpropagation through each rollout."""

from dataclasses import dataclass

from plygym.agents.algorithms.maskable_ppo import MaskablePpoSettings
from plygym.envs.core.options import option
from plygym.envs.errors import InputError


@dataclass(frozen=True)
class RecurrentPpoSettings(MaskablePpoSettings):
    model = "plygym.agents.algorithms.recurrent_ppo.model:RecurrentMaskablePPO"
    policy = "plygym.agents.algorithms.recurrent_ppo.model:RecurrentPolicy"

    units: int = option(64, "the size of the recurrent state", low=1, high=4096)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.symmetric:
            raise InputError("recurrent-ppo cannot be symmetric: it remembers one view of a game")
        if self.rollout < 2:
            raise InputError("recurrent-ppo learns what to remember within a rollout of 2 or more")

    def recurrent_units(self) -> int:
        return self.units

    def steps_a_pass(self) -> int:
        return max(super().steps_a_pass(), self.rollout)
