import copy
import pickle
import re
import textwrap
import warnings
from functools import partial

import gymnasium as gym
import numpy as np
import pettingzoo
import pygame
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env as check_sb3_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from plygym import InputError
from tests.support import every_game, pick, play_out, same

pytestmark = every_game

INTEGERS = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64)


def alone(game_spec, **options):
    """An env in which the caller makes every move."""
    return gym.make(
        game_spec.id, **options, **({"opponent": None} if game_spec.players == 2 else {})
    )


def midgame(env, seed=0, steps=3):
    """Reset `env` and play a few steps, in a game that they do not end."""
    for attempt in range(seed, seed + 200):
        env.reset(seed=attempt)
        if not any(play_out(env, attempt, steps)[-1][2:4]):
            return env
    raise AssertionError("every game ended at once")


def test_gymnasiums_checker(game_spec):
    check_env(gym.make(game_spec.id))


def test_sb3s_checker(game_spec):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_sb3_env(gym.make(game_spec.id))
    # SB3 takes any three axes for a photograph.
    assert [each.message for each in caught if "image" not in str(each.message)] == []


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_the_same_future(game_spec, clone):
    env = midgame(gym.make(game_spec.id), steps=1)
    twin = clone(env)
    assert same(play_out(env, 1), play_out(twin, 1))
    assert same(env.reset(), twin.reset())


def test_a_reset_env_equals_a_new_one_even_after_illegal_actions(game_spec):
    used, new = gym.make(game_spec.id), gym.make(game_spec.id)
    used.reset(seed=1)
    while not any(used.step(0)[2:4]):
        pass
    assert same(used.reset(seed=2), new.reset(seed=2))
    assert same(play_out(used, 0), play_out(new, 0))


def test_one_ending_protocol(game_spec):
    env = gym.make(game_spec.id)
    with pytest.raises(ResetNeeded):
        env.step(0)
    for seed in range(10):
        env.reset(seed=seed)
        *earlier, (_, _, terminated, truncated, info) = steps = play_out(env, seed)
        assert all(step[0] in env.observation_space and not step[4]["illegal"] for step in steps)
        assert all("score" not in step[4] for step in earlier)
        assert terminated != truncated
        assert np.isfinite(info["score"])
        assert truncated or not info["action_mask"].any()
        assert env.legal_moves() == []
        with pytest.raises(ResetNeeded):
            env.step(0)


def test_the_mask_is_what_step_accepts_in_every_integer_type(game_spec):
    env = midgame(alone(game_spec))
    mask = env.action_masks()
    assert mask.dtype == np.int8
    frozen = pickle.dumps(env)
    for action in range(len(mask)):
        kinds = [kind for kind in INTEGERS if action <= np.iinfo(kind).max]
        step = pickle.loads(frozen).step(action)
        assert mask[action] == (not step[4]["illegal"] and not step[4].get("wasted"))
        assert same(pickle.loads(frozen).step(kinds[action % len(kinds)](action)), step)


def test_illegal_raise_refuses_just_the_illegal_actions(game_spec):
    lenient, strict = midgame(alone(game_spec)), midgame(alone(game_spec, illegal="raise"))
    for action in range(0, lenient.action_space.n, 1 + lenient.action_space.n // 50):
        step = copy.deepcopy(lenient).step(action)
        if step[4]["illegal"]:
            with pytest.raises(InputError, match=f"action {action} is illegal"):
                strict.step(action)
        else:
            assert same(copy.deepcopy(strict).step(action), step)
    assert same(play_out(strict, 0), play_out(lenient, 0))


def test_an_action_outside_the_space_raises_and_changes_nothing(game_spec):
    env = midgame(gym.make(game_spec.id), steps=1)
    twin = copy.deepcopy(env)
    for action in (-1, env.action_space.n, 2**70, 0.5, "0", None, [0, 1]):
        with pytest.raises(ValueError, match="action"):
            env.step(action)
    assert same(play_out(env, 0), play_out(twin, 0))


def test_masks_and_infos_tell_no_more_than_observations(game_spec):
    """Games with other secrets, in which the player has seen the same, look the same."""
    env, told, repeats = gym.make(game_spec.id), {}, 0
    for seed in range(300):
        observation, info = env.reset(seed=seed)
        history, ended = (), False
        while len(history) < 3 and not ended:
            history += (observation.tobytes(), info.get("player"))
            repeats += history in told
            assert same(told.setdefault(history, info), info)
            observation, _, *ends, info = env.step(int(info["action_mask"].argmax()))
            ended = any(ends)
    assert set(info) <= {"action_mask", "illegal", "wasted", "player", "score"}
    # Colobok's mazes are all different, and hide nothing.
    assert repeats or game_spec.name == "colobok"


def test_no_first_action_loses_at_once(game_spec):
    env = alone(game_spec)
    for seed in range(200):
        _, info = env.reset(seed=seed)
        _, reward, terminated, _, _ = env.step(
            pick(np.random.default_rng(seed), info["action_mask"])
        )
        assert reward > 0 or not terminated


def test_no_two_calls_share_memory(game_spec):
    env = gym.make(game_spec.id)
    observation, info = env.reset(seed=0)
    arrays = [observation, info["action_mask"], env.action_masks()]
    for step in play_out(env, 0, 3):
        arrays += [step[0], step[4]["action_mask"]]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])


