"""Any agent behind Stable-Baselines3's `predict`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plygym.envs.agent import AgentSpec, Array, Briefing, resolve
from plygym.envs.errors import InputError
from plygym.envs.game import Game
from plygym.envs.seeds import Job, first_seed


class Predictor:
    """An agent for a loop of your own. It also keeps the agent protocol."""

    def __init__(self, spec: AgentSpec, briefing: Briefing, seed: int) -> None:
        self.agent = resolve(spec, briefing)
        self.observation_space = briefing.observation_space
        self.action_space = briefing.action_space
        self._seeds = np.random.default_rng(first_seed(Job.AGENT, seed))
        self._started = 0

    def start(self, slots: Array, seeds: Array) -> None:
        self.agent.start(slots, seeds)

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        return self.agent.act(observations, masks, slots)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """The action for one observation, or the actions for a batch; and `state` as it came.

        Row i of every batch must show the same game, since an agent may remember it.
        `episode_start` marks the rows whose game is new. A PettingZoo observation brings its own
        mask. `deterministic` changes nothing: the seed decides an agent's random choices.
        """
        if isinstance(observation, Mapping):
            observation, action_masks = observation["observation"], observation["action_mask"]
        if action_masks is None:
            raise InputError("predict needs action_masks: pass env.action_masks()")
        observations, masks = np.asarray(observation), np.asarray(action_masks, np.bool_)
        shape, actions = self.observation_space.shape, int(self.action_space.n)
        alone = observations.shape == shape
        if alone:
            observations = observations[None]
        rows = len(observations) if observations.ndim else 0
        if observations.shape[1:] != shape or masks.size != rows * actions:
            raise InputError(
                f"this agent takes observations of shape {shape} and masks of {actions} actions, "
                f"alone or in a batch, not {np.shape(observation)} and {masks.shape}"
            )
        slots = np.arange(rows)
        if rows > self._started or episode_start is not None:
            new = slots[(slots >= self._started) | np.asarray(episode_start, np.bool_)]
            if len(new):
                self.start(new, self._seeds.integers(2**64, size=len(new), dtype=np.uint64))
            self._started = max(self._started, rows)
        chosen = self.act(observations, masks.reshape(rows, actions).view(np.int8), slots)
        return (chosen[0] if alone else chosen), state


def make_agent(spec: AgentSpec, env: Any, seed: int = 0) -> Predictor:
    """The agent `spec` for `env`, with Stable-Baselines3's `predict`.

    `env` is any of our envs, wrapped or not, or a Gymnasium or SB3 vector env over them. The
    agent is told its spaces and public options only.
    """
    game = getattr(getattr(env, "unwrapped", env), "game", None)
    if game is None and hasattr(env, "unwrapped") and hasattr(env.unwrapped, "get_attr"):
        game = env.unwrapped.get_attr("game")[0]
    if not isinstance(game, Game):
        raise InputError(f"make_agent needs a plygym env, not {env!r}")
    return Predictor(spec, game.briefing(), seed)
