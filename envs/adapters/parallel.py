"""A game in which both players choose at once, as a PettingZoo Parallel env."""

from collections.abc import Mapping
from typing import Any

from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from plygym.envs.adapters.aec import AGENTS, GameAECEnv, View, without_test_key
from plygym.envs.core.config import read_position, reset_options
from plygym.envs.core.states import States
from plygym.envs.errors import InputError

Infos = dict[str, dict[str, Any]]

_SEALED = "both players choose at once, so a position has no sealed choice"


class GameParallelEnv(ParallelEnv):  # type: ignore[misc]
    """Each step is a round of the AEC game, in which neither sees the other's choice."""

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.turns = turns = GameAECEnv(game, render_mode, **options)
        self._batch = turns._batch
        stock = self._batch.config.positions
        if stock is not None and stock["player"].any():
            raise InputError(_SEALED)
        if self._batch.config.opening % 2:
            raise InputError("both players choose at once, so opening must be even")
        self.game, self.metadata, self.render_mode = turns.game, turns.metadata, turns.render_mode
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.state_space, self.possible_agents = turns.state_space, list(AGENTS)
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, View], Infos]:
        text = reset_options(without_test_key(options), ["position"]).get("position")
        if text is not None and read_position(self.game, text)["player"][0]:
            raise InputError(_SEALED)
        self.turns.reset(seed, options)
        self.agents = list(AGENTS)
        return self._views(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, View], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        turns = self.turns
        if not self.agents:
            raise ResetNeeded("no game is in progress: call reset()")
        if not isinstance(actions, Mapping) or actions.keys() != set(AGENTS):
            raise InputError(f"actions must map each of {', '.join(AGENTS)} to its action")
        for action in [turns._checked(actions[agent]) for agent in AGENTS]:
            turns.step(action)
        if not turns._playing:
            self.agents = []
        ends = dict(turns.terminations), dict(turns.truncations)
        return self._views(), dict(turns.rewards), *ends, self._infos()

    def _views(self) -> dict[str, View]:
        return {agent: self.turns.observe(agent) for agent in AGENTS}

    def _infos(self) -> Infos:
        return {agent: dict(info) for agent, info in self.turns.infos.items()}

    def state(self) -> Any:
        return self.turns.state()

    def states(self) -> States:
        return self.turns.states()

    def position(self) -> str:
        return self.turns.position()

    def legal_moves(self) -> list[str]:
        return self.turns.legal_moves()

    def parse_move(self, text: str) -> list[int]:
        return self.turns.parse_move(text)

    def render(self) -> Any:
        return self.turns.render()

    def close(self) -> None:
        self.turns.close()
