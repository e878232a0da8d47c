"""`master`: what it proves against brute force, and what it has learned."""

import numpy as np
import pytest

import plygym
from plygym.agents import evaluations
from plygym.baselines.gomoku import master as gomoku
from plygym.baselines.reversi.endgame import DISC
from plygym.baselines.search import network
from plygym.baselines.search.expertise import EXACT, UNSETTLED, WON
from plygym.baselines.search.negamax import WIN
from plygym.envs.compiled.jit import kernel
from plygym.envs.factory import make_config
from plygym.envs.registry import GAMES
from plygym.envs.resolver import resolve
from tests.support import any_legal, at

LEARNED = [name for name, game_spec in GAMES.items() if "master" in game_spec.ladder]


def searched(game, states, nodes=30_000, **options):
    """The agent, after a search of each state."""
    agent = resolve(f"master:nodes={nodes}", make_config(game, options).game.briefing())
    slots = np.arange(len(states))
    agent.start(slots, slots)
    agent.act(states.observations, states.masks, slots)
    return agent


def after_random_moves(game, count, moves, **options):
    states, generator = plygym.make_states(game, count, **options), np.random.default_rng(0)
    for _ in range(moves):
        states = states.step(any_legal(generator, states.masks))
    return states[~states.terminated]


def margins(states):
    """Reversi's final margin for each mover, by trying every line."""
    own, other, empty = states.observations.sum(axis=(2, 3)).T
    values, live = own - other + empty * np.sign(own - other), ~states.terminated
    if live.any():
        rows, actions = np.nonzero(states.masks * live[:, None])
        children = states[rows].step(actions)
        _, first, twin = np.unique(children.keys(), return_index=True, return_inverse=True)
        signs = np.where(children.players == states.players[rows], 1, -1)
        values[live] = -65
        np.maximum.at(values, rows, signs * margins(children[first])[twin])
    return values


@pytest.mark.parametrize(("moves", "count"), [(50, 12), (53, 200), (57, 200)])
def test_reversi_is_solved_by_disc_margin(moves, count):
    states = after_random_moves("reversi", count, moves)
    agent, exact = searched("reversi", states, 10**6), margins(states)
    is_forced = states.masks.sum(axis=1) == 1  # It spends no time on those.
    assert np.array_equal(agent.values[~is_forced], DISC * exact[~is_forced])
    chosen = states.step(agent.lines[:, 0])
    assert np.array_equal(
        np.where(chosen.players == states.players, 1, -1) * margins(chosen), exact
    )


def test_a_long_ending_is_worth_the_best_of_its_moves():
    states = after_random_moves("reversi", 30, 44)
    rows, actions = states.masks.nonzero()
    children = states[rows].step(actions)
    above, below = (searched("reversi", each, 10**7) for each in (states, children))
    best = np.full(len(states), -WIN)
    np.maximum.at(best, rows, -below.values)
    solved = np.setdiff1d(np.flatnonzero(above.depths > EXACT), rows[below.depths <= EXACT])
    assert len(solved) > 15
    assert np.array_equal(above.values[solved], best[solved])


@pytest.mark.parametrize(("game", "options"), [("tic-tac-toe", {}), ("nim", {"heaps": (2, 3, 4)})])
def test_a_small_game_is_played_perfectly(game, options):
    layers = [plygym.make_states(game, 1, **options)]
    while len(live := layers[-1][~layers[-1].terminated]):
        rows, actions = live.masks.nonzero()
        children = live[rows].step(actions)
        layers.append(children[np.unique(children.keys(), return_index=True)[1]])
    worth = {}

    def after(states, actions):
        children = states.step(actions)
        paid = children.rewards[np.arange(len(states)), states.players]
        return np.where(
            children.terminated, paid, [-worth.get(key, 0) for key in children.keys().tolist()]
        )

    for layer in reversed(layers[:-1]):
        live = layer[~layer.terminated]
        (rows, actions), best = live.masks.nonzero(), np.full(len(live), -1.0)
        np.maximum.at(best, rows, after(live[rows], actions))
        worth.update(zip(live.keys().tolist(), best, strict=True))
        assert np.array_equal(after(live, searched(game, live, **options).lines[:, 0]), best)
    assert len(worth) > 50


