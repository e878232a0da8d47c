"""The native vector env as a `VecEnv` of Stable-Baselines3."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from plygym.envs.adapters.vector import GameVectorEnv, Info
from plygym.envs.compiled.bits import Array
from plygym.envs.core.config import reset_options
from plygym.envs.core.seeds import Job, first_seed
from plygym.envs.core.states import States
from plygym.envs.errors import InputError


def _by_game(info: Info, slots: Array) -> list[Info]:
    """Some games' rows of a vector env's info, as their lone envs would give them."""
    infos = [{"action_mask": mask} for mask in info["action_mask"][slots]]
    for key in info.keys() & {"illegal", "wasted", "player"}:
        for each, value in zip(infos, info[key][slots].tolist(), strict=True):
            each[key] = value
    return infos


class _Infos(Sequence[Info]):
    """A dict for each game, made only if somebody looks. They cost more than the step does."""

    def __init__(self, make: Callable[[], list[Info]]) -> None:
        self._make = make

    @cached_property
    def made(self) -> list[Info]:
        return self._make()

    def __len__(self) -> int:
        return len(self.made)

    def __getitem__(self, index: Any) -> Any:
        return self.made[index]


class Step(NamedTuple):
    observations: Array
    rewards: Array
    dones: Array
    infos: Sequence[Info]
    cut_off: Array
    """The games that were truncated, whose last values a learner must add."""
    episodes: list[Info]
    """The `episode` of each game that ended."""


class GameVecEnv(VecEnv):
    """`num_envs` games of an id or a short name. `options` are those of `gym.make`.

    At an episode's end the info holds `episode` with the return `r`, the length `l`, and the
    game's `score`, so no `VecMonitor` is needed.
    """

    def __init__(self, env_id: str, num_envs: int, **options: Any) -> None:
        self.env = GameVectorEnv(env_id, num_envs, AutoresetMode.SAME_STEP, **options)
        self.game, self._batch = self.env.game, self.env._batch
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> Array:
        # With seed + i, runs seeded 0 and 1 would share nearly all their games.
        seed = None if self._seeds[0] is None else first_seed(Job.TRAINING, self._seeds[0])
        if len(self._options) != self.num_envs:
            raise InputError(f"{len(self._options)} options were set for {self.num_envs} games")
        positions = [reset_options(each, ["position"]).get("position") for each in self._options]
        observations = self._reset(np.ones(self.num_envs, np.bool_), seed, positions)
        self._reset_seeds()
        self._reset_options()
        return observations

    def _reset(self, chosen: Array, seed: Any, position: Any) -> Array:
        options = {"reset_mask": chosen, "position": position}
        observations, info = self.env.reset(seed=seed, options=options)
        self._masks: Array = self.env.action_masks()
        self._returns[chosen] = self._lengths[chosen] = 0
        self._note_resets(info, chosen.nonzero()[0])
        return observations

    def _note_resets(self, info: Info, slots: Array) -> None:
        for slot, each in zip(slots.tolist(), _by_game(info, slots), strict=True):
            self.reset_infos[slot] = each

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos, *_ = self.step_arrays(self._actions)
        return observations, rewards, dones, infos[:]  # type: ignore[return-value]

    def step_arrays(self, actions: Array) -> Step:
        """`step`, for a learner that has no need of the infos."""
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._masks = info["action_mask"]
        self._returns += rewards
        self._lengths += 1
        over, cut_off, episodes = terminated | truncated, truncated & ~terminated, []
        if len(slots := over.nonzero()[0]):
            ends = self._returns[slots].tolist(), self._lengths[slots].tolist()
            episodes = [{"r": total, "l": length} for total, length in zip(*ends, strict=True)]
            final = info["final_info"]
            if "score" in final:
                scores = final["score"][slots].tolist(), final["_score"][slots].tolist()
                for episode, score, is_scored in zip(episodes, *scores, strict=True):
                    if is_scored:
                        episode["score"] = score
            self._returns[slots] = self._lengths[slots] = 0
        infos = _Infos(partial(self._infos, info, slots, cut_off, episodes))
        rewards = rewards.astype(np.float32)
        return Step(observations, rewards, over, infos, cut_off.nonzero()[0], episodes)

    def _infos(self, info: Info, ended: Array, cut_off: Array, episodes: list[Info]) -> list[Info]:
        infos: list[Info] = [{"illegal": flag} for flag in info["illegal"].tolist()]
        for key in info.keys() & {"wasted", "player"}:
            for each, value in zip(infos, info[key].tolist(), strict=True):
                each[key] = value
        if len(ended):
            self._note_resets(info, ended)
            lasts = _by_game(info["final_info"], ended)
            for slot, last, episode in zip(ended.tolist(), lasts, episodes, strict=True):
                if "score" in episode:
                    last["score"] = episode["score"]
                infos[slot] = last | {
                    "terminal_observation": info["final_obs"][slot],
                    "TimeLimit.truncated": bool(cut_off[slot]),
                    "episode": episode,
                }
        return infos

    def play_unseen(self, slots: Array, actions: Array) -> None:
        """Play actions that end no game, and after which the same player moves, as no step."""
        self._batch.play(slots, actions)

    def states(self) -> States:
        return self.env.states()

    def action_masks(self) -> Array:
        return self._masks.copy()

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> Any:
        """A lone env's method, for each game in `indices` and for no other."""
        slots = list(self._get_indices(indices))
        if method_name == "reset":
            return self._reset_each(slots, *arguments, **keywords)
        if method_name == "action_masks" and indices is None:
            return self.action_masks()
        return self.env.call_some(slots, method_name, *arguments, **keywords)

    def _reset_each(
        self, slots: list[int], *, seed: int | None = None, options: Info | None = None
    ) -> list[tuple[Array, Info]]:
        chosen = np.zeros(self.num_envs, np.bool_)
        chosen[slots] = True
        position = reset_options(options, ["position"]).get("position")
        observations = self._reset(chosen, [seed] * self.num_envs, position)
        return [(observations[slot], self.reset_infos[slot]) for slot in slots]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        name = f"single_{attr_name}" if attr_name.endswith("_space") else attr_name
        return [getattr(self.env, name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError(
            "the games of a native vector env share options fixed at its making"
        )

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        # SB3 asks about `Monitor` to learn whether infos hold `episode`, and ours do.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return list(self.env.render())

    def close(self) -> None:
        self.env.close()
