"""Random legal play in Jumanji and EnvPool."""

from typing import Any

import envpool
import jax
import jax.numpy as jnp
import numpy as np
from jumanji.wrappers import AutoResetWrapper

from benchmarks.harness import Job


def any_legal(key: Any, masks: Any) -> Any:
    """One draw a game, which costs JAX less than `categorical`'s one for each action."""
    passed = jnp.cumsum(masks, axis=1)
    return (passed <= jax.random.uniform(key, (len(masks), 1)) * passed[:, -1:]).sum(axis=1)


def jumanji_play(env: Any, games: int = 1024) -> Job:
    """One jitted call a step, which draws the actions too."""
    env = AutoResetWrapper(env)

    @jax.jit
    def advance(state: Any, timestep: Any, key: Any) -> Any:
        key, choice = jax.random.split(key)
        masks = timestep.observation.action_mask
        actions = any_legal(choice, masks.reshape(games, -1))
        if masks.ndim == 3:
            actions = jnp.stack(jnp.divmod(actions, masks.shape[2]), axis=1)
        return *jax.vmap(env.step)(state, actions), key

    key = jax.random.PRNGKey(0)
    carried = *jax.vmap(env.reset)(jax.random.split(key, games)), key

    def job() -> int:
        nonlocal carried
        for _ in range(5):
            carried = advance(*carried)
        jax.block_until_ready(carried)
        return 5 * games

    return job


def envpool_play(name: str, sampler: Any, games: int = 1024) -> Job:
    """With our compiled sampler, so that only the env differs. Steps that reset are counted."""
    envs, slots = envpool.make_gymnasium(name, num_envs=games, num_threads=1), np.arange(games)
    observations, _ = envs.reset()
    sampler.start(slots, slots)
    unused = np.zeros((games, *sampler.observation_space.shape), np.int8)

    def job() -> int:
        nonlocal observations
        for _ in range(5):
            masks = observations["action_mask"]
            cells = sampler.act(unused, masks.reshape(games, -1), slots)
            actions = np.stack(np.divmod(cells, masks.shape[2]), axis=1).astype(np.int32)
            observations, *_ = envs.step(actions)
        return 5 * games

    return job
