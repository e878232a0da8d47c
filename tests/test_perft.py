"""Published counts of move sequences, made with the very rules that the envs run."""

from functools import cache

import numpy as np
import pytest

import plygym
from plygym.envs.compiled.bits import bit
from plygym.envs.compiled.jit import allocating_kernel, rule
from plygym.envs.games.draughts.moves import step
from plygym.envs.games.draughts.rules import trace_back
from tests.support import make

RUSSIAN = [7, 49, 302, 1469, 7482, 37986, 190146, 929905, 4570667, 22450628]
PERFT = {
    "reversi": [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284, 212258800],
    "draughts": RUSSIAN,
    "giveaway": RUSSIAN,
    "checkers": [7, 49, 302, 1469, 7361, 36768, 179740, 845931, 3963680, 18391564],
}


@rule
def no_pause(state, action):
    return -1


@rule
def late_pause(board, action):
    """The direction of a capture that lands beyond the first free cell, and otherwise -1."""
    victim = trace_back(board, action)[1]
    return action >> 6 if victim and step(victim, action >> 6) != bit(action & 63) else -1


@cache
def walker(rules, pause):
    apply, actions = rules.apply, rules.actions

    def walk(states, depth):
        """Count the lines of `depth` whole moves, and the shorter ones by player 0's score."""
        listed = np.zeros((len(states), 256), np.int64)
        left, moves = np.zeros((2, len(states)), np.int64)
        paused = np.full(len(states), -1)
        leaves, endings, ply = 0, np.zeros(3, np.int64), 0
        left[0] = actions(states[0], listed[0])
        while ply >= 0:
            if left[ply] == 0:
                ply -= 1
                continue
            left[ply] -= 1
            action = listed[ply, left[ply]]
            if action >> 6 == paused[ply]:
                continue
            states[ply + 1] = states[ply]
            child = states[ply + 1]
            apply(child, action)
            paused[ply + 1] = (
                pause(states[ply], action) if child.player == states[ply].player else -1
            )
            moves[ply + 1] = moves[ply] + (child.player != states[ply].player)
            if moves[ply + 1] == depth:
                leaves += 1
            elif child.end:
                endings[int(2 * child.score[0])] += 1
            else:
                ply += 1
                left[ply] = actions(child, listed[ply])
        return leaves, endings

    return allocating_kernel(walk)


def perft(name, depth, pause=no_pause):
    env = make(name, opponent=None)
    env.reset(seed=0)
    leaves, endings = walker(env.game.full_rules, pause)(np.repeat(env._states(), 64), depth)
    return leaves + endings.sum() * (name == "reversi"), endings.tolist()


@pytest.mark.parametrize("name", PERFT)
def test_perft(name):
    assert [perft(name, depth)[0] for depth in range(1, 10)] == PERFT[name][:9]


@pytest.mark.slow
@pytest.mark.parametrize("name", PERFT)
def test_the_deepest_perft(name):
    """A flying king that takes two pieces on one diagonal may pause on any cell between them.

    Our hops spell that move in several ways, and the published count has it once.
    """
    pause = late_pause if PERFT[name] is RUSSIAN else no_pause
    assert [perft(name, depth + 1, pause)[0] for depth in range(9, len(PERFT[name]))] == PERFT[
        name
    ][9:]
    if pause is late_pause:
        assert perft(name, 10)[0] == RUSSIAN[9] + 19


def test_the_games_of_tic_tac_toe():
    assert perft("tic-tac-toe", 10) == (0, [77_904, 46_080, 131_184])


def test_the_positions_of_tic_tac_toe():
    env = make("tic-tac-toe", opponent=None)
    seen, lines = set(), [[]]
    while lines:
        line, (observation, info) = lines.pop(), env.reset()
        for action in line:
            observation, _, _, _, info = env.step(action)
        if observation.tobytes() not in seen:
            seen.add(observation.tobytes())
            lines += [[*line, action] for action in np.flatnonzero(info["action_mask"])]
    assert len(seen) == 5478


def test_reversis_perft_through_public_names():
    states = plygym.make_states("reversi", 1)
    for _ in range(8):
        rows, actions = states.masks.nonzero()
        states = states[rows].step(actions)
    assert len(states) == 390_216