@pytest.mark.parametrize("game", LEARNED)
def test_a_best_line_can_be_played(game):
    states = after_random_moves(game, 20, 8, illegal="raise")
    lines = searched(game, states).lines
    for row, line in enumerate(lines):
        state = states[[row]]
        for action in line[line >= 0]:
            assert not state.terminated[0]
            state = state.step([action])
    assert np.median((lines >= 0).sum(axis=1)) >= 4


def wins_by_fours(own, other, plies):
    """Sets of cells on a 9x9 board, with nothing of the package's tables."""

    def fives(stones, others):
        gaps = (line - stones for line in FIVES if others.isdisjoint(line))
        return {cell for gap in gaps if len(gap) == 1 for cell in gap}

    if fives(own, other):
        return True
    threats = fives(other, own)
    gaps = (line - own for line in FIVES if other.isdisjoint(line))
    for cell in {cell for gap in gaps if len(gap) == 2 for cell in gap} if plies >= 3 else ():
        replies = fives(own | {cell}, other)
        if threats <= {cell} and all(
            wins_by_fours(own | {cell}, other | {reply}, plies - 2) for reply in replies
        ):
            return True
    return False


FIVES = [
    frozenset(9 * (row + step * down) + column + step * right for step in range(5))
    for row, column in np.ndindex(9, 9)
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    if row + 4 * down < 9 and 0 <= column + 4 * right < 9
]
_prepare, _apply, _settle = gomoku._prepare, gomoku._apply, gomoku._settle


@kernel
def step_and_settle(work, cell):
    _apply(work.states[0], cell, work.knowledge)
    work.states[1] = work.states[0]
    _prepare(work.states[1], work.knowledge)
    return _settle(work.states[0], work, 0, 0, 1)


def test_gomokus_updates_equal_a_fresh_look_and_its_wins_by_fours_are_real():
    options, generator, claims = {"rows": 9, "columns": 9}, np.random.default_rng(0), []
    for _ in range(300):
        agent = searched("gomoku", plygym.make_states("gomoku", 1, **options), 1, **options)
        first, boards = int(agent.lines[0, 0]), agent.work.states
        stones, mover = [{first}, set()], 1
        for cell in [each for each in generator.permutation(81).tolist() if each != first]:
            stones[mover].add(cell)
            value, mover = step_and_settle(agent.work, cell), 1 - mover
            if boards[0]["end"]:
                break
            for field in ("hash", "level", "sums", "codes"):
                assert np.array_equal(boards[0][field], boards[1][field])
            # With two open threes, the win is not by fours alone.
            if value != UNSETTLED and boards[0]["level"][mover] >= gomoku.Level.FOUR:
                claims.append(WON - value)
                assert wins_by_fours(stones[mover], stones[1 - mover], WON - value)
    assert sum(plies >= 7 for plies in claims) > 50


@pytest.mark.parametrize("defender", ["alphabeta:nodes=20000", "master:epsilon=0.02"])
def test_two_kings_beat_one(defender):
    env, *_ = at("checkers", "W:WK15,K14:BK6", opponent=defender)
    agent = plygym.make_agent("master", env)
    for seed in range(5):
        observation, info = env.reset(seed=seed, options={"position": "W:WK15,K14:BK6"})
        while "score" not in info:
            action, _ = agent.predict(observation, action_masks=info["action_mask"])
            observation, *_, info = env.step(action)
        assert info["score"] == 1


def test_each_network_is_small_and_has_its_command():
    commands = (network.FOLDER / "command.txt").read_text()
    for game in LEARNED:
        assert (network.FOLDER / f"{game}.npz").stat().st_size <= 4 * 10**6
        assert f"plygym.agents.evaluations {game} " in commands


@pytest.mark.parametrize(
    "game", ["draughts", *(pytest.param(each, marks=pytest.mark.slow) for each in LEARNED[:2])]
)
def test_self_play_learns_a_network_from_nothing(game, tmp_path, monkeypatch):
    evaluations.learn(game, tmp_path / f"{game}.npz", 200_000, (5, 10), rate=0.02)
    monkeypatch.setattr(network, "FOLDER", tmp_path)
    network.shipped.cache_clear()
    try:
        result = plygym.evaluate(game, "master:nodes=1", 200, 0, {"opponent": "alphabeta:depth=1"})
    finally:
        network.shipped.cache_clear()
    assert result.scores.mean() > 0.7
