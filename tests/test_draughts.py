import copy
import re

import draughts
import numpy as np
import pytest

from plygym import InputError
from tests.support import at, make, play, same


def moves(position, name="draughts"):
    return at(name, position, opponent=None)[0].legal_moves()


@pytest.mark.parametrize(("name", "variant"), [("draughts", "russian"), ("checkers", "english")])
@pytest.mark.parametrize("games", [6, pytest.param(150, marks=pytest.mark.slow)])
def test_random_games_match_pydraughts(name, variant, games):
    def path(move):
        """pydraughts numbers the Russian board from a1, and the English one as we do."""
        if variant == "english":
            return "-".join(map(str, move.steps_move))
        cells = [divmod(square - 1, 4) for square in move.steps_move]
        return "-".join(f"{'abcdefgh'[2 * place + row % 2]}{row + 1}" for row, place in cells)

    env, generator, decided = make(name, opponent=None), np.random.default_rng(0), 0
    for _ in range(games):
        board, (_, info) = draughts.Board(variant), env.reset()
        while "score" not in info and not board.is_over():
            theirs = board.legal_moves()
            ours = sorted(env.parse_move(move) for move in env.legal_moves())
            assert sorted(env.parse_move(path(move)) for move in theirs) == ours
            move, mover = theirs[generator.integers(len(theirs))], board.turn
            board.push(move)
            _, reward, _, _, info = play(env, path(move))
        if reward or board.winner():
            assert (reward, board.winner()) == (1, mover)
            decided += 1
    assert decided > games / 2


def test_a_playthrough():
    env = make("draughts", opponent=None, render_mode="ansi")
    env.reset()
    play(env, "c3-d4 f6-e5 d4:f6")
    assert env.legal_moves() == ["e7:g5", "g7:e5"]
    assert env.render().splitlines() == [
        "  a b c d e f g h",
        "8 . b . b . b . b",
        "7 b . b . b . b .",
        "6 . b . b . w . b",
        "5 . . . . . . . .",
        "4 . . . . . . . .",
        "3 w . . . w . w .",
        "2 . w . w . w . w",
        "1 w . w . w . w .",
        "Black to move",
    ]


@pytest.mark.parametrize(
    ("position", "russian", "english"),
    [
        ("W:Wh6:Bg7,c5,d2", "h6:f8:b4:e1", "h6:f8"),  # Crowned in a capture.
        ("W:Wd4:Bc3,h8", "d4:b2", "d4-c5 d4-e5"),  # Backwards.
        ("W:WKa1:Bc3,g5", "a1:f6:h4", "a1-b2"),  # A king lands where it can go on.
        ("W:Wc3:Bb4,d4,f6", "c3:a5 c3:e5:g7", "c3:a5 c3:e5:g7"),  # A free choice of line.
        ("W:WKa1:Bb2,c3", "", ""),
    ],
)
def test_captures(position, russian, english):
    for name, expected in (("draughts", russian), ("giveaway", russian), ("checkers", english)):
        if expected:
            assert moves(position, name) == expected.split()
        else:
            with pytest.raises(InputError, match="already over"):
                moves(position, name)


def test_a_taken_piece_stays_and_blocks_until_the_move_ends():
    """The Turkish stroke: from f2 the king would take c5, but for the d4 that it has taken."""
    env, _, _ = at("draughts", "W:WKa1:Bd4,g5,g3,c5", opponent=None)
    assert env.legal_moves() == ["a1:e5:h2", "a1:f6:h4:e1", "a1:f6:h4:f2"]
    assert moves("W:WKf2:Bc5") == ["f2:a7", "f2:b6"]


def test_mid_capture_the_same_player_sees_the_capturer_and_the_taken():
    env, _, _ = at("draughts", "W:Wc3,a1:Bd4,f6,b8", opponent=None)
    first, second = env.parse_move("c3:g7")
    observation, _, _, _, info = env.step(first)
    assert info["player"] == 0
    assert np.argwhere(observation[4:6]).tolist() == [[0, 3, 4], [1, 4, 3]]
    assert observation[2].sum() == 3
    assert env.legal_moves() == ["e5:g7"]
    with pytest.raises(InputError, match="mid-capture"):
        env.position()
    assert env.step(second)[4]["player"] == 1
    assert env.position() == "B:Wa1,g7:Bb8"


@pytest.mark.parametrize(("name", "reward"), [("draughts", 1), ("checkers", 1), ("giveaway", -1)])
@pytest.mark.parametrize(("position", "move"), [("W:Wc3:Bd4", "c3:e5"), ("B:Wa5:Bb6,d8", "d8-c7")])
def test_a_side_that_cannot_move(name, reward, position, move):
    env, _, _ = at(name, position, opponent=None)
    assert play(env, move)[1:3] == (reward, True)


