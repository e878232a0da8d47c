"""Nim, five in a row and Reversi."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from plygym import InputError
from tests.oracles import SPIEL_NAMES, spiel_actions, spiel_game
from tests.support import at, make, play, play_out, same


@pytest.mark.parametrize(
    ("name", "options", "parameters"),
    [
        *((name, {}, {}) for name in SPIEL_NAMES if name != "nim"),
        ("nim", {"heaps": [1, 3, 5, 7], "misere": True}, {}),
        ("nim", {"heaps": [4, 0, 40]}, {"pile_sizes": "4;0;40", "is_misere": False}),
        ("gomoku", {"rows": 19, "columns": 19, "connect": 6}, {"size": 19, "connect": 6}),
    ],
)
def test_random_games_match_openspiel(name, options, parameters):
    env, game = make(name, opponent=None, **options), spiel_game(name, **parameters)
    generator, winners = np.random.default_rng(0), set()
    for _ in range(60):
        state, (_, info) = game.new_initial_state(), env.reset()
        while not state.is_terminal() and "score" not in info:
            ours, mover = spiel_actions(name, state, env), state.current_player()
            assert sorted(ours.values()) == np.flatnonzero(info["action_mask"]).tolist()
            assert info["player"] == mover
            action = generator.choice(list(ours))
            state.apply_action(action)
            _, reward, _, _, info = env.step(ours[action])
        # Only checkers' draws by rule differ.
        drawn_by_one = name == "checkers" and state.returns()[mover] == 0
        if not drawn_by_one:
            assert (state.is_terminal(), "score" in info) == (True, True)
            assert reward == state.returns()[mover]
            winners.add(state.returns()[0])
    assert winners >= {-1, 1}


@pytest.mark.parametrize(("misere", "last_reward"), [(False, 1), (True, -1)])
def test_a_game_of_nim(misere, last_reward):
    env, observation, _ = at("nim", "3-2-4", opponent=None, misere=misere, render_mode="ansi")
    assert observation[0].sum(axis=1).tolist() == [3, 2, 4]
    play(env, "3:3")
    assert env.render() == "1: o o o\n2: o o\n3: o\nplayer 1 to move"
    assert env.legal_moves() == ["1:1", "1:2", "1:3", "2:1", "2:2", "3:1"]
    assert play(env, "1:3 2:2 3:1")[1:3] == (last_reward, True)


def test_nim_draws_all_27_starts():
    observations, _ = gym.make_vec("plygym/Nim-v0", 1000, opponent=None).reset(seed=0)
    starts = np.unique(observations[:, 0].sum(axis=2), axis=0)
    assert (len(starts), starts.min(), starts.max()) == (27, 3, 5)


def test_a_start_that_the_opponent_ends_is_refused():
    with pytest.raises(InputError, match="opponent ended the game"):
        at("nim", "0-0-1", seat=1)


def test_a_game_of_tic_tac_toe():
    env = make("tic-tac-toe", opponent=None, render_mode="ansi")
    env.reset()
    assert play(env, "b2 a1 c1 b1 a3")[1:3] == (1, True)
    assert env.render() == "  a b c\n1 O O X\n2 . X .\n3 X . .\nX wins"
    env.reset()
    assert play(env, "b2 a1 c1 a3 a2 c2 b1 b3 c3")[1:3] == (0, True)


@given(
    st.sampled_from([(1, 32), (32, 2), (4, 3), (5, 16), (17, 6), (32, 32)]),
    st.integers(2, 7),
    st.integers(0, 99),
)
def test_a_game_ends_with_the_first_line_on_any_board(size, connect, seed):
    connect = min(connect, max(size))
    env = make("gomoku", opponent=None, rows=size[0], columns=size[1], connect=connect)
    env.reset()
    lines = np.ones((1, connect)), np.ones((connect, 1)), np.eye(connect), np.eye(connect)[::-1]
    for observation, reward, terminated, _, _ in play_out(env, seed)[-2:]:
        won = any(signal.correlate2d(observation[1], line).max() == connect for line in lines)
        assert (reward, terminated) == (won, won or not observation[2].any())


def test_a_match_of_gomoku_opens_with_two_central_stones():
    observations, _ = gym.make_vec("plygym/Gomoku-v0", 500, opponent=None, opening=2).reset(seed=0)
    assert (observations[:, :2, 5:10, 5:10].sum(axis=(2, 3)) == 1).all()
    assert observations[:, 0, 5:10, 5:10].any(axis=0).all()


def test_the_shortest_game_of_reversi():
    env = make("reversi", opponent=None, render_mode="ansi")
    env.reset()
    assert env.position() == "-" * 27 + "OX------XO" + "-" * 27 + " X"
    assert env.legal_moves() == ["d3", "c4", "f5", "e6"]
    assert play(env, "e6 f4 e3 f6 g5 d6 e7 f5 c5")[1:3] == (1, True)
    assert env.render().endswith("X 13, O 0: X wins")


def test_a_side_with_no_move_passes():
    env, _, info = at("reversi", "XO" + "-" * 62 + " O", opponent=None)
    assert env.legal_moves() == ["pass"]
    assert np.flatnonzero(info["action_mask"]).tolist() == [64]
    assert play(env, "pass c1")[1:3] == (1, True)


@pytest.mark.parametrize("name", ["reversi", "gomoku", "tic-tac-toe"])
def test_the_colours_swapped_give_the_same_observation(name):
    env = make(name, opponent=None)
    env.reset(seed=0)
    observation, *_, info = play_out(env, 0, 3)[-1]
    _, swapped, told = at(name, env.position().translate(str.maketrans("XO", "OX")), opponent=None)
    assert same((swapped, told["action_mask"]), (observation, info["action_mask"]))
    assert told["player"] == 1 - info["player"]
    game = pettingzoo.make("aec", env.spec.id)
    game.reset(options={"position": env.position()})
    assert same(game.observe("player_0")["observation"], observation[[1, 0, 2]])


@pytest.mark.parametrize("text", ["x.o/.x./...", "X-O-X---- O", "X . O\n. X .\n. . .\no"])
def test_a_position_may_be_typed_in_several_ways(text):
    assert at("tic-tac-toe", text, opponent=None)[0].position() == "X.O\n.X.\n...\nO"


@pytest.mark.parametrize(
    ("name", "position", "cause"),
    [
        ("nim", "3-2", "does not fit 3 heaps"),
        ("nim", "3-2-6", "up to 5 stones"),
        ("nim", "3,2,4", "such as 3-2-4"),
        ("nim", "0-0-0", "already over"),
        ("tic-tac-toe", "XXX/OO./...", "already over"),
        ("tic-tac-toe", "XOX/XOO/OXX", "already over"),
        ("tic-tac-toe", "XX./.../...", "2 X and 0 O"),
        ("tic-tac-toe", "X../.../.../X", "with X to move"),
        ("tic-tac-toe", "X../..../..", "row 2 has 4 cells"),
        ("tic-tac-toe", "X../.0./...", "row 2, column 2"),
        ("reversi", "XO" + "-" * 62, "then X or O"),
        ("reversi", "XO" + "-" * 61 + " X", "64 cells"),
        ("reversi", "XO" + "-" * 62 + " B", "then X or O"),
        ("reversi", "XX" + "-" * 62 + " O", "already over"),
    ],
)
def test_a_bad_position_names_its_fault(name, position, cause):
    with pytest.raises(InputError, match=cause):
        at(name, position)


@pytest.mark.parametrize(
    ("name", "position", "move", "cause"),
    [
        ("nim", "3-2-4", "2:3", "the heaps hold 3-2-4"),
        ("nim", "3-2-4", "0:1", "not legal"),
        ("tic-tac-toe", "X../.../...", "a1", "taken"),
        ("tic-tac-toe", "X../.../...", "d1", "from a1 to c3"),
        ("reversi", "XO" + "-" * 62 + " X", "pass", "choose from: c1"),
    ],
)
def test_a_bad_move_names_its_fault(name, position, move, cause):
    with pytest.raises(InputError, match=cause):
        at(name, position, opponent=None)[0].parse_move(move)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("nim", {"heaps": [0, 0]}, "at least one stone"),
        ("nim", {"heaps": [256]}, "from 0 to 255"),
        ("gomoku", {"rows": 4, "columns": 4}, "no line of 5"),
        ("gomoku", {"rows": 33}, "from 1 to 32"),
        ("reversi", {"seat": 2}, "seat must be"),
        ("reversi", {"opponent": "grundy"}, "unknown reversi agent 'grundy'"),
    ],
)
def test_bad_options_name_their_fault(name, options, cause):
    with pytest.raises(InputError, match=cause):
        make(name, **options)
