"""The native vector env as a `VecEnv` of Stable-Baselines3."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from plygym.envs.bits import Array
from plygym.envs.seeds import Job, first_seed
from plygym.envs.vector import GameVectorEnv


class GameVecEnv(VecEnv):
    """`num_envs` games of an id or a short name. `options` are those of `gym.make`.

    At an episode's end the info holds `episode` with the return `r`, the length `l`, and the
    game's `score`, so no `VecMonitor` is needed.
    """

    def __init__(self, env_id: str, num_envs: int, **options: Any) -> None:
        self.env = GameVectorEnv(env_id, num_envs, AutoresetMode.SAME_STEP, **options)
        self.game = self.env.game
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> Array:
        # With seed + i, runs seeded 0 and 1 would share nearly all their games.
        seed = None if self._seeds[0] is None else first_seed(Job.TRAINING, self._seeds[0])
        observations, info = self.env.reset(seed=seed, options=self._options[0])
        self._masks: Array = info["action_mask"]
        self._returns[:] = self._lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        self._masks = info["action_mask"]
        self._returns += rewards
        self._lengths += 1
        over = terminated | truncated
        infos: list[dict[str, Any]] = [{"illegal": flag} for flag in info["illegal"].tolist()]
        for slot in over.nonzero()[0].tolist():
            final = info["final_info"]
            episode = {"r": float(self._returns[slot]), "l": int(self._lengths[slot])}
            if "score" in final and final["_score"][slot]:
                episode["score"] = float(final["score"][slot])
            infos[slot] = {
                "illegal": bool(final["illegal"][slot]),
                "terminal_observation": info["final_obs"][slot],
                "TimeLimit.truncated": bool(truncated[slot] and not terminated[slot]),
                "episode": episode,
            }
            self._returns[slot] = self._lengths[slot] = 0
        return observations, rewards.astype(np.float32), over, infos

    def action_masks(self) -> Array:
        return self._masks.copy()

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> Any:
        """Call a method of the vector env that gives a row for each game, and pick rows."""
        method = (
            self.action_masks if method_name == "action_masks" else getattr(self.env, method_name)
        )
        rows = method(*arguments, **keywords)
        return rows if indices is None else [rows[slot] for slot in self._get_indices(indices)]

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
