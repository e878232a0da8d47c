import json
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import plygym
from plygym.agents import runs
from tests.support import ROOT, example, make, means_of


@pytest.mark.parametrize(("name", "steps"), [("sb3.py", 20_000), ("cleanrl_style.py", 80_000)])
def test_a_trainer_learns(name, steps):
    means = means_of(example(name, steps))
    assert means["trained"] > means["random"] + 0.2


def test_a_transformer_learns_and_the_command_line_can_import_it(cli, tmp_path):
    means = means_of(example("own_network.py", 40_000, cwd=tmp_path))
    assert means["trained"] > means["random"] + 0.2
    command = "bench", "tic-tac-toe", "runs/tic-tac-toe-1"
    assert "first import 'own_network'" in cli.refusal(*command)
    known = cli.json("--import", ROOT / "examples/own_network.py", *command)
    assert known["results"][0]["mean"] == means["trained"]


@pytest.mark.slow
def test_a_sweep_prunes_and_finds_a_good_run(tmp_path):
    means = means_of(example("optuna_sweep.py", 24_576, 6, cwd=tmp_path))
    assert means["trained"] > means["random"] + 0.2
    steps = [runs.read_checkpoint(each).steps for each in tmp_path.glob("runs/*")]
    assert len(steps) == 6
    assert min(steps) < max(steps) == 24_576


@pytest.mark.parametrize("name", ["own_network.py", "optuna_sweep.py"])
def test_an_example_of_training_is_short_and_uses_public_names(name):
    source = (ROOT / "examples" / name).read_text()
    assert len(source.splitlines()) <= 40
    assert set(re.findall(r"plygym\.(\w+)", source)) <= set(plygym.__all__)


def test_a_project_benchmarks_its_own_variant_and_agent():
    arguments = ["bench", "lakes/Lake-v0", "chequered", "random", "--episodes", "200", "--json"]
    document = json.loads(example("own_project/main.py", *arguments))
    assert document["best"] == "chequered"
    assert document["results"][1]["minus_best"]["ci_low"] > 10


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize(
    "form", [{}, {"keys": ("obs", "mask"), "dtype": "int8", "mask_dtype": "bool", "flat": True}]
)
def test_the_mask_wrapper(form):
    env, plain = plygym.MaskInObservation(make("nim"), **form), make("nim")
    check_env(env, skip_render_check=True)
    planes, mask = form.get("keys", ("observation", "action_mask"))
    for wrapped, bare in ((env.reset(seed=1), plain.reset(seed=1)), (env.step(0), plain.step(0))):
        assert np.array_equal(wrapped[0][planes], bare[0].ravel() if form else bare[0])
        assert np.array_equal(wrapped[0][mask], bare[-1]["action_mask"])
        assert wrapped[0][mask].dtype == form.get("mask_dtype", "float32")
    assert gym.make(env.spec).observation_space == env.observation_space
