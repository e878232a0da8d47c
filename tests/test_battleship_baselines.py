import itertools

import numpy as np
import pytest

import plygym
from plygym import InputError
from plygym.baselines.battleship import orders
from plygym.envs.core.notation import cell_name
from plygym.envs.games.battleship.sea import Mark
from tests.support import at, make

# Didych and Malinetskiy (2017), Fig. 2a: each cell's number within its series.
FIGURE_2A = """
     9 17  1 10  3  5  1  2  1  1
    50 10 18  2 11  4  6  2  3  2
    16 49 11 19  3 12  5  7  3  4
    41 15 48 12 20  4 13  6  8  4
    26 40 14 47 13 21  5 14  7  9
    34 25 39 13 46 14 22  6 15  8
     8 33 24 38 12 45 15 23  7 16
    29  7 32 23 37 11 44 16 24  8
    20 28  6 31 22 36 10 43 17 25
    26 19 27  5 30 21 35  9 42 18
"""


def shots(spec, position, most, **options):
    env, observation, info = at("battleship", position, **options)
    agent, fired, ends = plygym.make_agent(spec, env), [], ()
    while len(fired) < most and not any(ends):
        fired.append(int(agent.predict(observation, action_masks=info["action_mask"])[0]))
        observation, _, *ends, info = env.step(fired[-1])
    return fired


def test_the_figure_variant_fires_as_the_paper_prints_it():
    last_cell = "..........\n#.........\n" + "..........\n" * 8
    fired = shots("hunt-diagonal:variant=figure", last_cell, 100, fleet=[1])
    numbers = np.zeros(100, int)
    numbers[fired] = np.concatenate([np.arange(1, size + 1) for size in (26, 8, 16, 50)])
    assert numbers.tolist() == [int(number) for number in FIGURE_2A.split()]


@pytest.mark.parametrize("order", orders.ORDERS)
@pytest.mark.parametrize(("rows", "columns"), [(10, 10), (3, 13), (13, 3), (1, 1)])
def test_every_variant_lists_each_cell_once(order, rows, columns):
    table = orders.table(order, rows, columns, tuple(orders.variants(order, rows, columns)))
    assert (np.sort(table) == np.arange(rows * columns)).all()


def test_the_linear_and_square_orders():
    assert orders.linear(2, 4, 1, 3).tolist() == [1, 4, 7, 2, 5, 0, 3, 6]
    assert orders.square(3, 4, 3, 0).tolist() == [0, 2, 10, 8, 1, 6, 9, 4, 5, 3, 11, 7]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("finisher=cross", "b1 c2 a2 b3 b4"),
        ("finisher=max-exclusion", "c2 b3 b4"),
        ("finisher=min-exclusion", "b1 a2 c2 b3 b4"),
    ],
)
def test_the_finishers(options, expected):
    position = "....\n.#..\n.#..\n.#..\n....\n\n....\n.x..\n....\n....\n...."
    fired = shots(f"hunt-random:{options}", position, 9, rows=5, columns=4, fleet=[3])
    assert [cell_name(cell, 4) for cell in fired] == expected.split()


@pytest.mark.parametrize(("blind", "expected"), [(False, [0, 1, 2, 4]), (True, [0, 1, 2, 0, 4])])
def test_only_a_blind_finisher_fires_at_what_it_knows_is_empty(blind, expected):
    position = ".#.\n.#."
    fired = shots(
        f"hunt-linear:variant=0,1,blind={blind}", position, 9, rows=2, columns=3, fleet=[2]
    )
    assert fired == expected


@pytest.mark.parametrize(
    ("spec", "placement", "mean"),
    [
        ("hunt-random:blind=true", "random", 61.0),
        ("hunt-random", "random", 58.1),
        ("hunt-diagonal:variant=figure", "random", 55.7),
        ("hunt-diagonal:blind=true", "edges", 64.5),
        ("hunt-linear:blind=true", "side", 65.7),
        ("hunt-square:blind=true", "centre", 61.8),
    ],
)
def test_the_hunts_need_the_shots_of_an_independent_trial(spec, placement, mean):
    result = plygym.evaluate("battleship", spec, 20_000, env_kwargs={"placement": placement})
    assert result.scores.mean() == pytest.approx(mean, abs=0.3)


@pytest.mark.parametrize(("game", "most"), [("battleship", 55.5), ("battleship-hasbro", 45.0)])
def test_density_is_strong(game, most):
    assert plygym.evaluate(game, "density", 20_000).scores.mean() <= most


@pytest.mark.parametrize("spec", ["hunt-random:blind=true", "hunt-square:finisher=min-exclusion"])
def test_the_hunts_finish_ships_that_touch(spec):
    options = {"rows": 5, "columns": 6, "fleet": (5, 4, 3, 3, 2, 1)}
    assert plygym.evaluate("battleship-hasbro", spec, 3000, env_kwargs=options).truncated == 0


def test_density_fires_where_plain_counting_says():
    fleet = [4, 3, 3, 2, 1, 1]
    env = make("battleship", rows=7, columns=9, fleet=fleet)
    agent = plygym.make_agent("density", env)
    for seed in range(6):
        board, info = env.reset(seed=seed)
        ended = False
        while not ended:
            hits, counts = board[Mark.HIT], np.zeros((7, 9))
            for plane, length in enumerate((4, 3, 2, 1), 5):
                shapes = {(1, length), (length, 1)}
                for (high, wide), row, column in itertools.product(shapes, range(7), range(9)):
                    cells = np.s_[row : row + high, column : column + wide]
                    fits = (board[Mark.UNKNOWN] + hits)[cells].sum() == length
                    # Two hits with a gap between may be of two ships, but two in a row may not.
                    down, right = high > 1, wide > 1
                    ends = np.pad(hits, 1)[row + 1 - down :, column + 1 - right :]
                    is_whole = (
                        ends[: high + 2 * down, : wide + 2 * right].sum() == hits[cells].sum()
                    )
                    if fits and is_whole and hits[cells].any() == hits.any():
                        counts[cells] += board[plane, 0, 0]
            counts = counts.ravel() * info["action_mask"]
            action, _ = agent.predict(board, action_masks=info["action_mask"])
            assert counts[action] == counts.max()
            board, _, ended, _, info = env.step(action)


@pytest.mark.parametrize(
    ("spec", "options", "cause"),
    [
        ("hunt-diagonal:variant=figure", {"rows": 11}, "10x10"),
        ("hunt-linear:variant=3,3", {}, "from 0,1 to 9,10"),
        ("hunt-random:variant=1,2", {}, "unknown agent option 'variant'"),
        ("hunt-random:finisher=star", {}, "choose from: cross"),
        ("density:epsilon=2", {}, "epsilon must be"),
        ("density:deep", {}, "key=value"),
    ],
)
def test_bad_agent_options_name_their_fault(spec, options, cause):
    with pytest.raises(InputError, match=cause):
        plygym.make_agent(spec, make("battleship", **options))
