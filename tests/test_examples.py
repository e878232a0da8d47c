import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import plygym
from tests.support import example, make, means_of


@pytest.mark.parametrize(("name", "steps"), [("sb3.py", 20_000), ("cleanrl_style.py", 80_000)])
def test_a_trainer_learns(name, steps):
    means = means_of(example(name, steps))
    assert means["trained"] > means["random"] + 0.2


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
