"""sb3-contrib's MaskablePPO, with a loop that keeps up with the envs."""

from dataclasses import dataclass
from typing import Any

from plygym.agents.algorithms.ppo import PpoSettings
from plygym.envs.core.options import option


@dataclass(frozen=True)
class MaskablePpoSettings(PpoSettings):
    model = "plygym.agents.algorithms.maskable_ppo.model:TensorMaskablePPO"
    policy = "plygym.agents.algorithms.policy:MaskedPolicy"

    reward_scale: float = option(
        1.0, "multiplies the rewards; values learn best within about 1 of 0", low=1e-12, high=1e12
    )

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"reward_scale": self.reward_scale}
