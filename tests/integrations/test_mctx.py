"""The tree search beside mctx, with the same network and the same noise."""

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pytest

import plygym
from benchmarks.tree_search import mctx_search, same_positions

GAMES = 200
WEIGHTS = np.random.default_rng(0).normal(0, 0.2, (128, 66)).astype(np.float32)


def network(discs, library=jnp):
    outputs = discs @ WEIGHTS
    return outputs[:, :-1], library.tanh(outputs[:, -1])


def evaluate(observations):
    return network(observations[:, :2].reshape(-1, 128).astype(np.float32), np)


@pytest.mark.parametrize(("simulations", "considered"), [(3, 16), (16, 16), (50, 5), (200, 16)])
def test_gumbel_has_the_visits_targets_and_actions_of_mctx(simulations, considered):
    ours, theirs = same_positions(GAMES, 24)
    options = {"num_simulations": simulations, "max_num_considered_actions": considered}
    found = mctx_search(mctx.gumbel_muzero_policy, network, **options)(jax.random.key(1), theirs)
    noise = np.asarray(found.search_tree.extra_data.root_gumbel)
    result = plygym.search(ours, evaluate, simulations, noise=noise, considered=considered)
    assert np.array_equal(result.visits, found.search_tree.summary().visit_counts)
    assert np.array_equal(result.actions, found.action)
    np.testing.assert_allclose(result.policies, found.action_weights, atol=1e-3)


@pytest.mark.parametrize("simulations", [8, 100])
def test_puct_has_the_visits_of_mctx(simulations):
    ours, theirs = same_positions(GAMES, 24)
    options = {"num_simulations": simulations, "dirichlet_fraction": 0.0}
    found = mctx_search(mctx.muzero_policy, network, **options)(jax.random.key(1), theirs)
    result = plygym.search(ours, evaluate, simulations, noise=False, method="puct")
    assert np.array_equal(result.visits, found.search_tree.summary().visit_counts)
    np.testing.assert_allclose(result.policies, found.action_weights, atol=1e-6)
