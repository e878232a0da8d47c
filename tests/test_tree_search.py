"""`plygym.search`. tests/integrations/test_mctx.py compares it with mctx itself."""

import json

import numpy as np
import pytest
import torch

import plygym
from plygym import InputError
from plygym.baselines.search import guided
from tests.support import ROOT, any_legal, same, slow

METHODS = pytest.mark.parametrize("method", ["gumbel", "puct"])


def blind(states):
    actions = states.masks.shape[1]
    return lambda seen: (np.zeros((len(seen), actions)), np.zeros(len(seen)))


def linear(states):
    """A fixed network, whose sums are exact, so that the batch's size cannot change them."""
    shape = states.observations[0].size, states.masks.shape[1] + 1
    weights = np.random.default_rng(0).integers(-16, 17, shape) / 64

    def evaluate(seen):
        outputs = seen.reshape(len(seen), -1) @ weights
        return outputs[:, :-1], np.tanh(outputs[:, -1])

    return evaluate


def after(game, size, moves, **options):
    states, generator = plygym.make_states(game, size, **options), np.random.default_rng(0)
    for _ in range(moves):
        states = states.step(any_legal(generator, states.masks))
    return states


def minimax(states, depth):
    """Each state's value for its mover, where what lies deeper counts as 0."""
    values = np.zeros(len(states))
    if depth and states.masks.any():
        rows, actions = states.masks.nonzero()
        children, movers = states[rows].step(actions), states.players[rows]
        sign = np.where(children.players == movers, 1, -1)
        worth = children.rewards[np.arange(len(rows)), movers] + sign * minimax(children, depth - 1)
        values[rows] = -np.inf
        np.maximum.at(values, rows, worth)
    return values


@METHODS
def test_it_has_the_visits_and_the_targets_that_mctx_gave(method):
    recorded = json.loads((ROOT / "tests/fixtures/mctx.json").read_text())
    states = plygym.make_states("reversi", positions=recorded["positions"])
    result = plygym.search(states, linear(states), 50, noise=False, method=method, considered=8)
    legal = states.masks != 0
    assert result.visits[legal].tolist() == recorded[method]["visits"]
    assert result.policies[legal] == pytest.approx(recorded[method]["policies"], abs=1e-3)


@METHODS
@pytest.mark.parametrize("skip_forced", [False, True])
def test_a_blind_search_plays_tic_tac_toes_endings_perfectly(method, skip_forced):
    states = after("tic-tac-toe", 200, 5)
    options = {"noise": False, "method": method, "skip_forced": skip_forced, "exploration": 4}
    options["value_scale"] = 0.005  # Or a move that looks middling would never be tried.
    result, truth = plygym.search(states, blind(states), 2000, **options), minimax(states, 4)
    children = states.step(result.actions)
    assert np.array_equal(children.rewards[:, 1] - minimax(children, 3), truth)
    assert np.array_equal(result.values.round(), truth)
    assert set(truth) == {-1, 0, 1}


@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize(("game", "worth"), [("draughts", 1), ("giveaway", -1)])
def test_a_value_keeps_its_sign_through_the_hops_of_one_move(game, worth, skip_forced):
    states = plygym.make_states(game, positions=["W:Wa1:Bb2,d4", "W:Wa1:Bb2,d4,f6"])
    result = plygym.search(states, blind(states), 200, skip_forced=skip_forced)
    assert result.values == pytest.approx([worth] * 2, abs=0.02)


def test_forced_moves_and_ends_cost_no_evaluation():
    states, asked = after("draughts", 50, 20), []

    def evaluate(seen):
        asked.append(plygym.make_states("draughts", observations=seen).masks.sum(axis=1))
        return blind(states)(seen)

    plygym.search(states, evaluate, skip_forced=True)
    assert np.concatenate(asked[1:]).min() == 2


