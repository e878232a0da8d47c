"""`plygym.analyse`, and the commands that show games."""

import io
import json
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pygame
import pytest

import plygym
from plygym import InputError
from plygym.baselines.minesweeper import mine_probabilities
from plygym.envs.rendering import screen
from plygym.play.viewer import Viewer
from plygym.play.viewer_window import step_in_window
from tests.test_records import WIPEOUT, read, recorded
from tests.test_tree_search import after, minimax

pytestmark = pytest.mark.usefixtures("cli")  # For its working folder.


def margin(states):
    """By brute force: each mover's final margin, with the empty cells to the winner."""
    own, other, empty = states.observations.sum(axis=(2, 3)).T
    values = own - other + np.sign(own - other) * empty
    rows, actions = states.masks.nonzero()
    if len(rows):
        values[rows] = -65
        np.maximum.at(values, rows, -margin(states[rows].step(actions)))
    return values


def test_master_gives_each_moves_exact_margin_and_a_line_that_reaches_it():
    states = after("reversi", 8, 53)
    for row, position in enumerate(states.positions()):
        rated, actions = plygym.analyse("reversi", position), states[row].masks[0].nonzero()[0]
        exact = -margin(states[[row] * len(actions)].step(actions))
        names = map(states.game.move_name, actions)
        assert {each.move: each.value for each in rated} == dict(zip(names, exact, strict=True))
        assert rated[0].value == exact.max()
        (line,) = read("line.txt", f"{position} {''.join(rated[0].line)}")
        assert margin(line.states()[-1]) * (-1) ** len(line.actions) == rated[0].value
        assert rated[0].line[0] == rated[0].move


@pytest.mark.parametrize("agent", ["alphabeta:depth=9", "master"])
def test_a_search_values_tic_tac_toe_as_brute_force_does(agent):
    states = after("tic-tac-toe", 5, 4)
    for row, position in enumerate(states.positions()):
        actions = states[row].masks[0].nonzero()[0]
        children = states[[row] * len(actions)].step(actions)
        exact = children.rewards[:, 0] - minimax(children, 4)
        rated = sorted(
            plygym.analyse("tic-tac-toe", position, agent), key=lambda each: each.move[::-1]
        )
        assert np.sign([each.value for each in rated]).tolist() == exact.tolist()


def test_a_whole_capture_is_one_move_and_keeps_its_sign():
    for agent in ("master", "alphabeta"):
        best, other = plygym.analyse("draughts", "W:Wa1,g1:Bb2,d4,f2", agent)
        assert {best.move, other.move} == {"a1:c3:e5", "g1:e3:c5"}
    (only,) = plygym.analyse("draughts", "W:Wa1:Bb2,d4")
    assert only == ("a1:c3:e5", 1, ["a1:c3:e5"], None)


@pytest.mark.parametrize(
    "agent", ["mcts:simulations=500", "pretrained-az:simulations=500,method=puct"]
)
def test_a_tree_gives_its_visits(agent):
    rated = plygym.analyse("tic-tac-toe", "XX./OO./... X", agent)
    assert (rated[0].move, rated[0].value, sum(each.visits for each in rated)) == ("c1", 1, 500)


def test_a_network_gives_its_policy():
    rated = plygym.analyse("reversi", "f5", "pretrained-ppo")
    assert (len(rated), sum(each.value for each in rated)) == (3, pytest.approx(1))


def test_a_players_view_of_a_field_gives_the_exact_odds():
    view, cells = "1 F ?\n. . .\n", [[1, -1, -1], [-1, -1, -1]]
    assert np.array_equal(mine_probabilities(view, 2), mine_probabilities(cells, 2))
    odds = {each.move: each.value for each in plygym.analyse("minesweeper", view, mines=2)}
    assert odds == pytest.approx({"b1": 2 / 3, "a2": 2 / 3, "b2": 2 / 3, "c1": 0.5, "c2": 0.5})
    states = after("minesweeper-expert", 1, 1, first_click="opening")
    printed = states.game.flagged_text(states._records[0], states.masks[0].nonzero()[0][:3])
    shown, secret = (
        plygym.analyse("minesweeper-expert", each) for each in (printed, *states.positions())
    )
    assert shown == secret
    with pytest.raises(InputError, match="give its mines"):
        plygym.analyse("minesweeper", view)
    with pytest.raises(InputError, match="no layout"):
        plygym.analyse("minesweeper", "8..", mines=1)


