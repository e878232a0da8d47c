import numpy as np
import pytest

import plygym
from plygym import InputError
from plygym.agents import runs
from plygym.agents.algorithms.td.tables import build_tables, look, summed
from plygym.baselines.search.ntuples import design_for
from plygym.envs.compiled.jit import kernel
from plygym.envs.registry import GAMES
from tests.support import make, play_out, train


def seats(game, agent, opponent, episodes=200):
    summary = plygym.evaluate(game, agent, episodes, 0, {"opponent": opponent}).summary()
    return np.array([summary["seat0"], summary["seat1"]])


@pytest.mark.parametrize("opponent", ["random", "ladder", "self"])
def test_maskable_ppo_improves_from_both_seats(tmp_path, opponent):
    train(tmp_path, "tic-tac-toe", {"steps": 40_000, "env": {"opponent": opponent}})
    assert (
        seats("tic-tac-toe", tmp_path, "random", 1000)
        > seats("tic-tac-toe", "random", "random", 1000) + 0.15
    ).all()
    assert (runs.read_checkpoint(tmp_path).notes.get("rung", 0) > 0) == (opponent == "ladder")


@pytest.mark.parametrize(
    ("game", "steps", "opponent"),
    [("reversi", 300_000, "positional"), ("giveaway", 200_000, "alphabeta:depth=1")],
)
def test_td_improves_from_both_seats(tmp_path, game, steps, opponent):
    for name, length in (("new", 1), ("trained", steps)):
        train(tmp_path / name, game, {"algo": "td", "steps": length})
    new, trained = (
        seats(game, f"{tmp_path / name}:depth=1", opponent) for name in ("new", "trained")
    )
    assert (trained > new + 0.15).all()


def test_td_repeats_by_seed_resumes_and_meets_every_rung(cli, tmp_path):
    brief = "train", "nim", "--algo", "td", "--episodes", 10
    documents = [cli.json(*brief, "--steps", 4000, "--seed", seed) for seed in (1, 1, 2)]
    first, again, other = (
        (tmp_path / each["run"] / runs.WEIGHTS).read_bytes() for each in documents
    )
    assert first == again != other
    assert [each["opponent"] for each in documents[0]["against"]] == list(GAMES["nim"].ladder)
    assert cli.json(*brief, "--resume", "--steps", 8000)["steps"] >= 8000
    assert "plays itself" in cli.refusal(*brief, "--opponent", "grundy")
    with pytest.raises(InputError, match="takes no positions"):
        train(tmp_path / "td", "tic-tac-toe", {"algo": "td", "env": {"positions": ["X../.../..."]}})
    assert "option 'width'" in cli.refusal("bench", "nim", "runs/nim-1:width=2")
    with pytest.raises(InputError, match="trained for heaps"):
        plygym.evaluate("nim", "runs/nim-1", 2, 0, {"heaps": [9, 9]})


@kernel
def _value(tables):
    return summed(tables, look(tables, 0), tables.entries[0])


@pytest.mark.parametrize(
    ("game", "options"),
    [("reversi", {}), ("tic-tac-toe", {}), ("gomoku", {"rows": 9, "columns": 9})],
)
def test_a_value_depends_on_neither_the_boards_turn_nor_what_was_seen_before(game, options):
    env = make(game, opponent=None, **options)
    tables = build_tables(design_for(env.game), env.game.shape, env.game.shape)
    tables.weights[:] = np.random.default_rng(0).integers(-99, 99, tables.weights.shape)
    env.reset(seed=0)
    values = []
    for board, *_ in play_out(env, 0, 30):
        turns = [
            np.rot90(side, turn, axes=(1, 2)) for side in (board, board.mT) for turn in range(4)
        ]
        seen = set()
        for image in turns:
            tables.planes[:] = image.reshape(len(board), -1)
            seen.add(_value(tables))
        values += seen
        assert len(seen) == 1
    assert len(set(values)) > len(values) / 2
