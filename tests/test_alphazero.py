import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import plygym
from plygym import InputError
from plygym.agents import runs
from plygym.agents.algorithms.alphazero.games import SelfPlay, TeachersGames
from plygym.agents.algorithms.replay import ILLEGAL, ReplayBuffer
from plygym.baselines.search.guided import SearchOptions, TreeSearch
from plygym.envs.factory import make_config
from plygym.envs.resolver import resolve
from tests.support import make, slow
from tests.test_tree_search import blind, minimax
from tests.test_two_player_training import seats

GAME = "tic-tac-toe"
TINY = {"algo": "alphazero", "steps": 256, "envs": 8, "rollout": 4, "channels": 8, "minibatch": 16}

pytestmark = pytest.mark.usefixtures("cli")  # For its working folder.


@pytest.mark.parametrize(
    ("game", "more"),
    [
        (GAME, {"steps": 30_000}),
        (GAME, {"steps": 30_000, "method": "puct"}),
        slow("giveaway", {"steps": 30_000, "simulations": 8, "channels": 32}),
        ("reversi", {"steps": 40_000, "imitate": "alphabeta:depth=1", "imitation": 1}),
    ],
)
def test_the_network_alone_improves_from_both_seats(game, more):
    brief = {"envs": 128, "rollout": 8, "channels": 64, "minibatch": 128, "learning_rate": 5e-3}
    run = plygym.train(game, algo="alphazero", **brief | more)
    trained, untrained = (
        seats(game, each, "random", 600) for each in (f"{run}:simulations=0", "random")
    )
    assert (trained > untrained + 0.15).all()


def test_a_teachers_values_become_results(monkeypatch):
    # After a student's move the network's estimate stands in for the result, and here that is 0.
    monkeypatch.setattr("plygym.agents.algorithms.alphazero.games._STUDENTS_SHARE", 0)
    config = make_config(GAME, {"opponent": None, "opening": 4})
    teacher = resolve("alphabeta:depth=9", config.game.briefing())
    games = TeachersGames(teacher, config, 500, blind(plygym.make_states(GAME, 1)), 0)
    examples = games.play(20, 0.0)
    late = examples.observations[:, 2].sum(axis=(1, 2)) < 6
    truth = minimax(plygym.make_states(GAME, observations=examples.observations[late]), 5)
    for result in (-1, 0, 1):
        assert examples.values[late][truth == result].mean() == pytest.approx(result, abs=0.2)


def test_the_buffer_keeps_the_latest_steps_and_turns_policies_with_their_boards():
    config, generator = make_config("reversi", {"opponent": None}), np.random.default_rng(0)
    search = TreeSearch(config.game, SearchOptions(simulations=2))
    games = SelfPlay(search, config, 4, blind(plygym.make_states("reversi", 1)), 0)
    buffer = ReplayBuffer(config.game, 50)
    for _ in range(3):
        buffer.add(games.play(10, 0.5))
    observations, policies, _ = buffer.sample(generator, 5000, 60)
    masks = plygym.make_states("reversi", observations=observations).masks
    assert np.array_equal(policies != ILLEGAL, masks)
    assert len(np.unique(observations, axis=0)) == 8 * 50
    assert observations[:, :2].sum(axis=(1, 2, 3)).min() >= 4 + 10


def test_a_killed_run_resumes(cli, tmp_path):
    code = (
        "import plygym, plygym.agents.algorithms.base as base; base._SECONDS_BETWEEN_SAVES = 0; "
        f"plygym.train({GAME!r}, out='run', **{TINY | {'steps': 10**9}})"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        try:
            while not runs.is_run(run := tmp_path / "run") or not runs.read_checkpoint(run).steps:
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    killed = runs.read_checkpoint(run)
    steps = killed.steps + 640
    document = cli.json("train", GAME, "--resume", "--out", run, "--steps", steps, "--episodes", 2)
    resumed = runs.read_checkpoint(run)
    assert document["steps"] == resumed.steps == steps
    assert resumed.optimizer["0.step"] > killed.optimizer.get("0.step", 0) + 100


def test_one_seed_gives_one_run_which_plays_as_the_public_search_does():
    run, twin = (plygym.train(GAME, seed=5, **TINY) for _ in range(2))
    assert (run / runs.WEIGHTS).read_bytes() == (twin / runs.WEIGHTS).read_bytes()
    states, network = plygym.make_states(GAME, 64, opening=3), plygym.load_network(run)

    def played(options):
        agent = plygym.make_agent(f"{run}:{options}", make(GAME))
        return agent.predict(states.observations, action_masks=states.masks)[0]

    logits = network(torch.as_tensor(states.observations))[0].detach()
    assert np.array_equal(
        played("simulations=0"), np.where(states.masks, logits, -np.inf).argmax(1)
    )
    searched = plygym.search(states, network, 30, noise=False, method="puct", skip_forced=True)
    assert np.array_equal(played("simulations=30,method=puct"), searched.actions)


def test_its_search_keeps_to_a_narrower_mask():
    states = plygym.make_states(GAME, positions=["XX.\nOO.\n...\nX"])
    agent = plygym.make_agent("pretrained-az", make(GAME))
    for mask, action in ((states.masks, 2), (states.masks * (np.arange(9) != 2), 5)):
        assert agent.predict(states.observations, action_masks=mask)[0] == [action]


def test_it_goes_on_from_ppo_and_ppo_from_it():
    run = plygym.train(GAME, init="pretrained-ppo", algo="alphazero", steps=64, envs=8, rollout=4)
    run = plygym.train(GAME, init=run, algo="maskable-ppo", steps=64, envs=8, rollout=4)
    assert runs.read_run(run).methods() == ("maskable-ppo", "alphazero", "maskable-ppo")


def test_mistakes_are_named(cli):
    assert "battleship is not one" in cli.refusal("train", "battleship", "--algo", "alphazero")
    assert "GiB" in cli.refusal(
        "train", "gomoku", "--algo", "alphazero", "--steps", 10**9, "--buffer", 10**9
    )
    run = plygym.train(GAME, **TINY)
    assert "simulations" in cli.refusal("bench", GAME, f"{run}:depth=3")
    with pytest.raises(InputError, match="use load_network"):
        plygym.load_model(run)

    def spoil(known, _):
        next(known["self"].network.parameters()).data.fill_(torch.nan)
        return True

    for more in ({}, {"imitate": "random"}):
        with pytest.raises(InputError, match="diverged"):
            plygym.train(GAME, callback=spoil, **TINY, **more)
