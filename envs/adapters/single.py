"""Any game as a `gymnasium.Env`."""

from typing import Any

import gymnasium as gym

from plygym.envs.adapters.base import SingleEnvBase
from plygym.envs.adapters.render import METADATA
from plygym.envs.compiled.bits import Array
from plygym.envs.core.kernels import Outcome
from plygym.envs.core.seeds import checked_seed
from plygym.envs.core.state import NOBODY, End, is_terminal
from plygym.envs.factory import make_config

_TRUNCATED = int(End.TRUNCATED)  # A plain int compares faster.


class GameEnv(SingleEnvBase, gym.Env[Array, Any]):
    """One game, played alone, against `opponent`, or for both sides."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(make_config(game, options), render_mode)
        self.metadata = dict(METADATA)
        self.observation_space = self.game.observation_space()
        self.action_space = self.game.action_space()
        self._two_players = self.game.spec.players == 2
        self._viewer = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        self._start(seed, options)
        if seed is not None:
            super().reset(seed=checked_seed(seed))
        observation, mask, outcome = self._show(NOBODY)
        self._viewer = outcome.player
        return observation, self._info(mask, outcome)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation, mask, outcome = self._play(action)
        mover, end = self._viewer, outcome.end
        if self._batch.opponent is None:
            self._viewer = outcome.player
        info = self._info(mask, outcome)
        if end:
            info["score"] = float(self._batch.states["score"][0, mover])
        reward = outcome.reward_1 if mover else outcome.reward_0
        return observation, reward, is_terminal(end), end == _TRUNCATED, info

    def _info(self, mask: Array, outcome: Outcome) -> dict[str, Any]:
        info: dict[str, Any] = {"action_mask": mask, "illegal": outcome.illegal}
        if self.game.reports_waste:
            info["wasted"] = outcome.wasted
        if self._two_players:
            info["player"] = self._viewer
        return info

    def _unseeded(self) -> int:
        return int(self.np_random.integers(2**63))
