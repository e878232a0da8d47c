"""Helpers that several test files share."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import plygym
from plygym.agents import runs
from plygym.cli import main
from plygym.envs.registry import GAMES

ROOT = Path(__file__).parent.parent

every_game = pytest.mark.parametrize("game_spec", GAMES.values(), ids=GAMES)
# An `engine` needs a program, and has tests of its own.
BASELINES = [(game, name) for game in GAMES for name in GAMES[game].agents if name != "engine"]


def slow(*values):
    """A case of a test that only `make test-slow` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def make(name, **options):
    return gym.make(GAMES[name].id, **options)


def at(name, position, **options):
    """An env at a position, with its first observation and info."""
    env = make(name, **options)
    return env, *env.reset(seed=0, options={"position": position})


def same(ours, theirs):
    return data_equivalence(ours, theirs, exact=True)


def pick(generator, mask):
    return int(generator.choice(np.flatnonzero(mask))) if mask.any() else 0


def any_legal(generator, masks):
    return (masks * (1 + generator.random(masks.shape))).argmax(axis=1)


def play(env, moves):
    """Play moves in the game's notation, and return what the last step gave."""
    return [env.step(action) for move in moves.split() for action in env.parse_move(move)][-1]


def play_out(env, seed, most=100_000):
    """Play random legal actions to the end or for `most` steps, and return what each step gave."""
    generator, steps = np.random.default_rng(seed), []
    while len(steps) < most and not (steps and (steps[-1][2] or steps[-1][3])):
        steps.append(env.step(pick(generator, env.action_masks())))
    return steps


def train(folder, game, overrides):
    """Train with settings as in a file, and return the options to measure the run with."""
    return runs.read_run(plygym.train(game, out=folder, **overrides)).measured_options()


def python(code, *arguments, **keywords):
    """Run code in a new interpreter, and return what it printed."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def example(name, *arguments, cwd=None):
    path = ROOT / "examples" / name
    command = [sys.executable, path, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def means_of(printed):
    """The two scores with which a training example ends."""
    lines = [
        line.split() for line in printed.splitlines() if line.startswith(("random ", "trained "))
    ]
    return {name: float(mean) for name, mean in lines}


class Cli:
    """The `plygym` command, run in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, *arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(each) for each in arguments])
        return stop.value.code or 0, *self.capsys.readouterr()

    def text(self, *arguments):
        status, out, err = self.run(*arguments)
        assert status == 0, err
        return out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def refusal(self, *arguments):
        status, out, err = self.run(*arguments)
        lines = [line for line in err.splitlines() if not line.startswith("Compiling")]
        assert (status, out, len(lines)) == (2, "", 1), err
        return lines[0]
