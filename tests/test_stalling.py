"""Stalling never pays better than losing."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import plygym
from tests.support import make, train

WALLED_IN = "XXXXXXX\nXO   $X\nXXXXXXX"


def stall(env, action):
    """The rewards of one action, played to the end, and the last step."""
    steps = [env.step(action)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(action))
    return np.array([step[1] for step in steps]), steps[-1]


@pytest.mark.parametrize("gamma", [0, 0.5, 0.99, 1])
def test_clicking_an_open_cell_is_never_better_than_a_mine(gamma):
    env = make("minesweeper-expert")
    env.reset(seed=0)
    env.step(0)
    rewards, (_, _, terminated, truncated, info) = stall(env, 0)
    assert rewards @ gamma ** np.arange(len(rewards)) <= -1
    assert (terminated, truncated, info["score"]) == (True, False, 0)


def test_a_learner_with_no_mask_does_not_learn_to_stall(tmp_path):
    options = {"rows": 4, "columns": 4, "mines": 3}
    train(tmp_path, "minesweeper", {"algo": "ppo", "steps": 40_000, "env": options})
    network = plygym.make_agent(tmp_path, make("minesweeper", **options))

    def unmasked(observations, masks):
        return network.predict(observations, action_masks=np.ones_like(masks))[0]

    assert plygym.evaluate("minesweeper", unmasked, 500, 0, options).truncated < 50


def test_waiting_out_a_maze_loses_and_v0_keeps_its_rule():
    endings = []
    for env in (make("colobok"), gym.make("plygym/Colobok-v0")):
        env.reset(seed=0, options={"position": WALLED_IN})
        rewards, last = stall(env, 4)
        endings.append((rewards.sum(), *last[2:4]))
    assert endings == [(-1, True, False), (0, False, True)]


def test_two_duellists_who_stall_both_lose():
    env = pettingzoo.make("aec", "plygym/BattleshipDuel-v0", rows=3, columns=3, fleet=[2])
    env.reset(options={"position": "##.\n...\n...\n=\n##.\n...\n...\n=\n0"})
    while not any(env.last()[2:4]):
        env.step(8)
    assert env.rewards == {"player_0": -1, "player_1": -1}
    assert all(env.terminations.values())


def test_a_fleet_that_is_never_placed_ends_with_nothing():
    env = make("battleship-placement")
    env.reset(seed=0)
    rewards, last = stall(env, 199)
    assert (rewards.sum(), *last[2:4]) == (0, True, False)


def test_an_attacker_gains_nothing_by_firing_off_the_board():
    off_the_board = {"opponent": lambda _, masks: np.full(len(masks), 150)}
    result = plygym.evaluate("battleship-placement", "edges", 3, 0, off_the_board)
    assert result.scores.tolist() == [220] * 3


@pytest.mark.parametrize(
    ("game", "options"), [("minesweeper-expert", {}), ("colobok", {"monsters": [0, 0, 0]})]
)
def test_a_game_lost_by_stalling_counts_as_cut_off(game, options):
    result = plygym.evaluate(game, lambda _, masks: np.full(len(masks), 4), 5, 0, options)
    assert (result.truncated, result.scores.sum()) == (5, 0)
