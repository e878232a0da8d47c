"""Recording games, and their files."""

import json
import random
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import draughts.PDN
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plygym
from plygym import InputError
from plygym.envs.core import pgn
from plygym.envs.registry import GAMES
from tests.support import at, make

pytestmark = pytest.mark.usefixtures("cli")  # For its working folder.

OPTIONS = {
    "prisoners-dilemma": {"noise": 0.2, "end_probability": 0.1, "opening": 3},
    "battleship-duel": {"opening": 23},
    "nim": {"opening": 2},
    "colobok": {"rows": 9, "columns": 11},
}
FORMATS = [
    *((game, ".jsonl") for game in GAMES),
    *(
        (game, suffix)
        for game in GAMES
        for suffix in GAMES[game].formats
        if suffix not in (".wtb", ".obf")
    ),
]
WIPEOUT = "f5d6c5f4e7f6g5e6e3"  # Black has all 13 discs.
PASSING = "d3c3b3b2f5a3a1c1"  # Black must pass, and White may play e3.


def recorded(game, episodes=4, seed=0, agent="random", **options):
    return plygym.evaluate(
        game, agent, episodes, seed, OPTIONS.get(game, {}) | options, record=True
    )


def gist(games):
    return [(game.game, game.start, game.actions, game.score) for game in games]


def read(name, text, game=None, **options):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return plygym.read_games(name, game, **options)


def wthor(games):
    header = struct.pack("<4BIHH4B", 20, 27, 1, 1, len(games), 0, 2027, 8, 0, 0, 0)
    rows = []
    for game in games:
        moves = bytes(10 * (cell // 8) + cell % 8 + 11 for cell in game.actions if cell < 64)
        black, white = map(game.states().positions()[-1][:64].count, "XO")
        discs = 32 if black == white else black if black < white else 64 - white
        rows.append(struct.pack("<3H2B60s", 1, 2, 3, discs, 0, moves))
    return header + b"".join(rows)


@pytest.mark.parametrize(("game", "suffix"), FORMATS)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**70))
def test_a_record_replays_exactly_and_survives_its_file(game, suffix, seed):
    result = recorded(game, 2, seed)
    for record, score in zip(result.games, result.scores, strict=True):
        states = record.states()
        assert len(states) == len(record.actions) + 1
        assert (states.terminated | states.truncated).nonzero()[0].tolist() == [len(states) - 1]
        assert states._records["score"][-1, record.seat] == record.scores[record.seat] == score
    plygym.write_games(f"games{suffix}", result.games)
    again = plygym.read_games(f"games{suffix}")
    assert gist(again) == gist(result.games)
    assert again[0].moves == result.games[0].moves
    assert np.array_equal(again[1].states().observations, result.games[1].states().observations)


@pytest.mark.parametrize("game", ["reversi", "checkers", "nim", "battleship", "battleship-duel"])
def test_a_records_moves_play_its_actions_in_an_env(game):
    record = recorded(game).games[1]
    env, *_ = at(game, record.start, **({"opponent": None} if GAMES[game].players == 2 else {}))
    actions = []
    for move in record.moves:
        actions += (parsed := env.parse_move(move))
        ends = [env.step(action)[2] for action in parsed]
    assert (actions, ends[-1]) == (record.actions, True)


def test_recording_changes_no_score_and_depends_on_no_batching():
    games, arguments = recorded("draughts", 30).games, ("draughts", "random", 30)
    assert [game.scores[game.seat] for game in games] == plygym.evaluate(*arguments).scores.tolist()
    assert games[0].actions[: games[0].opening] == games[1].actions[: games[1].opening] != []
    with ThreadPoolExecutor(2) as executor:
        for more in ({"batch_size": 7, "workers": 2}, {"executor": executor}):
            assert gist(plygym.evaluate(*arguments, record=True, **more).games) == gist(games)
    with pytest.raises(InputError, match="record=True"):
        _ = plygym.evaluate(*arguments).games


@pytest.mark.parametrize("suffix", [".jsonl", ".pgn", ".txt"])
def test_games_from_positions_keep_their_starts(suffix):
    starts = plygym.make_states("reversi", 3, opening=11).positions()
    games = recorded("reversi", 6, positions=starts).games
    plygym.write_games(f"games{suffix}", games)
    assert gist(plygym.read_games(f"games{suffix}")) == gist(games)
    assert {game.start for game in games} <= set(starts)


