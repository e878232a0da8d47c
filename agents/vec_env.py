"""The native vector env as a `VecEnv` of Stable-Baselines3."""

from typing import Any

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
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        self._masks = info["action_mask"]
        self._returns += rewards
        self._lengths += 1
        over = terminated | truncated
        infos: list[Info] = [{"illegal": flag} for flag in info["illegal"].tolist()]
        for key in info.keys() & {"wasted", "player"}:
            for each, value in zip(infos, info[key].tolist(), strict=True):
                each[key] = value
        if over.any():
            slots, final = over.nonzero()[0], info["final_info"]
            self._note_resets(info, slots)
            for slot, last in zip(slots.tolist(), _by_game(final, slots), strict=True):
                episode = {"r": float(self._returns[slot]), "l": int(self._lengths[slot])}
                if "score" in final and final["_score"][slot]:
                    episode["score"] = last["score"] = float(final["score"][slot])
                infos[slot] = last | {
                    "terminal_observation": info["final_obs"][slot],
                    "TimeLimit.truncated": bool(truncated[slot] and not terminated[slot]),
                    "episode": episode,
                }
            self._returns[slots] = self._lengths[slots] = 0
        return observations, rewards.astype(np.float32), over, infos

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
