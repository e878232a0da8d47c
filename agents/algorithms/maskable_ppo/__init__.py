"""sb3-contrib's MaskablePPO, with a loop that keeps up with the envs."""

from dataclasses import dataclass

from plygym.agents.algorithms.ppo import PpoSettings


@dataclass(frozen=True)
class MaskablePpoSettings(PpoSettings):
    model = "plygym.agents.algorithms.maskable_ppo.model:TensorMaskablePPO"
    policy = "plygym.agents.algorithms.policy:MaskedPolicy"
