"""For trainers that want the mask in the observation."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from plygym.envs.core.errors import InputError


class MaskInObservation(
    gym.Wrapper[dict[str, Any], Any, Any, Any], gym.utils.RecordConstructorArgs
):
    """Makes the observation a dict of the planes and the mask.

    `keys` names the two. `dtype` and `mask_dtype` are their types; the mask's is by default the
    planes'. `flat` gives the planes one axis.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        keys: tuple[str, str] = ("observation", "action_mask"),
        dtype: DTypeLike = "float32",
        mask_dtype: DTypeLike | None = None,
        flat: bool = False,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, keys=keys, dtype=dtype, mask_dtype=mask_dtype, flat=flat
        )
        gym.Wrapper.__init__(self, env)
        if isinstance(keys, str) or len(set(keys)) != 2:
            raise InputError(f"keys must be two different names, not {keys!r}")
        planes, actions = env.observation_space, env.action_space
        if not isinstance(planes, spaces.Box) or not isinstance(actions, spaces.Discrete):
            raise InputError(f"{env} does not have a plygym env's spaces")
        low, high = (
            (bound.ravel() if flat else bound).astype(dtype) for bound in (planes.low, planes.high)
        )
        kind: Any = np.dtype(dtype if mask_dtype is None else mask_dtype)
        self._keys = keys
        self._spaces = (
            spaces.Box(low, high, dtype=low.dtype),
            spaces.Box(0, 1, (int(actions.n),), kind),
        )
        self.observation_space = spaces.Dict(dict(zip(keys, self._spaces, strict=True)))

    def _joined(self, planes: Any, info: dict[str, Any]) -> dict[str, Any]:
        parts = zip(self._keys, (planes, info["action_mask"]), self._spaces, strict=True)
        return {key: part.astype(space.dtype).reshape(space.shape) for key, part, space in parts}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        planes, info = self.env.reset(seed=seed, options=options)
        return self._joined(planes, info), info

    def step(self, action: Any) -> Any:
        planes, reward, terminated, truncated, info = self.env.step(action)
        return self._joined(planes, info), reward, terminated, truncated, info
