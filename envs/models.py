"""A model with Stable-Baselines3's `predict` as an agent, shown what it was trained on.

Only attributes of the model are read here, so that a model of another library needs no torch.
"""

import copy
import inspect
import math
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import Briefing, with_room
from plygym.envs.errors import InputError
from plygym.envs.sampling import Sampler

Inputs = dict[str | None, Array]
"""A model's observations by key. One that is no dict stands under None."""

_HOW_TO_WRAP = (
    "load it with the VecNormalize or VecFrameStack that it was trained under, as in "
    "load(path, env=VecNormalize.load(...)), or pass a function that prepares its observations"
)

# SB3's policies keep their last distribution in an attribute, so two threads would swap answers.
_predicting = threading.RLock()


class Prepared(NamedTuple):
    """Observations that have been through the model's own wrappers already."""

    inputs: Inputs


def by_key(value: Any) -> dict[str | None, Any]:
    """The parts of an observation or its space."""
    return dict(value.items()) if isinstance(value, Mapping) else {None: value}


def _joined(inputs: Inputs) -> Any:
    return inputs.get(None, inputs)


def _is_a(wrapper: object, name: str) -> bool:
    return any(kind.__name__ == name for kind in type(wrapper).__mro__)


class _Normalise:
    def __init__(self, wrapper: Any) -> None:
        self.wrapper = wrapper

    def start(self, slots: Array) -> None:
        pass

    def __call__(self, inputs: Inputs, slots: Array) -> Inputs:
        # The wrapper's statistics stay as they are.
        return by_key(self.wrapper.normalize_obs(_joined(inputs)))

    def __deepcopy__(self, memo: object) -> "_Normalise":
        return self


class _Stack:
    """`VecFrameStack` by slot: the latest frames, with zeros for those before the first."""

    def __init__(self, wrapper: Any) -> None:
        stacks = wrapper.stacked_obs
        parts = getattr(stacks, "sub_stacked_observations", {None: stacks})
        self.axes = {key: part.stack_dimension for key, part in parts.items()}
        self.frames = {key: part.stacked_obs[:0].copy() for key, part in parts.items()}

    def start(self, slots: Array) -> None:
        for key, frames in self.frames.items():
            self.frames[key] = with_room(frames, slots.max(initial=0) + 1)
            self.frames[key][slots] = 0

    def __call__(self, inputs: Inputs, slots: Array) -> Inputs:
        for key, axis in self.axes.items():
            older = np.split(self.frames[key][slots], [inputs[key].shape[axis]], axis)[1]
            self.frames[key][slots] = np.concatenate([older, inputs[key]], axis)
        return {key: frames[slots] for key, frames in self.frames.items()}


