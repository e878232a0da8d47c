import copy
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
import torch

import plygym  # noqa: F401


@pytest.mark.parametrize("games", [16, 2000])
def test_a_batch_never_writes_over_what_a_caller_still_holds(games):
    envs = gym.make_vec("plygym/Colobok-v1", games)
    twin, kept, wanted = copy.deepcopy(envs), [], []
    envs.reset(seed=0), twin.reset(seed=0)
    for step in range(12):
        actions = np.full(games, step % 4)
        observations = envs.step(actions)[0]
        wanted.append(twin.step(actions)[0][7, 1:].copy())
        # Only a corner of it stays, by a view, a buffer, a tensor or a copy.
        kept.append(
            [np.asarray, memoryview, torch.from_numpy, np.copy][step % 4](observations[7, 1:])
        )
    assert np.array_equal([np.asarray(each) for each in kept], wanted)


@pytest.mark.parametrize("games", [64, 2000])
def test_a_batch_uses_the_memory_that_a_caller_has_let_go_of(games):
    envs, actions = gym.make_vec("plygym/Colobok-v1", games), np.full(games, 4)
    envs.reset(seed=0)
    size = envs.step(actions)[0].nbytes
    tracemalloc.start()
    try:
        for _ in range(3):
            envs.step(actions)
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
