"""Any game as a `gymnasium.Env`."""

import sys
import traceback
from typing import Any

import gymnasium as gym

from plygym.envs.adapters.base import SingleEnvBase
from plygym.envs.adapters.render import METADATA
from plygym.envs.compiled.bits import Array
from plygym.envs.core.seeds import checked_seed
from plygym.envs.core.state import NOBODY, End, is_terminal
from plygym.envs.factory import make_config

_TRUNCATED = int(End.TRUNCATED)  # A plain int compares faster.


def _is_called_by_minari() -> bool:
    """Its DataCollector needs the same keys in every info, and has no way to say so.

    Everybody else must find `score` in the last info alone, since programs test for that key.
    """
    callers = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe())
    )
    return any(name.startswith("minari.data_collector") for name in callers)


class GameEnv(SingleEnvBase, gym.Env[Array, Any]):
    """One game, played alone, against `opponent`, or for both sides."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(make_config(game, options), render_mode)
        self.metadata = dict(METADATA)
        self.observation_space = self.game.observation_space()
        self.action_space = self.game.action_space()
        self._two_players = self.game.spec.players == 2
        self._viewer, self._is_collected = 0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        self._is_collected = "minari" in sys.modules and _is_called_by_minari()
        if self._is_collected and options:
            options = {key: value for key, value in options.items() if key != "minari_autoseed"}
        self._start(seed, options)
        if seed is not None:
            super().reset(seed=checked_seed(seed))
        observation, mask, outcome = self._show(NOBODY)
        self._viewer = outcome.player
        return observation, self._info(mask, outcome.illegal, outcome.wasted)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation, mask, (reward_0, reward_1, player, end, illegal, wasted) = self._play(action)
        mover, self._viewer = self._viewer, player if self._seat == NOBODY else self._seat
        reward, info = reward_1 if mover else reward_0, self._info(mask, illegal, wasted)
        if not end:
            return observation, reward, False, False, info
        info["score"] = float(self._batch.states["score"][0, mover])
        return observation, reward, is_terminal(end), end == _TRUNCATED, info

    def _info(self, mask: Array, illegal: bool, wasted: bool) -> dict[str, Any]:
        info: dict[str, Any] = {"action_mask": mask, "illegal": illegal}
        if self.game.reports_waste:
            info["wasted"] = wasted
        if self._two_players:
            info["player"] = self._viewer
        if self._is_collected:
            info["score"] = 0.0
        return info

    def _unseeded(self) -> int:
        return int(self.np_random.integers(2**63))