def test_the_third_repetition_draws():
    env, _, _ = at("draughts", "W:WKc1:BKb8", opponent=None)
    observation, _, ended, _, _ = play(env, "c1-d2 b8-a7 d2-c1 a7-b8")
    assert (observation[6:, 0, 0].tolist(), ended) == ([4, 2], False)
    assert not play(env, "c1-d2 b8-a7 d2-c1")[2]
    assert play(env, "a7-b8")[1:4] == (0, True, False)


@pytest.mark.parametrize(("name", "limit"), [("draughts", 30), ("giveaway", 30), ("checkers", 80)])
def test_quiet_plies_draw(name, limit):
    def is_calm(move):
        """A king's move to a position that has not stood twice, and offers no capture."""
        twin = copy.deepcopy(env)
        quiet, repeats = play(twin, move)[0][6:, 0, 0]
        return quiet > 0 and repeats < 3 and ":" not in "".join(twin.legal_moves())

    env, _, _ = at(
        name, "W:WKc1,Kg1:BKb8,Kf8" if name == "checkers" else "W:WKc1:BKb8", opponent=None
    )
    generator = np.random.default_rng(0)
    steps = [
        play(env, next(filter(is_calm, generator.permutation(env.legal_moves()))))
        for _ in range(limit)
    ]
    assert [step[1:4] for step in steps] == [(0, False, False)] * (limit - 1) + [(0, True, False)]


def test_a_mans_move_restarts_the_quiet_count():
    env, _, _ = at("checkers", "W:WKc1,a3:BKb8", opponent=None)
    assert [play(env, move)[0][6, 0, 0] for move in ("c1-d2", "b8-a7", "a3-b4")] == [1, 2, 0]


@pytest.mark.parametrize("name", ["draughts", "giveaway", "checkers"])
def test_the_colours_swapped_give_the_same_observation(name):
    _, white, told = at(name, "W:Wa1,Kc3,g3:Bh8,d4,Kb6", opponent=None)
    _, black, heard = at(name, "B:Bh8,Kf6,b6:Wa1,e5,Kg3", opponent=None)
    assert same((white, told["action_mask"]), (black, heard["action_mask"]))
    assert np.argwhere(white[1]).tolist() == [[5, 2]]


def test_numbered_squares_and_the_forms_of_a_move():
    env, _, info = at("checkers", '[FEN "B:W21-32:B1-12."]', opponent=None)
    start = make("checkers", opponent=None)
    start.reset()
    assert (env.position(), info["player"]) == (start.position(), 0)
    assert env.parse_move("11-15") == env.parse_move("F6 - E5")
    env, _, _ = at("draughts", "W:Wc3:Bd4,f6", opponent=None)
    assert env.parse_move("c3xg7") == env.parse_move("c3:e5:g7")


@pytest.mark.parametrize(
    ("position", "typed", "after"),
    [
        ("W:WKa1:Bc3,f6,h4", "a1:g7", "B:WKg7:Bh4"),  # The king may pause on d4 or on e5.
        ("W:We1:Bd2,f2,d4,f4,a7", "e1:e1", "B:We1:Ba7"),  # Either way round.
        ("W:Wa1:Bb2,d4,f6,a7", "a1:e5:g7", "B:Wg7:Ba7"),
    ],
)
def test_a_move_with_several_spellings_is_one_move(position, typed, after):
    env, _, _ = at("draughts", position, opponent=None)
    play(env, typed)
    assert env.position() == after


@pytest.mark.parametrize(("game", "variant"), [("checkers", "english"), ("draughts", "russian")])
def test_pydraughts_reads_our_positions(game, variant):
    env = make(game, opponent=None, opening=9)
    for seed in range(10):
        env.reset(seed=seed)
        theirs = draughts.Board(variant, env.position()).legal_moves()
        assert len(theirs) == len(env.legal_moves())
        if game == "checkers":
            firsts = {env.parse_move(move.pdn_move)[0] for move in theirs}
            assert firsts == set(np.flatnonzero(env.action_masks()))


def test_end_squares_that_name_two_moves_are_refused():
    env, _, _ = at("checkers", "W:We1:Bd2,f2,d4,f4", opponent=None)
    with pytest.raises(InputError, match="ambiguous; choose from: e1:c3:e5, e1:g3:e5"):
        env.parse_move("e1:e5")
    with pytest.raises(InputError, match="not legal"):
        env.parse_move("e1:a5")
    assert env.parse_move("e1:c3") == env.parse_move("e1:c3:e5")[:1]


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ("W:Wa2:Bh8", "a2 is a light square"),
        ("W:Wa1:Ba1", "two pieces stand on a1"),
        ("W:Wb8:Bh6", "b8 would have been crowned"),
        ("W:Wa9:Bh8", "'a9' is not a square"),
        ("W:W33:B1", "'33' is not a square"),
        ("W:W20-32:B1", "more than 12"),
        ("W:Wa1;c3:Bh8", "is not a piece"),
        ("W:Wa1:Wh8", "PDN's FEN"),
        ("W:Wa1:B", "already over"),
        ("W:W:Bh8", "already over"),
    ],
)
def test_a_bad_position_names_its_fault(position, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        at("draughts", position)
