"""`plygym.search` beside mctx on Pgx's Othello, with a network that costs nothing."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx

import plygym
from benchmarks.harness import Job, choose, compare

OTHELLO = pgx.make("othello")


def same_positions(games: int, moves: int) -> tuple[Any, Any]:
    """Ours and Pgx's, after the same random moves."""
    ours, step = plygym.make_states("reversi", games), jax.jit(jax.vmap(OTHELLO.step))
    theirs = jax.vmap(OTHELLO.init)(jax.random.split(jax.random.PRNGKey(0), games))
    for _ in range(moves):
        actions = choose(ours.masks)
        ours, theirs = ours.step(actions), step(theirs, actions)
    return ours, theirs


def mctx_search(policy: Any, network: Callable[[Any], Any], **options: Any) -> Any:
    """As Pgx's AlphaZero calls it. `network` takes the mover's discs and the other's, flat."""

    def evaluate(state: Any) -> tuple[Any, Any]:
        discs = state.observation.transpose(0, 3, 1, 2).reshape(-1, 128)
        logits, values = network(discs.astype(jnp.float32))
        logits = logits - logits.max(axis=1, keepdims=True)
        return jnp.where(state.legal_action_mask, logits, jnp.finfo(logits.dtype).min), values

    def step(_parameters: Any, _key: Any, actions: Any, state: Any) -> Any:
        movers, state = state.current_player, jax.vmap(OTHELLO.step)(state, actions)
        logits, values = evaluate(state)
        return mctx.RecurrentFnOutput(
            reward=state.rewards[jnp.arange(len(movers)), movers],
            discount=jnp.where(state.terminated, 0.0, -1.0),
            prior_logits=logits,
            value=jnp.where(state.terminated, 0.0, values),
        ), state

    def search(key: Any, state: Any) -> Any:
        logits, values = evaluate(state)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=state)
        return policy((), key, root, step, invalid_actions=~state.legal_action_mask, **options)

    return jax.jit(search)


def _jobs(games: int, simulations: int, method: str) -> tuple[Job, Job]:
    ours, theirs = same_positions(games, 20)
    logits, values = np.zeros((games, 65), np.float32), np.zeros(games, np.float32)
    policy = mctx.gumbel_muzero_policy if method == "gumbel" else mctx.muzero_policy
    their_search = mctx_search(
        policy,
        lambda discs: (jnp.zeros((len(discs), 65)), jnp.zeros(len(discs))),
        num_simulations=simulations,
    )

    def evaluate(observations: Any) -> Any:
        return logits[: len(observations)], values[: len(observations)]

    def our_job() -> int:
        return int(plygym.search(ours, evaluate, simulations, method=method).visits.sum())

    def their_job() -> int:
        jax.block_until_ready(their_search(jax.random.PRNGKey(0), theirs))
        return games * simulations

    return our_job, their_job


def main() -> None:
    cases = [(1024, 32), (1, 32), (128, 200)]
    for games, simulations, method in [*((*each, "gumbel") for each in cases), (1024, 32, "puct")]:
        ours, theirs = _jobs(games, simulations, method)
        compare(f"{method}: {games:,} x {simulations} simulations", ours, "mctx", theirs)
