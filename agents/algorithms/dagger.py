"""Learning from a teacher's play, on fresh games and with no replay.

The student moves in half of the games, so that it also learns the positions that its own mistakes
lead to. A teacher with `odds` rates every action at once, which teaches far more than its choice.
"""

from collections import deque
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch.nn import functional

from plygym.agents.network import Network
from plygym.agents.settings import Settings
from plygym.envs.adapters.vector import GameVectorEnv
from plygym.envs.compiled.bits import Array
from plygym.envs.core.seeds import Job, first_seed
from plygym.envs.resolver import resolve

_SHARPNESS = 4.0  # The policy's logits over the odds' logits: it should favour the best cell.
_WEIGHT_OF_CHOICE = 0.003  # Beside the odds, the choice need only break their ties.


class DAgger:
    def __init__(self, env_id: str, options: dict[str, Any], settings: Settings, seed: int) -> None:
        self.env = GameVectorEnv(env_id, settings.minibatch, AutoresetMode.SAME_STEP, **options)
        self.teacher = resolve(settings.imitate, self.env.game.briefing())
        self.slots, self.seeds = np.arange(settings.minibatch), np.random.default_rng(seed)
        self.is_students = self.slots % 2 == 0
        self.scores: deque[float] = deque(maxlen=1000)
        self.observations, info = self.env.reset(seed=first_seed(Job.TRAINING, seed, 1))
        self.masks = info["action_mask"]
        self._start(self.slots)

    def _start(self, slots: Array) -> None:
        self.teacher.start(slots, self.seeds.integers(2**64, size=len(slots), dtype=np.uint64))

    def score(self) -> float | None:
        """The student's mean in its latest games."""
        return float(np.mean(self.scores)) if self.scores else None

    def teach(self, network: Network, optimizer: torch.optim.Optimizer) -> int:
        """Take a step in each game and one of the optimizer, and return the number of games."""
        device = network.scale.device
        shown = self.teacher.act(self.observations, self.masks, self.slots)
        legal = torch.as_tensor(self.masks, device=device).bool()
        logits = network.logits(torch.as_tensor(self.observations, device=device))
        masked = logits.masked_fill(~legal, -1e9)
        loss = functional.cross_entropy(masked, torch.as_tensor(shown, device=device).long())
        if hasattr(self.teacher, "odds"):
            odds = torch.as_tensor(
                self.teacher.odds(self.slots), dtype=torch.float32, device=device
            )
            loss = _WEIGHT_OF_CHOICE * loss + functional.binary_cross_entropy_with_logits(
                logits / _SHARPNESS, odds, legal.float()
            )
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()

        actions = np.where(self.is_students, masked.argmax(1).cpu().numpy(), shown)
        self.observations, _, terminated, truncated, info = self.env.step(actions)
        self.masks, over = info["action_mask"], terminated | truncated
        if over.any():
            self.scores.extend(info["final_info"]["score"][over & self.is_students].tolist())
            self._start(over.nonzero()[0])
        return len(self.slots)
