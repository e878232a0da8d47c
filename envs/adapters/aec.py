"""Any two-player game as a PettingZoo AEC env."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from plygym.envs.adapters.base import SingleEnvBase
from plygym.envs.adapters.render import METADATA
from plygym.envs.compiled.bits import Array
from plygym.envs.core.kernels import Outcome, as_outcome
from plygym.envs.core.state import NOBODY, End, is_terminal
from plygym.envs.errors import InputError, unknown
from plygym.envs.factory import make_config

AGENTS = ("player_0", "player_1")

View = dict[str, Array]


def without_test_key(options: Any) -> Any:
    """PettingZoo's own tests reset with an option named "options", which must not raise."""
    if not isinstance(options, Mapping):
        return options
    return {name: value for name, value in options.items() if name != "options"}


class GameAECEnv(SingleEnvBase, AECEnv):  # type: ignore[misc]
    """A player who must move again, as in a multiple capture, is selected again."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        for name in ("opponent", "seat"):
            if name in options:
                raise InputError(f"{name} is for gym.make: here you move for both players")
        super().__init__(make_config(game, {**options, "opponent": None}), render_mode)
        self.metadata = {
            **METADATA,
            "name": self.game.spec.id,
            "is_parallelizable": self.game.spec.simultaneous,
        }
        self.possible_agents = list(AGENTS)
        self.action_spaces = {agent: self.game.action_space() for agent in AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=self.game.observation_space(),
                action_mask=spaces.Box(0, 1, (self.game.actions,), np.int8),
            )
            for agent in AGENTS
        }
        high = self.game.observation_space().high
        self.state_space = spaces.Box(
            0, np.concatenate([high, high, np.ones_like(high[:1])]), dtype=np.int8
        )
        self.agents: list[str] = []
        # The step's own call also shows the next player's view; `last` hands it out once.
        self._next_view: View | None = None

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed, without_test_key(options))
        self.agents = list(AGENTS)
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        flags = ("illegal", "wasted") if self.game.reports_waste else ("illegal",)
        self.infos: dict[str, Any] = {agent: dict.fromkeys(flags, False) for agent in AGENTS}
        self._owed = False
        observation, mask, outcome = self._show(NOBODY)
        self._next_view = {"observation": observation, "action_mask": mask}
        self.agent_selection = AGENTS[outcome.player]

    def step(self, action: Any) -> None:
        if not self._playing and self.agents:
            self._next_view = None
            self._was_dead_step(action)
            return
        observation, mask, outcome = self._play(action)
        reward_0, reward_1, player, end, _, wasted = outcome
        if self.game.reports_waste:
            self.infos[self.agent_selection] = {"illegal": False, "wasted": wasted}
        if reward_0 or reward_1 or end or self._owed:
            self._settle(as_outcome(outcome))
        self._next_view = {"observation": observation, "action_mask": mask}
        self.agent_selection = AGENTS[player]

    def _settle(self, outcome: Outcome) -> None:
        """The accounts of a step that pays, ends the game, or follows one that paid."""
        mover, end = self.agent_selection, outcome.end
        self._cumulative_rewards[mover] = 0.0
        self.rewards = {AGENTS[0]: outcome.reward_0, AGENTS[1]: outcome.reward_1}
        self._accumulate_rewards()
        self._owed = True
        if end:
            self.terminations = dict.fromkeys(AGENTS, is_terminal(end))
            self.truncations = dict.fromkeys(AGENTS, end == End.TRUNCATED)
            self.infos = {
                agent: self.infos[agent]
                | {"illegal": outcome.illegal and agent == mover, "score": score}
                for agent, score in zip(AGENTS, self._states()["score"][0].tolist(), strict=True)
            }

    def observe(self, agent: str) -> View:
        """A player's view. The mask is empty unless that player is still to move.

        Where both choose at once, both are to move at the start of a round.
        """
        if agent not in AGENTS:
            raise unknown("agent", agent, AGENTS)
        player = AGENTS.index(agent)
        observation, mask, outcome = self._show(player)
        if self.game.spec.simultaneous and player > outcome.player:
            mask = self.action_masks()
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """For a central critic: both players' planes, and a last one of the player to move."""
        (first, _, outcome), (second, _, _) = self._show(0), self._show(1)
        return np.concatenate([first, second, np.full_like(first[:1], outcome.player)])

    def last(self, observe: bool = True) -> tuple[View | None, float, bool, bool, dict[str, Any]]:
        if not self._started:
            self._states()
        agent, view = self.agent_selection, None
        if observe:
            view, self._next_view = self._next_view or self.observe(agent), None
        reward = self._cumulative_rewards[agent]
        return view, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]
