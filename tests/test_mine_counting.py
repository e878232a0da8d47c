"""The network that counts mines, and the imitation that trains it."""

import numpy as np
import pytest
import torch

import plygym
from plygym.agents.algorithms.dagger import DAgger
from plygym.agents.algorithms.maskable_ppo import MaskablePpoSettings
from plygym.agents.networks.building import build_network
from plygym.agents.networks.built_in import SHARPNESS
from plygym.baselines.minesweeper import mine_probabilities
from plygym.envs.factory import make_config
from plygym.envs.resolver import resolve
from tests.test_tree_search import after


def shipped(**options):
    return resolve("pretrained", make_config("minesweeper", options).game.briefing()).network


def risks(network, observations):
    with torch.no_grad():
        return torch.sigmoid(-network(torch.as_tensor(observations))[0] / SHARPNESS).numpy()


@pytest.mark.parametrize(("rows", "columns", "mines"), [(9, 9, 10), (16, 30, 99), (12, 7, 20)])
def test_its_risks_are_near_the_exact_ones_on_fields_that_it_never_saw(rows, columns, mines):
    options = {"rows": rows, "columns": columns, "mines": mines}
    states = after("minesweeper", 40, 3, first_click="opening", **options)
    states = states[~states.terminated]
    seen, hidden = states.observations, states.masks != 0
    views = np.where(seen[:, 9], -1, seen.argmax(axis=1))
    exact = np.array([mine_probabilities(view, mines) for view in views]).reshape(len(seen), -1)
    ours = risks(shipped(**options), seen)
    even = mines / hidden.sum(axis=1, keepdims=True)  # What one who reads no number would say.
    assert np.abs(ours - exact)[hidden].mean() < np.abs(even - exact)[hidden].mean() / 3
    assert (ours * hidden).sum(axis=1) == pytest.approx(mines, abs=0.5)


def test_the_count_decides_what_no_number_does():
    """With one mine in all, it lies beside the 1, and the far cells are safe."""
    position = ["..*1.", ".....", "....."]
    seen = np.zeros((1, 10, 3, 5), np.int8)
    seen[0, 9] = [[cell != "1" for cell in row] for row in position]
    seen[0, 1, 0, 3] = 1
    few, many = (risks(shipped(rows=3, columns=5, mines=each), seen)[0, 10] for each in (1, 6))
    assert few < 0.1 < 0.4 < many


def test_what_the_student_knows_is_skipped_and_nothing_else():
    def lessons(network, skips):
        settings = MaskablePpoSettings(imitate="exact", minibatch=64, skip_known=skips)
        dagger, ends = DAgger(network, "minesweeper", {}, settings, 0), []
        still = torch.optim.SGD(network.parameters(), 0)
        for _ in range(40):
            known = dagger.teach(still)[1]
            assert not any(info["illegal"] for info in known["infos"])
            ends += known["rewards"][known["dones"]].tolist()
        return len(ends), np.mean(np.array(ends) > 0)

    (plain, _), (skipping, wins) = lessons(shipped(), False), lessons(shipped(), True)
    assert skipping > 2 * plain
    assert wins > 0.8
    settings = MaskablePpoSettings(network="mine-counting")
    untrained = build_network(make_config("minesweeper", {}).game.briefing(), settings)
    assert lessons(untrained, True) == lessons(untrained, False)


@pytest.mark.parametrize("game", ["minesweeper-intermediate", "minesweeper-expert"])
def test_a_large_fields_preset_imitates_unless_an_algorithm_is_named(cli, game):
    def methods(**settings):
        run = plygym.train(game, steps=32, **settings)
        return plygym.agents.runs.read_run(run).methods()

    assert methods() == ("imitation of exact",)
    assert methods(algo="maskable-ppo", envs=2, minibatch=32) == ("maskable-ppo",)


def test_other_games_and_teachers_are_refused(cli):
    assert "nim has none" in cli.refusal("train", "nim", "--network", "mine-counting")
    assert "board games" in cli.refusal("train", "minesweeper", "--network", "n-tuple")
    assert "with odds" in cli.refusal("train", "minesweeper", "--imitate", "random", "--skip-known")