@METHODS
@pytest.mark.parametrize("game", ["reversi", "draughts", "nim", slow("gomoku"), slow("colobok")])
def test_results_are_legal_and_depend_on_neither_threads_nor_batches(game, method, monkeypatch):
    states = after(game, 21, 4)
    before, evaluate, masks = states.positions(), linear(states), states.masks
    result, goes_on = plygym.search(states, evaluate, 40, 3, method=method), masks.any(axis=1)
    assert states.positions() == before
    assert np.array_equal(masks[np.arange(21), result.actions], goes_on)
    assert np.array_equal(result.visits.sum(axis=1), 40 * goes_on)
    assert result.policies.sum(axis=1) == pytest.approx(1.0 * goes_on)
    assert not result.policies[masks == 0].any()
    assert np.array_equal(np.isnan(result.q_values), result.visits == 0)
    assert not same(result.visits, plygym.search(states, evaluate, 40, 4, method=method).visits)
    monkeypatch.setattr(guided, "_BYTES_AT_ONCE", 200_000)
    again = plygym.search(states[:20], evaluate, 40, 3, method=method, threads=3)
    for ours, theirs in zip(result, again, strict=True):
        assert np.array_equal(ours[:20], theirs, equal_nan=True)


def test_with_no_simulations_it_draws_from_the_policy():
    states = plygym.make_states("tic-tac-toe", 20_000)
    chances = np.arange(1, 10) / 45
    result = plygym.search(
        states, lambda seen: (np.log([chances] * len(seen)), seen[:, 2, 0, 0]), 0
    )
    assert result.policies[0] == pytest.approx(chances)
    assert result.values == pytest.approx(1)
    assert np.bincount(result.actions) / 20_000 == pytest.approx(chances, abs=0.01)


def test_a_lone_player_collects_discounted_rewards():
    states = plygym.make_states("minesweeper", positions=["*..."], rows=1, columns=4, mines=1)
    states = states.step([1])
    result = plygym.search(states, blind(states), 100, noise=False, discount=0.5)
    assert result.q_values[0, [0, 2, 3]].tolist() == [-1, 1, 1]
    states = plygym.make_states("minesweeper", positions=[".*."], rows=1, columns=3, mines=1)
    result = plygym.search(states, blind(states), 1000, noise=False, discount=0.5)
    assert result.values == pytest.approx([0.5], abs=0.01)


def test_a_module_is_run_in_eval_mode_and_left_as_it_was():
    class Noisy(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(torch.nn.Linear(27, 10), torch.nn.Dropout())

        def forward(self, seen):
            outputs = self.layers(torch.as_tensor(seen).flatten(1).float())
            return outputs[:, :-1], outputs[:, -1:]

    states, network = after("tic-tac-toe", 8, 2), Noisy()
    visits = plygym.search(states, network).visits
    assert network.layers[1].training
    assert same(visits, plygym.search(states, network.eval().forward).visits)


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        ("prisoners-dilemma", {}, "prisoners-dilemma is neither"),
        ("tic-tac-toe", {"simulations": -1}, "simulations must be"),
        ("tic-tac-toe", {"method": "uct"}, "gumbel, puct"),
        ("tic-tac-toe", {"thread": 2}, "threads"),
        ("tic-tac-toe", {"noise": 0.5}, r"shape \(2, 9\)"),
        ("tic-tac-toe", {"evaluate": "pretrained"}, "a function or a torch module"),
        ("tic-tac-toe", {"evaluate": lambda seen: np.zeros((2, 9))}, r"values of \(2,\)"),
        ("tic-tac-toe", {"evaluate": lambda seen: (np.zeros((2, 9)), [0, np.nan])}, "not finite"),
        (
            "tic-tac-toe",
            {"evaluate": lambda seen: (np.full((2, 9), -np.inf), [0, 0])},
            "not finite",
        ),
    ],
)
def test_a_mistake_is_named(game, arguments, message):
    states = plygym.make_states(game, 2)
    with pytest.raises(InputError, match=message):
        plygym.search(states, **{"evaluate": blind(states)} | arguments)