def test_battleships_odds_do_not_depend_on_the_hidden_fleet():
    one, other = (
        plygym.analyse("battleship", each, "posterior")
        for each in plygym.make_states("battleship", 2).positions()
    )
    assert one == other
    assert sum(each.value for each in one) == pytest.approx(20)


def test_a_review_marks_the_moves_that_threw_away_most(cli):
    moves = ["b2", "b1", "a1", "c3", "a3", "c1", "a2"]
    (game,) = read("a.jsonl", json.dumps({"game": "tic-tac-toe", "moves": moves}))
    marked = [each for each in plygym.analyse(game) if each.is_marked]
    assert [(each.number, each.player, each.move) for each in marked] == [(2, 1, "b1")]
    rows = cli.json("analyse", "tic-tac-toe", "a.jsonl")["rows"]
    assert [row["move"] for row in rows if row["marked"]] == ["b1"]


def test_the_command_takes_a_position_that_begins_with_dashes_or_a_file_of_them(cli):
    (position,) = after("reversi", 1, 3).positions()
    Path("a.obf").write_text(f"not a position\n{position}; A1:+0;\n")
    typed = cli.json("analyse", "reversi", position, "--agent", "master:nodes=100")
    assert typed == cli.json(
        "analyse", "reversi", "a.obf", "--number", 2, "--agent", "master:nodes=100"
    )
    assert "margin in discs" in cli.text("analyse", "reversi", "f5", "--agent", "master:nodes=100")
    assert "a.obf, line 1" in cli.refusal("analyse", "reversi", "a.obf")
    assert "only 2 games" in cli.refusal("analyse", "reversi", "a.obf", "--number", 3)
    assert "gives no values" in cli.refusal("analyse", "reversi", "--agent", "random")


def test_bench_and_tournament_write_their_games_and_replay_shows_them(cli, monkeypatch):
    cli.text(
        "tournament",
        "reversi",
        "random",
        "greedy",
        "positional",
        "--episodes",
        2,
        "--games",
        "a.pgn",
    )
    rows = cli.json("replay", "a.pgn")["rows"]
    assert [row["players"] for row in rows[:2]] == [
        "random against greedy",
        "greedy against random",
    ]
    assert len(rows) == 6
    assert "cannot hold battleship" in cli.refusal("bench", "battleship", "--games", "a.pgn")
    means = cli.json("bench", "battleship", "density", "--episodes", 3, "--games", "a.jsonl")[
        "results"
    ]
    assert np.mean([game.score for game in plygym.read_games("a.jsonl")]) == means[0]["mean"]
    Path("a.txt").write_text(WIPEOUT)
    monkeypatch.setattr("sys.stdin", io.StringIO("5\nb\n"))
    captions = [
        line for line in cli.text("replay", "a.txt", "--text").splitlines() if "Move" in line
    ]
    assert [line.split()[1] for line in captions] == list("5456789")
    assert captions[-1] == "Move 9 of 9: e3. The result: Black 1, White 0"
    cli.text("replay", "a.txt", "--gif", "a.gif")
    assert len(imageio.imread("a.gif")) == 10


def test_the_window_steps_through_games(monkeypatch):
    viewer, seen = Viewer(recorded("draughts", 2).games, 1), []
    keys = iter(["right", "f", "left", "end", "down", "q"])

    def wait(_):
        seen.append(
            (viewer.index, viewer.place, pygame.image.tobytes(pygame.display.get_surface(), "RGB"))
        )
        return pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(next(keys)))

    monkeypatch.setattr(screen.pygame.event, "wait", wait)
    moves = len(viewer.moves)
    step_in_window(viewer)
    assert [each[:2] for each in seen] == [(0, 0), (0, 1), (0, 2), (0, 1), (0, moves), (1, 0)]
    assert seen[1][2] == seen[3][2] != seen[2][2]
