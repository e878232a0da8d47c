"""Ctrl-C is heard at any budget. Each job here would take many minutes."""

import json
import signal
import subprocess
import sys
import time

import pytest

from plygym.agents import runs
from tests.support import python

PATIENCE = 60  # Seconds. It is no measure of speed: a job that does not hear runs far longer.

# The agent warms up on a small budget, so that the signal finds it in its kernel.
EVALUATE = """
import json, os, signal, sys, threading, plygym
for game, warm, agent, options, workers in json.loads(sys.argv[1]):
    plygym.evaluate(game, warm, 1, 0, options)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    signal.alarm(int(sys.argv[2]))
    try:
        plygym.evaluate(game, agent, 2000, 0, options, workers=workers)
    except KeyboardInterrupt:
        print("heard")
    signal.alarm(0)
"""


def test_evaluate_hears_ctrl_c_inside_every_kind_of_kernel():
    jobs = [
        ("reversi", "alphabeta", "alphabeta:nodes=50000000", {}, 1),
        ("reversi", "alphabeta", "alphabeta:nodes=50000000", {}, 2),
        ("gomoku", "mcts:simulations=2", "mcts:simulations=1000000", {}, 2),
        ("gomoku", "threats", "threats:nodes=1000000,depth=20", {}, 1),
        ("battleship", "posterior", "posterior:samples=1000000", {}, 2),
        ("colobok", "planner", "planner:depth=200,futures=100", {}, 1),
    ]
    assert python(EVALUATE, json.dumps(jobs), PATIENCE).split() == ["heard"] * len(jobs)


# An opponent that hears nothing, as a long call to LLVM or torch does not.
DEAF = """
import ctypes, pathlib, signal, plygym, plygym.cli
def deaf(observations, masks):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    pathlib.Path("deaf").touch()
    ctypes.CDLL(None).sleep(600)
plygym.register_agent("deaf", lambda briefing: deaf)
plygym.cli.main()
"""


def interrupted(command, is_ready, times=1):
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True) as process:
        try:
            while not is_ready():
                assert process.poll() is None
                time.sleep(0.05)
            for _ in range(times):
                time.sleep(0.3)
                process.send_signal(signal.SIGINT)
            return process.communicate(timeout=PATIENCE)[1], process.returncode
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "times"), [("bench nim deaf", 1), ("train nim --opponent deaf --out run", 2)]
)
def test_a_command_that_cannot_hear_is_ended(cli, tmp_path, arguments, times):
    _, status = interrupted(["-c", DEAF, *arguments.split()], (tmp_path / "deaf").exists, times)
    assert status == 130
    if "train" in arguments:
        assert cli.json("bench", "nim", "run", "--episodes", 2)["episodes"] == 2


def test_training_against_a_slow_opponent_stops_and_saves(cli, tmp_path):
    cli.text("bench", "reversi", "alphabeta", "--episodes", 1)  # So that nothing compiles below.
    command = "-m plygym train reversi --opponent alphabeta:nodes=50000000 --out run"
    said, status = interrupted(command.split(), (tmp_path / "run/tensorboard").exists)
    assert status == 130
    assert "To go on:\nplygym train reversi --resume --out run" in said
    assert runs.read_checkpoint(tmp_path / "run").steps == 0
