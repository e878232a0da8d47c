"""A rollout buffer whose steps stay on the network's device."""

from collections.abc import Iterator
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from torch import Tensor

Samples = MaskableRolloutBufferSamples

# In the order of `Samples`.
_SAMPLED = "observations", "actions", "values", "log_probs", "advantages", "returns", "action_masks"


class Rollouts:
    """Each of `tensors` is (steps, games, ...). As in SB3's buffer, an attribute is its array."""

    def __init__(
        self, steps: int, games: int, space: spaces.Space[Any], actions: int, device: torch.device
    ) -> None:
        self.buffer_size, self.n_envs, self.device = steps, games, device
        kinds: dict[str, tuple[Any, torch.dtype]] = {
            "observations": (space.shape, torch.int8),
            "action_masks": ((actions,), torch.int8),
            "actions": ((), torch.int64),
            "episode_starts": ((), torch.bool),
        }
        for name in ("rewards", "values", "log_probs", "advantages", "returns"):
            kinds[name] = (), torch.float32
        self.tensors = {
            name: torch.zeros((steps, games, *shape), dtype=dtype, device=device)
            for name, (shape, dtype) in kinds.items()
        }

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("tensors", ()):
            raise AttributeError(name)
        return self.tensors[name].cpu().numpy()

    def put(self, name: str, step: int, rows: Any) -> Tensor:
        """Store an array or a tensor, and return it as it is stored."""
        return self.tensors[name][step].copy_(torch.as_tensor(rows))

    def finish(self, last_values: Tensor, dones: Tensor, gamma: float, gae_lambda: float) -> None:
        """Work out the advantages and the returns."""
        values, advantages = self.tensors["values"], self.tensors["advantages"]
        discounts = gamma * ~torch.cat([self.tensors["episode_starts"][1:], dones[None]])
        later = torch.cat([values[1:], last_values[None]])
        torch.addcmul(self.tensors["rewards"] - values, discounts, later, out=advantages)
        for step in range(self.buffer_size - 2, -1, -1):
            advantages[step].addcmul_(discounts[step], advantages[step + 1], value=gae_lambda)
        torch.add(advantages, values, out=self.tensors["returns"])

    def get(self, batch_size: int) -> Iterator[Samples]:
        """All steps in a random order."""
        flat = [self.tensors[name].flatten(0, 1) for name in _SAMPLED]
        for rows in torch.split(torch.randperm(len(flat[0]), device=self.device), batch_size):
            yield Samples(*(each.index_select(0, rows) for each in flat))

    def of_games(self, games: Tensor) -> Samples:
        """All steps of some games, step by step."""
        chosen = (self.tensors[name].index_select(1, games) for name in _SAMPLED)
        return Samples(*(each.flatten(0, 1) for each in chosen))
