"""Outside programs as agents, and our agents as such programs."""

import io
import json
import os
import pickle
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import plygym
from plygym import InputError
from plygym.agents import runs
from tests.support import at, make

pytestmark = pytest.mark.usefixtures("cli")  # For its working folder.

# It notes its process and a child's, takes in both protocols, and then does as it is told.
FAULTY = """
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
with open("started", "a") as file:
    print(os.getpid(), child.pid, file=file)
for line in sys.stdin:
    if line.startswith(("genmove", "BEGIN", "TURN", "DONE")):
        exec(sys.argv[1])
    elif line.startswith(("START", "RESTART")) or line.islower():
        print("OK" if line.isupper() else "=\\n", flush=True)
"""
PLAIN = """
import re, sys
for line in sys.stdin:
    if line.startswith(("START", "RESTART")):
        free = [f"{cell % 15},{cell // 15}" for cell in range(225)]
        print("OK", flush=True)
    for cell in re.findall(r"\\d+,\\d+", line):
        free.remove(cell)
    if line.startswith(("BEGIN", "TURN", "DONE")):
        print(free.pop(), flush=True)
"""
FIRST_FREE = 'n = globals().get("n", -1) + 1; print(f"{n % 15},{14 - n // 15}", flush=True)'


def faulty(code, options=""):
    Path("faulty.py").write_text(FAULTY)
    Path("move.py").write_text(code)
    return f"engine:command={sys.executable} faulty.py \"exec(open('move.py').read())\"{options}"


def ours(game, agent):
    return f"engine:command={shlex.quote(sys.executable)} -m plygym engine {game} {agent}"


def is_running(process):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", process], capture_output=True, text=True)
    return listed.stdout.strip()[:1] not in ("", "Z")


def all_have_ended():
    processes = Path("started").read_text().split()
    for _ in range(100):
        if not any(map(is_running, processes)):
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("game", "options"), [("reversi", {}), ("gomoku", {}), ("gomoku", {"rows": 9, "columns": 12})]
)
@pytest.mark.parametrize("batch_size", [1, 8])
def test_our_agent_plays_the_same_games_through_a_protocol(game, options, batch_size):
    """One node gives an agent that rests on the position alone."""
    agent, options = "master:nodes=1", options | {"opponent": "alphabeta:depth=2"}
    direct, served = (
        plygym.evaluate(game, each, 16, 1, options, workers=1, batch_size=batch_size)
        for each in (agent, ours(game, agent))
    )
    assert np.array_equal(direct.traces, served.traces)
    assert len(set(direct.traces)) > 8


def test_an_engine_is_an_opponent_that_copies_and_closes():
    env = make("gomoku", opponent=faulty(FIRST_FREE), seat=0)
    env.reset(seed=0)
    env.step(0)
    twin = pickle.loads(pickle.dumps(env))
    assert env.step(1)[0][1, 14].tolist() == [1, 1] + [0] * 13
    with pytest.raises(InputError, match="not a legal move"):  # Its own process begins again.
        twin.step(1)
    env.close()
    assert len(Path("started").read_text().splitlines()) == 2
    assert all_have_ended()


@pytest.mark.parametrize("game", ["reversi", "gomoku"])
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sys.exit('no memory')", "died with status 1, saying 'no memory'"),
        ("time.sleep(600)", "gave no answer within its timeout of 1 seconds"),
        ("while True: print('MESSAGE thinking')", "gave no answer within"),
        ("print('= a1\\n\\n99,99', flush=True)", "played '(a1|99,99)', which is not a legal move"),
        ("print('? no\\nERROR no', flush=True)", "refused with '(ERROR )?no'"),
    ],
)
def test_a_faulty_engine_is_named_and_leaves_no_process(game, code, cause):
    with pytest.raises(InputError, match=cause):
        plygym.evaluate(game, faulty(code, ",timeout=1"), 8)
    assert all_have_ended()


def test_an_evaluation_ends_its_engines():
    result = plygym.evaluate("gomoku", faulty(FIRST_FREE), 1, env_kwargs={"opening": 0})
    assert result.scores.tolist() == [1]
    assert all_have_ended()


def test_an_engine_ends_with_a_caller_that_is_killed():
    code = "import plygym, sys; plygym.evaluate('reversi', sys.argv[1], 1)"
    spec = faulty("open('thinking', 'w'); time.sleep(600)")
    with subprocess.Popen([sys.executable, "-c", code, spec]) as caller:
        while not os.path.exists("thinking") and caller.poll() is None:
            time.sleep(0.05)
        caller.send_signal(signal.SIGKILL)
    assert all_have_ended()


@pytest.mark.parametrize(
    ("spec", "options", "cause"),
    [
        ("engine", {}, "needs a program"),
        ("engine:command=no-such-program", {}, "not a program"),
        ("engine:command='ls", {}, "cannot be read"),
        ("engine:command=ls", {"connect": 4}, "five in a row, not 4"),
    ],
)
def test_bad_engines_are_refused(spec, options, cause):
    with pytest.raises(InputError, match=cause):
        plygym.evaluate("gomoku", spec, 2, env_kwargs=options)


def test_gtp_refuses_a_position_that_no_moves_lead_to():
    env, observation, info = at("reversi", "-OX-----" + "-" * 16 + "-XOOO---" + "-" * 32 + " X")
    with pytest.raises(InputError, match="GTP cannot set up a position"):
        plygym.make_agent(faulty(""), env).predict(observation, action_masks=info["action_mask"])