def test_a_placement_function_and_illegal_actions_are_kept():
    fleets = iter(plygym.make_states("battleship", 2).positions())
    games = recorded("battleship", 2, placement=lambda _: next(fleets)).games
    games += recorded("draughts", 2, agent=lambda _, masks: masks.argmin(axis=1)).games
    plygym.write_games("games.jsonl", games)
    assert gist(plygym.read_games("games.jsonl")) == gist(games)
    with pytest.raises(InputError, match=r"game 1 .* illegal action"):
        plygym.write_games("games.pdn", games[2:])
    with pytest.raises(InputError, match="cannot hold battleship"):
        plygym.write_games("games.pdn", games)
    assert not Path("games.pdn").exists()


@pytest.mark.parametrize(("game", "variant"), [("draughts", "russian"), ("checkers", "english")])
def test_pydraughts_reads_our_pdn(game, variant):
    games = recorded(game, 2).games
    plygym.write_games("games.pdn", games)
    theirs = draughts.PDN.PDNReader(pdn_text=Path("games.pdn").read_text()).games
    for ours, read_game in zip(games, theirs, strict=True):
        assert (read_game.variant, len(read_game.moves)) == (variant, len(ours.moves))
        board = draughts.Board(variant)
        for move in read_game.moves[:30]:
            board.push(draughts.Move(board, pdn_move=move))
        firsts = [row for row, state in enumerate(ours.history()) if not state["capturer"]]
        assert make(game).reset(options={"position": board.fen})[0].tolist() == (
            at(game, ours.states()[firsts[30]].positions()[0])[1].tolist()
        )


PDN = """% A remark
[Event "The \\"open\\" {cup}"] [White "Шумов"]
[Result "1-0"]
1. c3-d4! {good,
 (really} 1... f6 - e5?! $4 (1... b6-a5 {safe} (1... d6-c5) 2. d4-c5) 2.d4:f6 ge5(!)
3. ab4 1-0

[FEN "W:Wa1:Bb2,d4:H0:F1"]
1. a1:c3 c3:e5 *
1. cd4 ba5
1. g3f4
"""


def test_pdn_as_people_write_it():
    games = read("a.pdn", PDN, "draughts")
    assert [game.moves for game in games] == [
        ["c3-d4", "f6-e5", "d4:f6", "g7:e5", "a3-b4"],
        ["a1:c3:e5"],
        ["c3-d4", "b6-a5"],
        ["g3-f4"],
    ]
    assert [game.score for game in games] == [1, 1, None, None]
    assert games[0].tags == {"Event": 'The "open" {cup}', "White": "Шумов", "Result": "1-0"}
    assert gist(read("old.pdn", PDN.encode("cp1251"), "draughts")) == gist(games)


def test_a_game_goes_on_past_a_draw_that_nobody_claimed():
    text = '[GameType "21"][FEN "B:WK32:BK1"]' + " 1-6 32-27 6-1 27-32" * 4 + " 0-1"
    (game,) = games = read("a.pdn", text)
    assert (len(game.moves), game.score, game.states().terminated[:-1].any()) == (16, 0, False)
    plygym.write_games("a.jsonl", games)
    assert gist(plygym.read_games("a.jsonl")) == gist(games)


def test_tags_stay_text():
    (game,) = read("a.pdn", "1. c3-d4", "draughts")
    game.tags["Event"] = 'a\\"]\n1. g3-h4 {'
    plygym.write_games("a.pdn", [game, game])
    assert [(each.moves, each.tags["Event"]) for each in plygym.read_games("a.pdn")] == [
        (["c3-d4"], 'a\\"] 1. g3-h4 {')
    ] * 2


def test_wthor_has_its_passes_put_in_and_its_discs_checked():
    games = recorded("reversi", 40, opening=0).games + read("a.txt", WIPEOUT)
    assert any(64 in game.actions for game in games)
    content = bytearray(wthor(games))
    assert gist(read("a.wtb", content)) == gist(games)
    assert plygym.read_games("a.wtb")[-1].tags["Result"] == "64-0"
    content[16 + 68 + 6] ^= 1
    content[16 + 3 * 68 + 8] = 11
    errors = []
    assert len(read("a.wtb", content, on_error=errors.append)) == len(games) - 2
    assert "a.wtb, game 2: Black is given" in str(errors[0])
    assert "a.wtb, game 4, move 1: a1 is not legal" in str(errors[1])


