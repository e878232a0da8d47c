import itertools
import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats

import plygym
from plygym import InputError
from plygym.baselines.minesweeper import BudgetError, mine_probabilities
from plygym.envs.games.minesweeper.rules import HIDDEN
from tests.support import at, make


def numbers_of(mines):
    block = np.ones((1,) * (mines.ndim - 2) + (3, 3), int)
    return ndimage.correlate(mines * 1, block, mode="constant")


def layouts_that_fit(board, mines):
    chosen = list(itertools.combinations(np.flatnonzero(board < 0), mines))
    layouts = np.zeros((len(chosen), board.size), bool)
    for layout, cells in zip(layouts, chosen, strict=True):
        layout[list(cells)] = True
    layouts = layouts.reshape(-1, *board.shape)
    return layouts[((numbers_of(layouts) == board) | (board < 0)).all(axis=(1, 2))]


def board_of(observation):
    shown = observation.argmax(axis=0)
    return np.where(shown == HIDDEN, -1, shown)


def turns(spec, games, name="minesweeper", **options):
    """Each board that an agent meets, with the cell that it opens."""
    env = make(name, **options)
    agent = plygym.make_agent(spec, env)
    for seed in range(games):
        observation, info = env.reset(seed=seed)
        while "score" not in info:
            action, _ = agent.predict(observation, action_masks=info["action_mask"])
            yield board_of(observation), action
            observation, _, _, _, info = env.step(action)


@settings(max_examples=400)
@given(
    st.sampled_from([(1, 1), (1, 12), (2, 9), (3, 6), (4, 5), (6, 3)]),
    st.integers(0, 10**6),
    st.integers(0, 3),
)
def test_probabilities_equal_brute_force(shape, seed, tamper):
    generator = np.random.default_rng(seed)
    mines = generator.random(shape) < generator.uniform(0.1, 0.5)
    board = np.where(
        ~mines & (generator.random(shape) < generator.uniform(0.3, 0.7)), numbers_of(mines), -1
    )
    total = min(board.size, int(mines.sum()) + (tamper == 1))
    if tamper == 2:
        board.flat[generator.integers(board.size)] = generator.integers(4)
    layouts = layouts_that_fit(board, total)
    if len(layouts):
        ours, expected = mine_probabilities(board, total), layouts.mean(axis=0)
        assert ours == pytest.approx(expected, abs=1e-12)
        assert np.array_equal(np.isin(ours, (0, 1)), np.isin(expected, (0, 1)))
    else:
        with pytest.raises(InputError, match="no layout"):
            mine_probabilities(board, total)


@pytest.mark.parametrize("mines", [2000, 310, 7000])
def test_a_large_board_equals_a_count_in_whole_numbers(mines):
    """300 pairs of 1s, each with one mine in the 4 cells between or two in the 6 beyond."""
    board = np.full((100, 100), -1)
    board[1:100:5, 1:90:6] = board[1:100:5, 2:90:6] = 1
    pairs, elsewhere = 300, 10_000 - 300 * 12

    def layouts(pairs, cells, mines):
        counts = range(max(0, mines - pairs - cells), min(pairs, mines - pairs) + 1)
        return sum(
            math.comb(pairs, k) * 9**k * 4 ** (pairs - k) * math.comb(cells, mines - pairs - k)
            for k in counts
        )

    total, ours = layouts(pairs, elsewhere, mines), mine_probabilities(board, mines)
    assert ours[0, 1] == pytest.approx(
        float(Fraction(layouts(pairs - 1, elsewhere, mines - 1), total)), rel=1e-9
    )
    assert ours[99, 99] == pytest.approx(
        float(Fraction(layouts(pairs, elsewhere - 1, mines - 1), total)), rel=1e-9
    )
    assert ours.sum() == pytest.approx(mines)


def test_games_on_100x100_have_probabilities_that_meet_every_number():
    options = {"rows": 100, "columns": 100, "mines": 2000, "first_click": "opening"}
    boards = [
        board for turn, (board, _) in enumerate(turns("exact", 4, **options)) if turn % 300 == 0
    ]
    assert max((board >= 0).sum() for board in boards) > 4000
    for board in boards:
        risks = mine_probabilities(board, 2000)
        around = ndimage.correlate(risks, np.ones((3, 3)), mode="constant")
        assert around[board >= 0] == pytest.approx(board[board >= 0], abs=1e-9)
        assert risks.sum() == pytest.approx(2000)


def tangle():
    """Numbers on a lattice: one region, with dozens of them open at any cut."""
    mines = np.random.default_rng(0).random((60, 60)) < 0.4
    mines[::2, ::2] = False
    board = np.full((60, 60), -1)
    board[::2, ::2] = numbers_of(mines)[::2, ::2]
    return board, mines


def test_past_its_budget_the_function_raises_and_an_agent_estimates():
    board, mines = tangle()
    with pytest.raises(BudgetError, match="too tangled"):
        mine_probabilities(board, mines.sum())
    result = plygym.evaluate("minesweeper-expert", "lookahead:budget=30", 50)
    assert result.illegal == 0
    assert result.summary()["approximated"] > 0
    assert plygym.evaluate("minesweeper", "exact", 50).summary()["approximated"] == 0


