import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv

from plygym.agents.vec_env import GameVecEnv
from plygym.envs.adapters.vector import GameVectorEnv
from plygym.envs.core.seeds import Job, first_seed
from tests.support import every_game, pick, same

pytestmark = every_game

NUM_ENVS = 5


def some_actions(generator, masks):
    """Legal actions, and now and then any action at all."""
    reckless = generator.random(len(masks)) < 0.02
    legal = [pick(generator, mask) for mask in masks]
    return np.where(reckless, generator.integers(masks.shape[1], size=len(masks)), legal)


def opponents(game_spec):
    if game_spec.players == 1:
        return [{}]
    return [{}, {"opponent": None}, {"opponent": game_spec.ladder[1], "seat": 1}]


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [{}, {"max_episode_steps": 4}])
def test_the_native_env_equals_sync_over_single_envs(game_spec, mode, limit):
    for options in opponents(game_spec):
        native = gym.make_vec(game_spec.id, NUM_ENVS, autoreset_mode=mode, **limit, **options)
        sync = gym.make_vec(
            game_spec.id, NUM_ENVS, "sync", {"autoreset_mode": mode}, **limit, **options
        )
        assert isinstance(native, GameVectorEnv)
        assert native.metadata["autoreset_mode"] is mode
        assert native.observation_space == sync.observation_space
        assert native.action_space == sync.action_space
        assert same(native.reset(seed=7), sync.reset(seed=7))
        generator, ends = np.random.default_rng(0), 0
        while ends < 3 * NUM_ENVS:
            actions = some_actions(generator, native.action_masks())
            step = native.step(actions)
            assert same(step, sync.step(actions))
            over = step[2] | step[3]
            ends += over.sum()
            if mode is AutoresetMode.DISABLED and over.any():
                with pytest.raises(ResetNeeded):
                    native.step(actions)
                wanted = {"reset_mask": over}
                assert same(native.reset(options=wanted), sync.reset(options=dict(wanted)))
                assert list(wanted) == ["reset_mask"]
        seeds = [None, 3, None, 2**70, 0]
        assert same(native.reset(seed=seeds), sync.reset(seed=seeds))


def test_a_bad_action_in_a_batch_changes_no_game(game_spec):
    envs = gym.make_vec(game_spec.id, NUM_ENVS)
    _, info = envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    good = info["action_mask"].argmax(axis=1)
    for last in (-1, envs.single_action_space.n):
        with pytest.raises(ValueError, match=f"action {last} in game {NUM_ENVS - 1}"):
            envs.step([*good[:-1], last])
    for actions in (
        good[:-1],
        good.astype(float),
        good[:, None],
        np.full(NUM_ENVS, 2**63, np.uint64),
    ):
        with pytest.raises(ValueError, match="action"):
            envs.step(actions)
    assert same(envs.step(good.astype(np.uint16)), pickle.loads(pickle.dumps(twin)).step(good))


def test_a_row_about_to_reset_ignores_its_action(game_spec):
    envs = gym.make_vec(game_spec.id, 1)
    envs.reset(seed=0)
    while not np.any(envs.step(envs.action_masks().argmax(axis=1))[2:4]):
        pass
    _, rewards, terminated, truncated, info = envs.step([-1])
    assert not np.any([rewards, terminated, truncated, info["illegal"]])
    assert info["action_mask"].any()


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_no_two_results_share_memory(game_spec, mode):
    def arrays(value):
        if isinstance(value, np.ndarray) and value.dtype != object:
            yield value
        elif value is not None:
            for each in value.values() if isinstance(value, dict) else value:
                yield from arrays(each)

    envs = gym.make_vec(game_spec.id, 2, autoreset_mode=mode, max_episode_steps=2)
    results = [envs.reset(seed=0)]
    results += [envs.step(envs.action_masks().argmax(axis=1)) for _ in range(4)]
    found = list(arrays(results))
    assert not any(np.shares_memory(a, b) for i, a in enumerate(found) for b in found[:i])


def test_the_sb3_env_equals_sb3s_own_over_single_envs(game_spec):
    native = GameVecEnv(game_spec.id, NUM_ENVS)
    dummy = DummyVecEnv([lambda: gym.make(game_spec.id)] * NUM_ENVS)
    native.seed(4)
    dummy.seed(first_seed(Job.TRAINING, 4))
    assert same(native.reset(), dummy.reset())
    assert native.get_attr("render_mode") == [None] * NUM_ENVS
    assert not native.has_attr("no_such_thing")
    generator, ends = np.random.default_rng(0), 0
    while ends < 2 * NUM_ENVS:
        masks = native.env_method("action_masks")
        assert same(masks, np.stack(dummy.env_method("action_masks")))
        actions = some_actions(generator, masks)
        ours, theirs = native.step(actions), dummy.step(actions)
        assert same(ours[:3], theirs[:3])
        for slot in np.flatnonzero(ours[2]):
            ends += 1
            for key in ("terminal_observation", "TimeLimit.truncated", "illegal"):
                assert same(ours[3][slot][key], theirs[3][slot][key])
            assert ours[3][slot]["episode"]["score"] == theirs[3][slot]["score"]
            assert same(native.reset_infos[slot], dummy.reset_infos[slot])


def test_the_sb3_env_resets_each_game_as_sb3s_own_does(game_spec):
    source, options = gym.make(game_spec.id), [{}]
    for seed in range(2):
        source.reset(seed=seed)
        source.step(source.action_masks().argmax())
        options.append({"position": source.position()})
    native, dummy = GameVecEnv(game_spec.id, 3), DummyVecEnv([lambda: gym.make(game_spec.id)] * 3)
    native.seed(4), dummy.seed(first_seed(Job.TRAINING, 4))
    results = []
    for envs in (native, dummy):
        envs.set_options(options)
        first, infos = envs.reset(), copy.deepcopy(envs.reset_infos)
        again = envs.env_method("reset", indices=[1], seed=9)
        masks = np.stack(envs.env_method("action_masks"))
        results.append((first, infos, again, masks, envs.step(masks.argmax(axis=1))[:3]))
    assert same(*results)
    native.set_options({"postion": ""})
    with pytest.raises(ValueError, match="postion"):
        native.reset()
    with pytest.raises(AttributeError, match="not 'step'"):
        native.env_method("step", 0, indices=[1])
