import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test

import plygym
from plygym import InputError
from plygym.envs.core.spec import Score
from plygym.envs.registry import GAMES
from tests.support import any_legal, pick, same

FOR_TWO = {name: game_spec for name, game_spec in GAMES.items() if game_spec.players == 2}
two_players = pytest.mark.parametrize("game_spec", FOR_TWO.values(), ids=FOR_TWO)
BOARDS = {name: game_spec for name, game_spec in FOR_TWO.items() if game_spec.score is Score.POINTS}
board_games = pytest.mark.parametrize("game_spec", BOARDS.values(), ids=BOARDS)


def aec(game_spec, seed=0, **options):
    env = pettingzoo.make("aec", game_spec.id, **options)
    env.reset(seed=seed)
    return env


def transcript(env, seed):
    """Play an AEC game out at random: each turn's player, what `last` gave, and the action."""
    generator, turns = np.random.default_rng(seed), []
    for agent in env.agent_iter():
        last = env.last()
        assert same(last[0], env.observe(agent))
        action = None if last[2] or last[3] else pick(generator, last[0]["action_mask"])
        turns.append((int(agent[-1]), last, action))
        env.step(action)
    return turns


@two_players
def test_pettingzoos_checkers(game_spec):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        api_test(aec(game_spec), num_cycles=500)
        seed_test(lambda: aec(game_spec))
    # It excuses its own classic games, by name, from these: a mask beside the observation, and
    # the empty mask of a game that is over.
    excused = "Observation is not a NumPy array", "should be gymnasium.spaces.box", "all zeros"
    assert [str(w.message) for w in caught if not any(e in str(w.message) for e in excused)] == []


@two_players
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_aec_game_has_the_same_future(game_spec, clone):
    env = aec(game_spec)
    env.step(env.last()[0]["action_mask"].argmax())
    assert same(transcript(clone(env), 0), transcript(env, 0))


@two_players
@pytest.mark.parametrize("seat", [0, 1])
def test_the_gymnasium_view_is_the_aec_game(game_spec, seat):
    """The same moves give the same views and rewards, through passes and multiple captures."""
    for seed in range(20):
        turns = transcript(aec(game_spec, seed), seed)
        replies = iter([action for player, _, action in turns if player != seat])
        env = gym.make(game_spec.id, seat=seat, opponent=lambda *_, moves=replies: [next(moves)])
        (observation, info), reward, ended = env.reset(seed=seed), 0.0, False
        for _, (view, owed, terminated, _, told), action in (t for t in turns if t[0] == seat):
            assert same(view, {"observation": observation, "action_mask": info["action_mask"]})
            assert (owed, terminated, told.get("score")) == (reward, ended, info.get("score"))
            assert info["player"] == seat
            if action is not None:
                observation, reward, ended, _, info = env.step(action)
        assert ended


@board_games
def test_without_an_opponent_the_reward_is_the_movers(game_spec):
    for seed in range(20):
        *moves, first, second = transcript(aec(game_spec, seed), seed)
        final = {player: last[1] for player, last, _ in (first, second)}
        assert sorted(final.values()) in ([-1, 1], [0, 0])
        env = gym.make(game_spec.id, opponent=None)
        observation, info = env.reset(seed=seed)
        for player, last, action in moves:
            assert (info["player"], observation.tobytes()) == (
                player,
                last[0]["observation"].tobytes(),
            )
            observation, reward, ended, _, info = env.step(action)
        assert (ended, reward, info["score"]) == (True, final[player], (final[player] + 1) / 2)


@board_games
@pytest.mark.parametrize("seat", [0, 1])
def test_an_illegal_action_forfeits_from_either_seat(game_spec, seat):
    env = aec(game_spec)
    while env.agent_selection != f"player_{seat}" or env.last()[0]["action_mask"].all():
        env.step(env.last()[0]["action_mask"].argmax())
    env.step(env.last()[0]["action_mask"].argmin())
    assert env.rewards == {f"player_{seat}": -1, f"player_{1 - seat}": 1}
    assert [env.infos[f"player_{each}"]["illegal"] for each in (seat, 1 - seat)] == [True, False]
    assert all(env.terminations.values())
    assert not any(env.truncations.values())

    allowed = []

    def cheat(_, masks):
        allowed.append(masks.all())  # Where every action is legal, it must wait.
        return masks.argmin(axis=1)

    against = gym.make(game_spec.id, seat=0, opponent=cheat)
    against.reset(seed=seat)
    while all(allowed):
        _, reward, terminated, _, info = against.step(against.action_masks().argmax())
    assert (reward, terminated, info["illegal"]) == (1, True, False)


@two_players
def test_both_seats_are_drawn_evenly(game_spec):
    _, info = gym.make_vec(game_spec.id, 2000).reset(seed=0)
    assert info["player"].mean() == pytest.approx(0.5, abs=0.04)


@two_players
def test_only_who_is_to_move_has_a_mask(game_spec):
    env = aec(game_spec)
    has_masks = [env.observe(agent)["action_mask"].any() for agent in env.agents]
    assert has_masks == [True, game_spec.simultaneous]
    env.step(env.last()[0]["action_mask"].argmax())
    assert [env.observe(agent)["action_mask"].any() for agent in env.agents] == [False, True]
    with pytest.raises(InputError, match="you move for both"):
        aec(game_spec, opponent="random")


@board_games
def test_an_opening_of_any_length_leaves_a_game_to_play(game_spec):
    _, info = gym.make_vec(game_spec.id, 200, opponent=None, opening=100).reset(seed=0)
    assert info["action_mask"].any(axis=1).all()


@two_players
@pytest.mark.parametrize("moves", [0, 1])
def test_the_caller_takes_the_side_to_move_in_a_position_unless_its_seat_is_fixed(game_spec, moves):
    source = aec(game_spec, opening=moves)
    options = {"position": source.unwrapped.position()}
    alone = gym.make(game_spec.id, opponent=None)
    observation, info = alone.reset(options=options)
    observations, infos = gym.make_vec(game_spec.id, 20).reset(seed=0, options=options)
    assert (observations == observation).all()
    assert (infos["player"] == info["player"]).all()
    other = 1 - info["player"]
    assert gym.make(game_spec.id, seat=other).reset(seed=0, options=options)[1]["player"] == other


@two_players
def test_the_state_is_both_views_and_the_player_to_move(game_spec):
    env = aec(game_spec)
    env.step(env.last()[0]["action_mask"].argmax())
    assert env.state() in env.state_space
    views = [env.observe(agent)["observation"] for agent in env.agents]
    assert same(env.state()[:-1], np.concatenate(views))
    assert (env.state()[-1] == 1).all()
    assert same(env.unwrapped.states().observations[0], views[1])


@pytest.mark.parametrize("game", [name for name, each in GAMES.items() if each.is_board_game])
def test_the_observation_of_a_finished_game_restores_as_finished(game):
    states, generator = plygym.make_states(game, 200), np.random.default_rng(0)
    while not states.terminated.all():
        states = states.step(any_legal(generator, states.masks))
    assert plygym.make_states(game, observations=states.observations).terminated.all()