def test_a_psq_that_goes_on_after_six_in_a_row_is_of_the_exact_rule():
    black, white = [1, 2, 3, 5, 6, 4], [1, 3, 5, 7, 9, 11]
    moves = [f"{x},1,0\n{y},9,5\n" for x, y in zip(black, white, strict=True)]
    (game,) = read("a.psq", f"Piskvorky 15x12, 8:8, 0\n{''.join(moves)}one.zip\ntwo.zip\n-1\n")
    assert (game.options, game.score) == ({"columns": 15, "rows": 12, "exact": True}, None)
    assert (game.moves[:2], game.tags) == (["a1", "a9"], {"Black": "one.zip", "White": "two.zip"})


@pytest.mark.parametrize(
    ("name", "text", "game", "message"),
    [
        (
            "a.pdn",
            "1. c3-d4\n\n1. c3-d4 f6-e5\n2. a3-b4",
            "draughts",
            "a.pdn, line 4, move 3: a3-b4 is not",
        ),
        ("a.pdn", "1. c3-d4", None, "name one of: draughts, giveaway, checkers"),
        ("a.pdn", "1. 32-28 19-23", "checkers", "another game, international"),
        ("a.pdn", '[FEN "W:W31-50:B1-20"] *', None, "another game, international"),
        ("a.pdn", '[GameType "22"] 1. 21-17', None, "GameType 22 is another game"),
        ("a.pdn", '[GameType "21"] 1. 11-15', "draughts", "of checkers, not draughts"),
        ("a.pdn", "1. c3-d4 {oh\n\n", "draughts", "line 1: a comment opens"),
        ("a.pdn", "1. c3-d4\n(f6-e5", "draughts", "line 2: a variation opens"),
        ("a.pdn", '[FEN "W:Wa1:Bb2"] a1:c3 0-1', "draughts", "given as 0-1, but"),
        ("a.pdn", "(" * 101, "draughts", "100 deep"),
        ("a.pdn", "c3-d4 " * 100_001, "draughts", "at most 100,000 moves"),
        ("a.pgn", f'[Result "60-4"]\n{WIPEOUT}', None, "the moves end 13-0"),
        ("a.txt", f"f5\n{WIPEOUT}a1", None, "line 2: move 10: a1 comes after"),
        ("a.wtb", "short", None, "not a WTHOR file"),
        (
            "a.psq",
            "Piskvorky 15x15, 8:8, 0\n1,1,0\n0,1,0",
            None,
            "line 3, move 2: 0,1 is not a cell",
        ),
        ("a.psq", "Piskvorky 999x999, 8:8, 0", None, "must be a whole number from 1 to 32"),
        ("a.jsonl", "[" * 100_000, None, "line 1: it is not a line of JSON"),
        ("a.jsonl", '{"game": "nim", "actions": [99]}', None, "from 0 to 14"),
        ("a.jsonl", '{"game": "reversi", "actions": [37], "moves": ["d3"]}', None, "moves have d3"),
        ("a.jsonl", '{"game": "reversi", "actions": [0], "scores": [1, 0]}', None, "actions give"),
        (
            "a.jsonl",
            '{"game": "nim", "options": {"opponent": "engine"}, "moves": []}',
            None,
            "unknown nim option",
        ),
        ("a.sgf", "", None, "choose from: .jsonl"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_game_is_named(name, text, game, message):
    with pytest.raises(InputError, match=message):
        read(name, text, game)


def test_a_stream_reads_only_as_far_as_it_is_asked_and_lines_have_a_limit(monkeypatch):
    monkeypatch.setattr(pgn, "LONGEST_LINE", 100)
    games = read("a.txt", "f5\n" + "f5" * 100, stream=True)
    assert next(games).moves == ["f5"]
    with pytest.raises(InputError, match="line 2: it has over 100 characters"):
        next(games)


SAMPLES = [("checkers", ".pdn"), ("draughts", ".pdn"), ("gomoku", ".psq"), ("nim", ".jsonl")]
SAMPLES += [("reversi", suffix) for suffix in (".pgn", ".txt", ".wtb")]


def sample(game, suffix):
    games = recorded(game, 2).games
    if suffix == ".wtb":
        return games, wthor(games)
    plygym.write_games(f"clean{suffix}", games)
    return games, Path(f"clean{suffix}").read_bytes()


@pytest.mark.parametrize(("game", "suffix"), SAMPLES[:-1])
def test_a_file_reads_alike_however_it_was_saved(game, suffix):
    games, content = sample(game, suffix)
    text = content.decode()
    for saved in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.replace("\n", "\r"),
        text.replace("\n", " \t\n\n").rstrip(),
        f"{text}\x1a",
    ):
        assert gist(read(f"saved{suffix.upper()}", saved)) == gist(games)


@pytest.mark.parametrize(("game", "suffix"), SAMPLES)
def test_a_mangled_file_gives_legal_games_or_a_clear_error(game, suffix):
    content, generator, errors = sample(game, suffix)[1], random.Random(0), []
    for _ in range(60):
        first = generator.randrange(len(content))
        last = first + generator.choice([0, 1, 1, 5, len(content)])
        middle = generator.choice(
            [b"", generator.randbytes(2), content[generator.randrange(first + 1) :][:3]]
        )
        try:
            found = read(f"a{suffix}", content[:first] + middle + content[last:], game)
        except InputError as error:
            errors.append(str(error))
            continue
        for each in found:
            states = each.history()
            assert not states["illegal_actions"].any()
            assert not states["end"][-1] or each.score == states["score"][-1, 0]
    assert 10 < len(errors) < 60
    assert all(f"a{suffix}" in error for error in errors)


def test_json_needs_only_a_game_and_its_moves():
    (game,) = read("a.jsonl", json.dumps({"game": "reversi", "moves": [WIPEOUT]}))
    assert (len(game.actions), game.scores) == (9, (1, 0))


@pytest.mark.parametrize(
    ("game", "position", "move", "meant"),
    [
        ("reversi", "F5 d6, c3", "d3", "d3"),
        ("reversi", "1. f5 d6 2. c3", "D3c4", "d3 c4"),
        ("reversi", PASSING, "e3", "pass e3"),
        ("reversi", f"{'-' * 27}OX------XO{'-' * 27} X; F5:+0; D3:+0;", "f5", "f5"),
        ("reversi", f"{'-' * 27}OX------XO{'-' * 27} X;\n", "f5", "f5"),
        ("draughts", "W:Wa3,c3:Bh8:H0:F1", "a3b4", "a3-b4"),
        ("draughts", "W:Wa3,c3:Bh8", "cd4", "c3-d4"),
        ("draughts", "W:Wa3,c3:Bh8", "\u04413\u2013d4!?", "c3-d4"),
        ("draughts", "W:Wa1:Bb2,d4,h8", "a1:c3 c3:e5", "a1:c3:e5"),
        ("draughts", "W:Wa1:Bb2,d4,h8", "a:e5", "a1:c3:e5"),
        ("gomoku", "." * 225, "8,6", "h6"),
    ],
)
def test_notation_as_people_write_it(game, position, move, meant):
    env, *_ = at(game, position, opponent=None)
    actions, expected = env.parse_move(move), []
    for each in meant.split():
        expected += (parsed := env.game.moves(env._states(), env.action_masks())[each])
        for action in parsed:
            env.step(action)
    assert actions == expected


def test_a_capture_goes_hop_by_hop_and_nobody_moves_for_an_opponent():
    env, *_ = at("draughts", "W:Wa1:Bb2,d4,h8")
    for hop in ("a1:c3", "c3:e5"):
        (action,) = env.parse_move(hop)
        assert not env.step(action)[4]["illegal"]
    for position, move in ((PASSING, "e3"), ("f5d6", "c3d3")):
        with pytest.raises(InputError, match="the other side's"):
            at("reversi", position)[0].parse_move(move)


@pytest.mark.parametrize("agent", ["alphabeta:depth=2", "threats", "master:nodes=300"])
def test_under_the_exact_rule_only_five_wins(agent):
    rows = ["XXX.XX", "", "O.O.O.O.O.O.O.O", "", "OXXXX", *[""] * 10]
    position = "\n".join(row.ljust(15, ".") for row in rows)
    for exact in (False, True):
        env, *_ = at("gomoku", position, opponent=None, exact=exact)
        assert env.step(3)[2] != exact
    assert not plygym.make_states("gomoku", positions=[env.position()], exact=True).terminated
    env, observation, info = at("gomoku", position, opponent=None, exact=True)
    action, _ = plygym.make_agent(agent, env).predict(observation, action_masks=info["action_mask"])
    assert env.step(action)[1:3] == (1, True)
