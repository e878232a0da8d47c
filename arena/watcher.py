"""Telling games and seats apart for an agent in a caller's loop, which says nothing of either."""

import weakref
from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.engine import Whereabouts


class EnvWatcher:
    """Follows the env that an agent was made for. The agent learns nothing else of that env."""

    def __init__(self, env: Any) -> None:
        self._env = weakref.ref(env)
        self._starts = np.zeros(0, np.uint32)
        self._trace, self._calls = -1, 0

    def _whereabouts(self, env: Any) -> Whereabouts:
        if hasattr(env, "_batch"):
            return env._batch.whereabouts()  # type: ignore[no-any-return]
        starts, players, traces = zip(*env.get_attr("_whereabouts"), strict=True)
        seats = None if players[0] is None else np.concatenate(players)
        return Whereabouts(np.concatenate(starts), seats, traces[0])

    def _shows(self, env: Any, observation: Array) -> bool:
        is_native = hasattr(env, "_batch")
        views = env._batch.first_views() if is_native else env.get_attr("_first_views")[0]
        return any(view.tobytes() == observation.tobytes() for view in views)

    def look(self, games: int, first: Array | None) -> tuple[Array | None, Array | None]:
        """Which rows have begun a new game since the last look, and each row's seat.

        Either is None where there is nothing to tell. Both are, if the observation in the `first`
        row shows that the caller plays in some other env.
        """
        env = self._env()
        if env is None or getattr(env, "closed", False) or getattr(env, "num_envs", 1) != games:
            return None, None
        starts, seats, trace = self._whereabouts(env)
        is_new = None
        if starts.tobytes() != self._starts.tobytes():
            is_new = starts != (self._starts if len(self._starts) else 0)
            self._starts = starts
        elif seats is None:
            return None, None
        if first is not None and not self._shows(env, first):
            return None, None
        if seats is not None and hasattr(env, "possible_agents") and env.game.spec.simultaneous:
            # Where both choose at once, one agent may be asked for each before either has moved.
            self._calls = self._calls + 1 if trace == self._trace and is_new is None else 0
            self._trace, seats = trace, seats ^ self._calls % 2
        return is_new, seats
