import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import plygym
from plygym import InputError
from plygym.agents import runs
from tests.support import ROOT, make

# Dask leaves some of its sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def client():
    quiet = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_any_executor_gives_the_local_scores():
    options = {
        "opponent": plygym.make_agent("positional", make("reversi"))
    }  # An object, with memory by slot.
    with ThreadPoolExecutor(3) as threads:
        spread = plygym.evaluate("reversi", "greedy", 101, 4, options, executor=threads)
    local = plygym.evaluate("reversi", "greedy", 101, 4, options)
    assert np.array_equal(spread.scores, local.scores)
    assert spread.summary() == local.summary()


def test_all_commands_and_a_killed_worker_on_dask(cli, client, tmp_path):
    """One test, so that one cluster is started however the tests are shared out."""
    address = client.scheduler.address
    plygym.register_agent("leftmost", lambda briefing: lambda _, masks: masks.argmax(axis=1), "nim")
    for command in (
        "bench nim leftmost grundy --episodes 50",
        "tournament nim random leftmost --episodes 20",
        "study dilemma defector grudger --episodes 10 --generations 5",
    ):
        assert cli.json(*command.split(), "--scheduler", address) == cli.json(*command.split())

    brief = ["train", "nim", "--algo", "td", "--steps", 3000, "--seeds", 2, "--episodes", 10]
    cli.text(*brief, "--out", "far", "--scheduler", address)
    cli.text(*brief, "--out", "near")
    assert (
        len(
            {(tmp_path / place / "seed-1" / runs.WEIGHTS).read_bytes() for place in ("far", "near")}
        )
        == 1
    )

    (tmp_path / "loose_network.py").write_text((ROOT / "examples/own_network.py").read_text())
    brief = "--import loose_network train tic-tac-toe --network transformer --steps 1 --envs 4"
    far, near = (
        cli.json(*brief.split(), "--seeds", 2, "--episodes", 10, "--out", *where)
        for where in (["own-far", "--scheduler", address], ["own-near"])
    )
    assert far["against"] == near["against"]

    victims, finished = list(client.run(os.getpid).values())[:1], []

    def kill_one(episodes):
        finished.append(episodes)
        while len(finished) > 2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    game = "battleship", "hunt-diagonal", 60_000, 3
    spread = plygym.evaluate(*game, executor=client.get_executor(pure=False), progress=kill_one)
    assert not victims
    assert np.array_equal(spread.scores, plygym.evaluate(*game).scores)
    with pytest.raises(InputError, match="get_executor"):
        plygym.evaluate(*game, executor=client)


def test_a_scheduler_that_does_not_answer_is_named(cli, monkeypatch):
    monkeypatch.setattr("plygym.cli.reporting._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "no Dask scheduler answers" in cli.refusal("bench", "nim", "--scheduler", address)


def test_ctrl_c_stops_the_workers_and_registered_agents_travel_with_training(cli, client, tmp_path):
    address, log = client.scheduler.address, tmp_path / "run/tensorboard"

    def first_legal(briefing):
        return lambda _, masks: masks.argmax(axis=1)

    plygym.register_agent("first", first_legal, ["nim", "battleship"])
    brief = ["--steps", 64, "--envs", 4, "--episodes", 2, "--scheduler", address]
    assert cli.json("train", "nim", "--opponent", "first", "--imitate", "first", *brief)["steps"]
    assert cli.json("train", "battleship-placement", "--opponent", "first", *brief)["steps"]

    def busy():
        return sum(client.run(lambda dask_worker: len(dask_worker.active_keys)).values())

    for arguments, has_begun in (
        ("train nim --steps 1000000000 --out run", lambda: any(log.glob("*"))),
        ("bench reversi alphabeta:nodes=50000000", busy),
    ):
        command = [sys.executable, "-m", "plygym", *arguments.split(), "--scheduler", address]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while not has_begun():
                assert process.poll() is None
                time.sleep(0.1)
            process.send_signal(signal.SIGINT)
        deadline = time.monotonic() + 60
        while busy():
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert cli.json("bench", "nim", "run", "--episodes", 2)["episodes"] == 2