@pytest.mark.parametrize(
    ("board", "mines", "cause"),
    [
        ([-1, 1], 1, "2-D integer"),
        ([[-1.0, 1.0]], 1, "2-D integer"),
        ([[-1, 1], [1]], 1, "differ in length"),
        ([[-1, 9]], 1, r"board\[0, 1\] is 9"),
        ([[-1, 1]], 3, "mines must be"),
        (np.full((300, 2), -1), 1, "1 to 256"),
    ],
)
def test_a_bad_board_names_its_fault(board, mines, cause):
    with pytest.raises(InputError, match=cause):
        mine_probabilities(board, mines)


def single_point(board):
    """The cells that single numbers show to be mined, and to be safe."""
    mined, safe = np.zeros((2, *board.shape), bool)
    while True:
        unknown = (board < 0) & ~mined & ~safe
        missing = np.where(board < 0, -1, board - numbers_of(mined))
        more_mined = unknown & (numbers_of(missing == numbers_of(unknown)) > 0)
        more_safe = unknown & (numbers_of(missing == 0) > 0)
        if not (more_mined | more_safe).any():
            return mined, safe
        mined, safe = mined | more_mined, safe | more_safe


@pytest.mark.parametrize("spec", ["single-point", "estimate"])
def test_the_simple_solvers_use_all_that_single_numbers_tell(spec):
    for board, action in turns(spec, 40, rows=7, columns=11, mines=14):
        mined, safe = single_point(board)
        assert not mined.flat[action]
        assert safe.flat[action] or not safe.any()
        unknown = (board < 0) & ~mined
        if spec == "estimate" and not safe.any():
            ratios = np.where(
                board < 0, -1, (board - numbers_of(mined)) / np.maximum(1, numbers_of(unknown))
            )
            risks = ndimage.maximum_filter(ratios, 3, mode="constant", cval=-1)
            risks[risks < 0] = (14 - mined.sum()) / unknown.sum()
            assert risks.flat[action] == pytest.approx(risks[unknown].min())


@pytest.mark.parametrize("spec", ["exact", "lookahead"])
def test_the_counting_solvers_never_guess_while_a_cell_is_safe(spec):
    for board, action in turns(spec, 40, rows=7, columns=11, mines=16):
        risks = mine_probabilities(board, 16, budget=10_000)
        lowest = risks[board < 0].min()
        assert risks.flat[action] < 1
        if spec == "exact" or lowest == 0:
            assert risks.flat[action] == pytest.approx(lowest, abs=1e-8)


def test_lookahead_plays_an_ending_as_well_as_brute_force():
    checked = 0
    for board, action in turns("lookahead", 150, rows=3, columns=5, mines=4):
        layouts = layouts_that_fit(board, 4)
        if len(layouts) > 60 or not layouts.any(axis=0)[board < 0].all():
            continue
        shows = np.where(layouts, -1, numbers_of(layouts)).reshape(len(layouts), -1).T.tolist()

        def wins(cell, among, shows=shows):
            parts = [frozenset(i for i in among if shows[cell][i] == number) for number in range(9)]
            return sum(best(part) for part in parts if part)

        @cache
        def best(among, shows=shows):
            telling = [
                cell for cell, shown in enumerate(shows) if len({shown[i] for i in among}) > 1
            ]
            return max((wins(cell, among) for cell in telling), default=1)

        everything = frozenset(range(len(layouts)))
        assert wins(action, everything) == best(everything)
        checked += 1
    assert checked > 30


def test_lookahead_takes_a_50_50_that_nothing_can_resolve_at_once():
    # One of a1 and b1 is mined, and the mines on c1 and c2 keep every other cell from telling.
    rows = ["*.*", "14*", "03*", "03*", "02*"]
    position = "\n".join(row + "." * 25 + "**" for row in rows)
    env, observation, info = at("minesweeper", position, rows=5, columns=30, mines=16)

    def first_guess(spec):
        env.reset(options={"position": position})
        agent, board, mask = plygym.make_agent(spec, env), observation, info["action_mask"]
        while True:
            action, _ = agent.predict(board, action_masks=mask)
            if risk := mine_probabilities(board_of(board), 16).flat[action]:
                return action, risk
            board, _, _, _, told = env.step(action)
            mask = told["action_mask"]

    assert first_guess("lookahead") in ((0, 0.5), (1, 0.5))
    assert first_guess("exact")[1] < 0.5


def test_the_ladder_climbs_and_a_win_rate_has_the_exact_interval():
    names = "single-point", "estimate", "exact", "lookahead"
    results = [plygym.evaluate("minesweeper-intermediate", name, 4000) for name in names]
    assert all(upper.minus(lower).mean > 0 for lower, upper in itertools.pairwise(results))
    summary = results[-1].summary()
    expected = stats.binomtest(int(results[-1].scores.sum()), 4000).proportion_ci()
    assert (summary["ci_low"], summary["ci_high"]) == pytest.approx(expected)
    assert summary["ci_high"] > 0.78


@pytest.mark.parametrize("name", ["single-point", "exact", "lookahead"])
def test_a_solver_whose_choice_is_barred_takes_another_safe_cell(name):
    options = {"rows": 3, "columns": 5, "mines": 2}
    env, observation, info = at("minesweeper", "*....\n..0..\n....*", **options)
    agent, mask = plygym.make_agent(name, env), info["action_mask"].copy()
    for _ in range(8):
        action, _ = agent.predict(observation, action_masks=mask)
        assert mask[action]
        assert action in (1, 2, 3, 6, 8, 11, 12, 13)
        mask[action] = 0