def test_boards_that_are_not_square(game_spec):
    defaults = vars(game_spec.build({}).options)
    size = {}
    if "rows" in defaults:
        _, rows, columns = game_spec.build({}).shape
        size = {"rows": rows + 2, "columns": columns + 6}
    env = alone(game_spec, render_mode="rgb_array", **size)
    env.reset(seed=0)
    assert all(step[0] in env.observation_space for step in play_out(env, 0))
    if size:
        assert env.observation_space.shape[1:] == tuple(size.values())
        assert env.render().shape[0] < env.render().shape[1]


def test_a_position_read_back_shows_the_same_game(game_spec):
    env, reader = alone(game_spec), alone(game_spec)
    for seed in range(10):
        midgame(env, seed, steps=2)
        reader.reset(seed=0, options={"position": env.position()})
        assert reader.position() == env.position()
        assert reader.legal_moves() == env.legal_moves()
        typed = "\ufeff\r\n" + env.position().replace("\n", " \r\n") + "\r\n\r\n"
        reader.reset(seed=0, options={"position": typed})
        assert reader.position() == env.position()
        reader.reset(seed=0, options={"position": textwrap.indent(f"\n{env.position()}\n", "    ")})
        assert reader.position() == env.position()


def test_a_bad_position_or_move_leaves_the_game_as_it_was(game_spec):
    env = midgame(gym.make(game_spec.id), steps=1)
    twin = copy.deepcopy(env)
    for text in ("", "?", env.position()[:-1] + "?", 7):
        with pytest.raises(InputError):
            env.reset(seed=5, options={"position": text})
        with pytest.raises(InputError):
            env.parse_move(text)
    assert same(play_out(env, 0), play_out(twin, 0))
    assert same(env.reset(), twin.reset())


def test_the_legal_moves_are_the_masks_actions(game_spec):
    env = midgame(alone(game_spec))
    firsts = {env.parse_move(move)[0] for move in env.legal_moves()}
    assert firsts == set(np.flatnonzero(env.action_masks()))
    assert all(
        env.parse_move(f" {move.upper()} ") == env.parse_move(move) for move in env.legal_moves()
    )


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering_follows_the_game(game_spec, mode):
    env = gym.make(game_spec.id, render_mode=mode)
    env.reset(seed=0)
    first = env.render()
    play_out(env, 0)
    last = env.render()
    assert np.shape(first) == np.shape(last)
    assert not np.array_equal(first, last)


def test_an_unknown_option_is_named(game_spec):
    with pytest.raises(InputError, match=re.escape("option 'colour'; choose from")):
        gym.make(game_spec.id, colour="red")


def test_masks_reach_sb3_from_a_spawned_process(game_spec):
    envs = SubprocVecEnv([partial(gym.make, f"plygym:{game_spec.id}")], start_method="spawn")
    try:
        envs.seed(3)
        envs.reset()
        assert same(
            get_action_masks(envs)[0], gym.make(game_spec.id).reset(seed=3)[1]["action_mask"]
        )
    finally:
        envs.close()


def test_a_misspelt_reset_option_is_refused(game_spec):
    envs = [gym.make(game_spec.id), gym.make_vec(game_spec.id, 2)]
    kinds = ["aec"] * (game_spec.players == 2) + ["parallel"] * game_spec.simultaneous
    for env in envs + [pettingzoo.make(kind, game_spec.id) for kind in kinds]:
        with pytest.raises(InputError, match="option 'postion'; choose from: position"):
            env.reset(options={"postion": ""})


@pytest.mark.parametrize("begins_again", [True, False])
def test_drawing_outlives_anybodys_pygame_quit(game_spec, begins_again):
    env = gym.make(game_spec.id, render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    pygame.quit()
    if begins_again:
        pygame.font.init()
    assert np.array_equal(env.render(), before)
