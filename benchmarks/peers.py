"""Random legal play in Jumanji and EnvPool."""

from typing import Any

import envpool
import jax
import jax.numpy as jnp
import numpy as np
from jumanji.wrappers import AutoResetWrapper

from benchmarks.harness import Job, choose


def jumanji_play(env: Any, games: int = 1024) -> Job:
    """One jitted call a step."""
    env = AutoResetWrapper(env)

    @jax.jit
    def advance(state: Any, timestep: Any, actions: Any) -> Any:
        masks = timestep.observation.action_mask
        if masks.ndim == 3:
            actions = jnp.stack(jnp.divmod(actions, masks.shape[2]), axis=1)
        return jax.vmap(env.step)(state, actions)

    state, timestep = jax.vmap(env.reset)(jax.random.split(jax.random.PRNGKey(0), games))

    def job() -> int:
        nonlocal state, timestep
        for _ in range(5):
            actions = choose(timestep.observation.action_mask)
            state, timestep = jax.block_until_ready(advance(state, timestep, actions))
        return 5 * games

    return job


def envpool_play(name: str, games: int = 1024) -> Job:
    """Steps that reset are counted."""
    envs = envpool.make_gymnasium(name, num_envs=games, num_threads=1)
    observations, _ = envs.reset()

    def job() -> int:
        nonlocal observations
        for _ in range(5):
            masks = observations["action_mask"]
            actions = np.stack(np.divmod(choose(masks), masks.shape[2]), axis=1).astype(np.int32)
            observations, *_ = envs.step(actions)
        return 5 * games

    return job