def test_a_runs_record_never_starts_its_command(cli):
    spec, small = faulty("print('0,0', flush=True)"), {"rows": 5, "columns": 5}
    run = plygym.train(
        "gomoku", out="run", steps=1, envs=4, env_kwargs=small | {"opponent": "random"}
    )
    record = json.loads((run / runs.RECORD).read_text())
    for opponent in (spec, ["random", spec]):
        record["env_options"]["opponent"] = opponent
        (run / runs.RECORD).write_text(json.dumps(record))
        for attempt in (
            lambda: plygym.train("gomoku", out=run, resume=True, steps=10**4),
            lambda: plygym.load_model(run).learn(100),
        ):
            with pytest.raises(InputError, match="no program is started from a file"):
                attempt()
        assert plygym.evaluate("gomoku", run, 2, env_kwargs=small).illegal == 0
        assert "no program" in cli.refusal("train", "gomoku", "--resume", "--out", run)
    assert not os.path.exists("started")


@pytest.mark.parametrize("text", ["imitate = {}", "[env]\nopponent = {}", "[env]\nopponent = [{}]"])
def test_a_file_of_settings_never_starts_its_command(text):
    Path("settings.toml").write_text(text.format(json.dumps(faulty(""))))
    with pytest.raises(InputError, match="no program is started from a file"):
        plygym.train("reversi", config="settings.toml", steps=1, envs=4)
    assert not os.path.exists("started")


def test_the_caller_trains_and_resumes_against_an_engine(cli):
    Path("plain.py").write_text(PLAIN)
    opponent = "--opponent", f"engine:command={sys.executable} -S plain.py"
    common = "train", "gomoku", "--out", "run", "--envs", 2, "--rollout", 8
    cli.text(*common, *opponent, "--steps", 16, "--episodes", 2)
    assert "give the same again" in cli.refusal(*common, "--resume", "--steps", 32)
    cli.text(*common, *opponent, "--resume", "--steps", 32, "--episodes", 2)
    assert runs.read_checkpoint(Path("run")).steps == 32


def test_a_save_starts_only_the_command_that_is_given_again(cli, monkeypatch):
    def play(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return cli.run("play", "gomoku", "--text", *arguments)

    spec = faulty(FIRST_FREE)
    assert play("save game.json\nquit\n", "--opponent", spec, "--seat", 0)[0] == 0
    status, _, error = play("h8\nquit\n", "--load", "game.json")
    assert (status, "no program is started from a file" in error) == (2, True)
    assert "no program is started" in "".join(play("load game.json\nh8\nquit\n")[1:])
    assert not os.path.exists("started")
    assert "a15" in play("h8\nquit\n", "--load", "game.json", "--opponent", spec)[1]


def answers(cli, monkeypatch, game, typed, agent="master:nodes=500"):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    return [line.strip() for line in cli.text("engine", game, agent).splitlines() if line]


def test_gtp_as_a_gui_speaks_it(cli, monkeypatch):
    dialogue = {
        "1 protocol_version\r": "=1 2",
        "# a comment\n\nknown_command undo": "= true",
        "boardsize 10": "? unacceptable size",
        "undo": "? cannot undo",
        "play b a1": "? illegal move",
        "play w f5": "? illegal move",
        "play green f5": "? syntax error",
        "play BLACK F5": "=",
        "genmove b": "? it is not b's turn",
        "final_score": "? cannot score",
        "7 dance": "?7 unknown command",
        "quit\nname": "=",
    }
    assert answers(cli, monkeypatch, "reversi", "\n".join(dialogue)) == list(dialogue.values())


def test_gtp_follows_games_whose_passes_are_left_out(cli, monkeypatch):
    env, passes = make("reversi", opponent=None), 0
    for seed in range(12):
        env.reset(seed=seed)
        generator, lines, over = np.random.default_rng(seed), [], False
        while not over:
            move = generator.choice(env.legal_moves())
            lines += [f"play {'bw'['XO'.index(env.position()[-1])]} {move}"] * (move != "pass")
            passes += move == "pass"
            over = env.step(env.parse_move(move)[0])[2]
        *taken, score = answers(cli, monkeypatch, "reversi", "\n".join([*lines, "final_score"]))
        black, white = map(env.position()[:64].count, "XO")
        margin = 64 - 2 * min(black, white)
        assert set(taken) == {"="}
        assert score == ("= 0" if black == white else f"= {'BW'[white > black]}+{margin}")
    assert passes


def test_piskvork_as_gomocup_speaks_it(cli, monkeypatch):
    stones = "".join(f"{column},3,1\n{column},9,2\n" for column in range(4))
    dialogue = {
        "START 20\r": "OK",
        f"INFO timeout_turn 5000\nboard\n{stones}DONE": "4,3",
        "TAKEBACK 4,3": "OK",
        "TURN 19,19": "4,3",
        "turn 19,19": "ERROR no stone of 2 can go on 19,19",
        "TURN 20,0": "ERROR a cell is column,row, from 0,0 to 19,19",
        "DANCE": "UNKNOWN DANCE is not a command",
        "RESTART": "OK",
        "INFO rule 4\nBEGIN": "ERROR the rules played are 0, five or more, and 1, just five; not 4",
        "ABOUT\nEND\nABOUT": f'name="plygym", version="{plygym.__version__}"',
    }
    assert answers(cli, monkeypatch, "gomoku", "\n".join(dialogue)) == list(dialogue.values())


def test_a_game_without_a_protocol_is_refused(cli):
    assert "choose from: gomoku, reversi" in cli.refusal("engine", "draughts")
