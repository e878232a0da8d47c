import copy
import tracemalloc

import gymnasium as gym
import numpy as np

import plygym  # noqa: F401


def test_a_large_batch_never_writes_over_what_a_caller_still_holds():
    envs = gym.make_vec("plygym/Colobok-v1", 2000)
    twin, kept, wanted = copy.deepcopy(envs), [], []
    envs.reset(seed=0), twin.reset(seed=0)
    for step in range(12):
        actions = np.full(2000, step % 4)
        observations = envs.step(actions)[0]
        wanted.append(twin.step(actions)[0][7, 1:].copy())
        # Only a corner of it stays, by a view, a buffer or a copy.
        kept.append([np.asarray, memoryview, np.copy, np.copy][step % 4](observations[7, 1:]))
    assert np.array_equal(kept, wanted)


def test_a_large_batch_uses_the_memory_that_a_caller_has_let_go_of():
    envs, actions = gym.make_vec("plygym/Colobok-v1", 2000), np.full(2000, 4)
    envs.reset(seed=0)
    size = envs.step(actions)[0].nbytes
    tracemalloc.start()
    try:
        for _ in range(3):
            envs.step(actions)
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
