import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from plygym import InputError
from plygym.envs.games.minesweeper.rules import HIDDEN
from tests.support import at, make, play, same

SMALL = {"rows": 3, "columns": 5, "mines": 2}
POSITION = "....*\n.....\n...*."
BLOCK = np.ones((3, 3), int)


def mines_of(env):
    return np.array([list(line) for line in env.position().splitlines()]) == "*"


def test_a_playthrough():
    env, _, _ = at("minesweeper", POSITION, render_mode="ansi", **SMALL)
    assert play(env, "a1")[1:3] == (0, False)
    assert (
        env.render()
        == "  a b c d e\n1 0 0 0 1 .\n2 0 0 1 2 .\n3 0 0 1 . .\n2 mines, 2 cells to open"
    )
    assert env.position() == "0001*\n0012.\n001*."
    _, reward, ended, _, info = env.step(0)
    assert (reward, ended, info["illegal"]) == (-1, False, True)
    _, reward, ended, _, info = play(env, "e2 e3")
    assert (reward, ended, info["score"]) == (1, True, 1)
    env.reset(options={"position": POSITION})
    _, reward, ended, _, info = play(env, "d3")
    assert (reward, ended, info["score"]) == (-1, True, 0)
    assert env.render().endswith("3 . . . * .\nlost on d3")


@given(st.integers(1, 12), st.integers(1, 40), st.floats(0, 0.4), st.integers(0, 999))
def test_clicks_open_what_a_plain_model_opens(rows, columns, density, seed):
    env = make("minesweeper", rows=rows, columns=columns, mines=int(density * rows * columns))
    env.reset(seed=seed)
    opened, mines = np.zeros((2, rows, columns), bool)
    for cell in np.random.default_rng(seed).permutation(rows * columns):
        if opened.flat[cell] or mines.flat[cell]:
            continue
        observation, _, ended, _, _ = env.step(cell)
        mines = mines_of(env)
        numbers = ndimage.correlate(mines * 1, BLOCK, mode="constant")
        zeros, _ = ndimage.label(numbers == 0, BLOCK)
        opened.flat[cell] = True
        if zeros.flat[cell]:
            opened |= ndimage.binary_dilation(zeros == zeros.flat[cell], BLOCK)
        assert np.array_equal(observation.argmax(axis=0), np.where(opened, numbers, HIDDEN))
        assert mines.sum() == env.game.options.mines
        assert ended == (opened | mines).all()


@pytest.mark.parametrize(
    ("first_click", "spared"), [("safe", [5]), ("opening", [0, 1, 2, 4, 5, 6, 8, 9, 10])]
)
def test_mines_are_uniform_over_the_cells_that_the_first_click_leaves(first_click, spared):
    env, counts = make("minesweeper", rows=4, columns=4, mines=3, first_click=first_click), 0
    for seed in range(2000):
        env.reset(seed=seed)
        env.step(5)
        counts += mines_of(env).ravel()
    assert np.flatnonzero(counts == 0).tolist() == spared
    assert stats.chisquare(counts[counts > 0]).pvalue > 0.001


def test_other_first_clicks_meet_nearly_the_same_field():
    env = make("minesweeper-expert")
    for seed in range(20):
        fields = [(env.reset(seed=seed), env.step(cell), mines_of(env))[2] for cell in (0, 200)]
        assert (fields[0] & fields[1]).sum() >= 98


@pytest.mark.parametrize("mines", [0, 256 * 256 - 1])
def test_the_largest_field_empty_and_full(mines):
    envs = gym.make_vec("plygym/Minesweeper-v0", 2, rows=256, columns=256, mines=mines)
    envs.reset(seed=0)
    assert envs.step([0, 65535])[1].tolist() == [1, 1]


def test_clicking_an_open_cell_for_ever_is_cut_off_as_a_loss():
    env, _, _ = at("minesweeper", POSITION, **SMALL)
    steps = [env.step(0) for _ in range(30)]
    assert [step[1] for step in steps] == [0] + [-1] * 29
    assert [step[2:4] for step in steps] == [(False, False)] * 29 + [(True, False)]
    assert steps[-1][4]["score"] == 0


def test_other_mines_behind_the_same_numbers_look_the_same():
    envs = [
        at("minesweeper", text, render_mode="rgb_array", **SMALL)[0]
        for text in (POSITION, ".....\n....*\n...*.")
    ]
    assert same(*(env.step(0) for env in envs))
    assert same(*(env.render() for env in envs))


@pytest.mark.parametrize(
    ("position", "options", "cause"),
    [
        ("....*\n.....\n.....", {}, "holds 1 mines, but the game has mines=2"),
        ("...2*\n.....\n...*.", {}, "d1 shows 2, but the mines round it number 1"),
        ("0001*\n00122\n001*1", {}, "already over"),
        ("....F\n.....\n...*.", {}, "row 1, column 5"),
        (POSITION, {"mines": 15}, "room for 14"),
        (POSITION, {"mines": 7, "first_click": "opening"}, "room for 6"),
        (POSITION, {"first_click": "any"}, "choose from: safe, opening"),
    ],
)
def test_bad_input_names_its_fault(position, options, cause):
    with pytest.raises(InputError, match=cause):
        at("minesweeper", position, **SMALL | options)