class ModelAgent:
    """Plays the model's likeliest action. A recurrent model's state is kept by slot."""

    def __init__(self, model: Any, briefing: Briefing) -> None:
        theirs, ours = getattr(model, "action_space", None), briefing.action_space
        if theirs is not None and getattr(theirs, "n", None) != ours.n:
            raise InputError(
                f"the model's action_space is {theirs}, but this {briefing.game} has {ours}"
            )
        self.model, self.sampler = model, Sampler(briefing)
        self.keywords = set(inspect.signature(model.predict).parameters)
        self.state: list[Array] | None = None
        self.is_new = np.zeros(0, np.bool_)
        self.steps: list[_Normalise | _Stack] = []
        self.refusal = None
        """Why the game's own observations will not do. Those of the model's own env still may."""
        try:
            self.parts = _parts(self._unwrap(briefing), briefing)
            self._check_training(briefing)
        except InputError as error:
            self.refusal = f"{error}; {_HOW_TO_WRAP}"

    @property
    def has_wrappers(self) -> bool:
        """Whether the model was trained on other observations than the game's own."""
        return bool(self.steps or self.refusal)

    def _unwrap(self, briefing: Briefing) -> Any:
        """Note what the model's vector wrappers do, and return the space beneath them."""
        env: Any = getattr(self.model, "env", None)
        space = getattr(self.model, "observation_space", None)
        while hasattr(env, "venv"):
            if _is_a(env, "VecFrameStack"):
                self.steps.insert(0, _Stack(env))
            elif _is_a(env, "VecNormalize") and env.norm_obs:
                self.steps.insert(0, _Normalise(env))
            elif env.observation_space != env.venv.observation_space:
                raise InputError(f"the model's {type(env).__name__} changes its observations")
            env, space = env.venv, env.venv.observation_space
        return briefing.observation_space if space is None else space

    def _check_training(self, briefing: Briefing) -> None:
        """Look for signs that the model learned from other numbers than the game gives."""
        model, ours = self.model, briefing.observation_space
        last = getattr(model, "_last_obs", None)
        if last is not None and not any(isinstance(step, _Normalise) for step in self.steps):
            is_plain = all(((each >= 0) & (each % 1 == 0)).all() for each in by_key(last).values())
        else:
            # On-policy algorithms store this only under VecNormalize, and keep it in a saved file.
            is_plain = (
                getattr(model, "_last_original_obs", None) is None
                or getattr(model, "_vec_normalize_env", None) is not None
                or not hasattr(model, "gae_lambda")
            ) and all(
                is_mask
                or space.dtype.kind != "f"
                or np.array_equal(space.high.flat, ours.high.flat)
                for space, is_mask in self.parts.values()
            )
        if not is_plain:
            raise InputError("the model was trained on observations that a wrapper had rescaled")

    def __deepcopy__(self, memo: dict[int, Any]) -> "ModelAgent":
        twin, memo[id(self.model)] = object.__new__(ModelAgent), self.model
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Without the model's env, buffers and logger, which need not pickle."""
        model = copy.copy(self.model)
        for name in {*getattr(model, "_excluded_save_params", list)()} - {"policy", "device"}:
            setattr(model, name, None)
        return vars(self) | {"model": model}

    def start(self, slots: Array, seeds: Array) -> None:
        slots = np.asarray(slots)
        self.is_new = with_room(self.is_new, slots.max(initial=0) + 1)
        self.is_new[slots] = True
        self.sampler.start(slots, seeds)
        for step in self.steps:
            step.start(slots)

    def act(self, observations: Any, masks: Array, slots: Array) -> Array:
        is_prepared = isinstance(observations, Prepared)
        inputs = observations.inputs if is_prepared else self._prepare(observations, masks, slots)
        with _predicting:
            actions = self._predict(inputs, masks, slots)
            policy = getattr(self.model, "policy", self.model)
            if self.sampler.plane is not None and hasattr(policy, "action_dist"):
                logits = policy.action_dist.distribution.logits.cpu().numpy()
                self.sampler.redraw(actions, logits, slots, None if is_prepared else observations)
        return actions

    def _prepare(self, observations: Array, masks: Array, slots: Array) -> Inputs:
        if self.refusal:
            raise InputError(self.refusal)
        inputs = {
            key: np.asarray(masks if is_mask else observations, space.dtype).reshape(
                -1, *space.shape
            )
            for key, (space, is_mask) in self.parts.items()
        }
        for step in self.steps:
            inputs = step(inputs, slots)
        return inputs

    def _predict(self, inputs: Inputs, masks: Array, slots: Array) -> Array:
        offered: dict[str, Any] = {"action_masks": masks}
        if self.state is not None:
            self.state = [with_room(part, len(self.is_new)) for part in self.state]
            for part in self.state:
                part[slots[self.is_new[slots]]] = 0
            # SB3's states are (layers, games, units).
            offered["state"] = tuple(part[slots].swapaxes(0, 1) for part in self.state)
        offered["episode_start"], self.is_new[slots] = self.is_new[slots], False
        keywords = {name: value for name, value in offered.items() if name in self.keywords}
        actions, state = self.model.predict(_joined(inputs), deterministic=True, **keywords)
        if state is not None:
            self._keep(state, slots)
        return np.array(actions)

    def _keep(self, state: Any, slots: Array) -> None:
        fits = isinstance(state, tuple | list) and "state" in self.keywords
        if not fits or any(np.shape(part)[1:2] != (len(slots),) for part in state):
            raise InputError(
                "a model's state must be a tuple of arrays with the games on axis 1, as SB3's is, "
                "and predict must take it as state; else give an object with start and act"
            )
        rows = [np.asarray(part).swapaxes(0, 1) for part in state]
        self.state = self.state or [with_room(part[:0], len(self.is_new)) for part in rows]
        for kept, part in zip(self.state, rows, strict=True):
            kept[slots] = part


def _parts(space: Any, briefing: Briefing) -> dict[str | None, tuple[Any, bool]]:
    """Each part of the model's space, and whether it is the mask. The planes may be flattened."""
    shape, actions = briefing.observation_space.shape, int(briefing.action_space.n)
    parts = {
        key: (part, isinstance(space, spaces.Dict) and part.shape == (actions,))
        for key, part in by_key(space).items()
    }
    planes = [part.shape for part, is_mask in parts.values() if not is_mask]
    if planes not in ([shape], [(math.prod(shape),)]):
        raise InputError(
            f"the model's observation_space has size {', '.join(map(str, planes))}, "
            f"but this {briefing.game} has {shape}"
        )
    return parts
